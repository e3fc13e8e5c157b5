"""Searches spent by each workflow, counted by the emulator.

The peers can only switch search on in the model. Ours are used as the docs advise.
"""

import asyncio
import contextlib
import logging

import openai
from langchain.agents import create_agent
from llama_index.core import Document, SummaryIndex
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.query_engine import RetrieverQueryEngine
from llama_index.core.retrievers import QueryFusionRetriever

from benchmarks import contenders
from langchain_shannon import ChatShannon, ShannonSearchTool
from llama_index.llms.shannon import Shannon
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search.testing import RawReply, Reply, ShannonEmulator

QUESTION = "When did the Lisbon bridge open?"
MODELS = {
    "ChatShannon": contenders.chat_shannon,
    "Shannon": contenders.shannon,
    "ChatOpenAI": contenders.chat_openai,
    "OpenAILike": contenders.openai_like,
}
OURS = ("ChatShannon", "Shannon")


def ask(llm):
    return llm.invoke(QUESTION) if hasattr(llm, "invoke") else llm.complete(QUESTION)


def query(name, emulator):
    ask(MODELS[name](emulator.base_url))


def repeat(name, emulator):
    llm = MODELS[name](emulator.base_url, **({"cache_ttl": 60} if name in OURS else {}))
    ask(llm)
    ask(llm)


def timeout(name, emulator):
    emulator.responder = lambda _: RawReply(delay=5)
    with contextlib.suppress(openai.APITimeoutError):
        ask(MODELS[name](emulator.base_url, timeout=0.3))


def refine_over_five_nodes(name, emulator):
    if name.startswith("Chat"):
        return "-"
    notes = SummaryIndex.from_documents(
        [Document(text=f"Private note {n}.") for n in range(5)]
    ).as_retriever()
    llm = MODELS[name](emulator.base_url)
    if name in OURS:
        llm, web = Shannon(**connection(emulator)), ShannonRetriever(**connection(emulator))
        notes = QueryFusionRetriever([notes, web], llm=llm, num_queries=1, similarity_top_k=10)
    RetrieverQueryEngine.from_args(notes, llm=llm, response_mode="refine").query(QUESTION)
    return None


def calculate(query: str) -> str:
    """Work something out."""
    return "42"


def agent_with_three_tool_rounds(name, emulator):
    """One round needs the web; the other two use a local tool."""
    rounds = ["search_web" if name in OURS else "calculate", "calculate", "calculate"]

    def play_the_model(request):
        if "tools" not in request.body:
            return None
        return (
            Reply(tool_calls=[{"name": rounds.pop(0), "arguments": {"query": QUESTION}}])
            if rounds
            else Reply("Done.")
        )

    async def run(agent):
        await agent.run(QUESTION)

    emulator.responder = play_the_model
    options = connection(emulator)
    if name == "ChatShannon":
        create_agent(ChatShannon(**options), [ShannonSearchTool(**options), calculate]).invoke(
            {"messages": QUESTION}
        )
    elif name == "ChatOpenAI":
        create_agent(MODELS[name](emulator.base_url), [calculate]).invoke({"messages": QUESTION})
    elif name == "Shannon":
        asyncio.run(
            run(
                FunctionAgent(
                    llm=Shannon(**options), tools=[*ShannonToolSpec(**options).to_tool_list(), calculate]
                )
            )
        )
    else:
        asyncio.run(run(FunctionAgent(llm=MODELS[name](emulator.base_url), tools=[calculate])))


def connection(emulator):
    return {"api_key": emulator.api_key, "base_url": emulator.base_url}


def main():
    logging.disable(logging.WARNING)
    for workflow in query, refine_over_five_nodes, agent_with_three_tool_rounds, timeout, repeat:
        spent = {}
        for name in MODELS:
            with ShannonEmulator() as emulator:
                skipped = workflow(name, emulator)
                spent[name] = skipped or sum(bool(each.body.get("web_search")) for each in emulator.requests)
        print(
            f"{workflow.__name__}: " + ", ".join(f"{name} {count}" for name, count in spent.items()),
            flush=True,
        )


if __name__ == "__main__":
    main()
