"""What ShannonMiddleware adds to an agent's step and to its checkpoint, as a thread grows.

Usage: python -m benchmarks.middleware
"""

import time
from itertools import count
from statistics import median

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from langchain_shannon import ShannonSearchTool, answer_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.testing import Reply, ShannonEmulator

TURNS = 10, 100
STORED_TURNS = 30
PAIRS = 15
STEPS = 3  # in a turn: the model, the tool, the model
SOURCES = 8


class Writer(BaseChatModel):
    """Searches once, and repeats what it found."""

    @property
    def _llm_type(self):
        return "writer"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, *args, **kwargs):
        last = messages[-1]
        call = {"name": "search_web", "args": {"query": last.text}, "id": f"call-{len(messages)}"}
        reply = (
            AIMessage(last.text.partition("\n")[0])
            if last.type == "tool"
            else AIMessage("", tool_calls=[call])
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])


def new_pages(numbers):
    sources = [{"url": f"https://site.example/{next(numbers)}", "title": "A page"} for _ in range(SOURCES)]
    return Reply(" ".join(f"The bridge carries traffic [{n}]." for n in (1, 2, 3)), sources=sources)


def turn(agent, state):
    return agent.invoke({**state, "messages": [*state["messages"], ("user", "What else is there?")]})


def cpu_ms(agent, state):
    start = time.process_time()
    turn(agent, state)
    return (time.process_time() - start) * 1000 / STEPS


def stored_bytes(tools, middleware):
    """Return all that a thread puts in SQLite: every checkpoint, and every write between them."""
    with SqliteSaver.from_conn_string(":memory:") as saver:
        agent = create_agent(Writer(), tools, middleware=middleware, checkpointer=saver)
        for _ in range(STORED_TURNS):
            agent.invoke({"messages": "What else is there?"}, {"configurable": {"thread_id": "1"}})
        sizes = "length(checkpoint) + length(metadata) FROM checkpoints", "length(value) FROM writes"
        return sum(size for query in sizes for [size] in saver.conn.execute(f"SELECT {query}"))


def main():
    with ShannonEmulator() as emulator:
        numbers = count()
        emulator.responder = lambda request: new_pages(numbers)
        options = {"base_url": emulator.base_url, "api_key": "benchmark-key"}
        ours = stored_bytes([], [ShannonMiddleware(**options)])
        bare = stored_bytes([ShannonSearchTool(**options)], [])
        print(
            f"{STORED_TURNS} turns in SqliteSaver: {ours / 1e6:.1f} MB, {ours / bare:.2f} times the bare tool"
        )
        agents = [
            create_agent(Writer(), middleware=[ShannonMiddleware(**options)]),
            create_agent(Writer(), [ShannonSearchTool(**options)]),
        ]
        states = [{"messages": []} for _ in agents]
        for done in range(1, max(TURNS) + 1):
            states = list(map(turn, agents, states))
            if done in TURNS:
                assert len(answer_from(states[0]["messages"][-1]).citations) == 3
                pairs = [list(map(cpu_ms, agents, states)) for _ in range(PAIRS)]
                sizes = [len(JsonPlusSerializer().dumps_typed(state)[1]) / 1000 for state in states]
                print(
                    f"{done} turns: a step takes {median(ours for ours, _ in pairs):.1f} ms, of which the "
                    f"middleware adds {median(ours - bare for ours, bare in pairs):.1f} ms; "
                    f"a checkpoint is {sizes[0]:.0f} kB, against {sizes[1]:.0f} kB with the bare tool"
                )


if __name__ == "__main__":
    main()
