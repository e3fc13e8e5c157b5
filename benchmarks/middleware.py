"""What ShannonMiddleware adds to an agent's step and to its checkpoint, as a thread grows.

Usage: python -m benchmarks.middleware
"""

import time
from collections import deque
from functools import partial
from itertools import count
from statistics import median

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.checkpoint.sqlite import SqliteSaver

from langchain_shannon import ShannonSearchTool, answer_from, cited_events
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.evidence import Gate, Verifier
from shannon_search.testing import Reply, ShannonEmulator

TURNS = 10, 100
STORED_TURNS = 30
PAIRS = 31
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


class Pages:
    """A reader that needs no download. Each page is new to the judge, and has about 1,000 words."""

    def read(self, urls):
        filler = "Boats pass under arch number {} of {} on most days of the week. "
        return {
            url: "".join(filler.format(n, url[-4:]) for n in range(75)) + "The bridge carries traffic."
            for url in urls
        }

    async def aread(self, urls):
        return self.read(urls)


def new_pages(numbers):
    sources = [{"url": f"https://site.example/{next(numbers)}", "title": "A page"} for _ in range(SOURCES)]
    return Reply(" ".join(f"The bridge carries traffic [{n}]." for n in (1, 2, 3)), sources=sources)


def ask_again(state):
    return {**state, "messages": [*state["messages"], ("user", "What else is there?")]}


def read_events(agent, state):
    deque(cited_events(agent, state), 0)


def cpu_ms(run, state):
    start = time.process_time()
    run(ask_again(state))
    return (time.process_time() - start) * 1000 / STEPS


def stored_bytes(tools, middleware):
    """Return all that a thread puts in SQLite: every checkpoint, and every write between them."""
    with SqliteSaver.from_conn_string(":memory:") as saver:
        agent = create_agent(Writer(), tools, middleware=middleware, checkpointer=saver)
        for _ in range(STORED_TURNS):
            agent.invoke({"messages": "What else is there?"}, {"configurable": {"thread_id": "1"}})
        sizes = "length(checkpoint) + length(metadata) FROM checkpoints", "length(value) FROM writes"
        return sum(size for query in sizes for [size] in saver.conn.execute(f"SELECT {query}"))


def compare(time_bare_step, runs, state):
    for name, run in runs.items():
        pairs = [(cpu_ms(run, state), time_bare_step()) for _ in range(PAIRS)]
        added = median(ours - bare for ours, bare in pairs)
        print(
            f"  {name}: adds {added:.1f} ms to {median(bare for _, bare in pairs):.1f} ms with the bare tool"
        )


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
        bare = create_agent(Writer(), [ShannonSearchTool(**options)])
        cited = create_agent(Writer(), middleware=[ShannonMiddleware(**options)])
        gate = Gate(Verifier(reader=Pages()))
        gated = create_agent(Writer(), middleware=[ShannonMiddleware(gate=gate, **options)])
        bare_state = state = {"messages": []}
        for done in range(1, max(TURNS) + 1):
            bare_state, state = bare.invoke(ask_again(bare_state)), cited.invoke(ask_again(state))
            if done in TURNS:
                citations = answer_from(gated.invoke(ask_again(state))["messages"][-1]).citations
                assert [each.verdict for each in citations] == ["supported"] * 3
                runs = {
                    "the middleware": cited.invoke,
                    "with a gate": gated.invoke,
                    "under cited_events": partial(read_events, cited),
                }
                print(f"{done} turns:")
                compare(partial(cpu_ms, bare.invoke, bare_state), runs, state)
                sizes = [
                    len(JsonPlusSerializer().dumps_typed(each)[1]) / 1000 for each in (state, bare_state)
                ]
                print(f"  a checkpoint is {sizes[0]:.0f} kB, against {sizes[1]:.0f} kB with the bare tool")


if __name__ == "__main__":
    main()
