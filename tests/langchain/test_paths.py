"""Sources, citations, status and usage are the same on every path."""

import asyncio
import functools
import operator
import pickle

import pytest
from langchain.agents import create_agent
from langchain_core.caches import InMemoryCache
from langchain_core.load import dumpd, load
from langchain_core.prompts import ChatPromptTemplate
from langgraph.checkpoint.memory import InMemorySaver

from langchain_shannon import ChatShannon, answer_from, documents_from, message_from
from shannon_search import ShannonClient, Usage
from tests.replies import CITED, QUESTION, TEXT, collected

pytestmark = pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")


def summed(chunks):
    return functools.reduce(operator.add, chunks)


async def events_v2(llm):
    events = await collected(llm.astream_events(QUESTION, version="v2"))
    return events[-1]["data"]["output"]


async def events_v3(llm):
    message = await (await llm.astream_events(QUESTION, version="v3")).output
    await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})  # the run's last callbacks
    return message


def from_cache(llm):
    llm = llm.model_copy(update={"cache": InMemoryCache()})
    llm.invoke(QUESTION)
    return llm.model_copy(update={"api_key": "unused", "timeout": 1e-9}).invoke(QUESTION)


def earlier_turn(llm):
    agent, config = create_agent(llm, checkpointer=InMemorySaver()), {"configurable": {"thread_id": "1"}}
    agent.invoke({"messages": QUESTION}, config)
    list(agent.stream({"messages": "And then?"}, config, stream_mode="messages"))
    return agent.get_state(config).values["messages"][1]


PATHS = {
    "invoke": lambda llm: llm.invoke(QUESTION),
    "ainvoke": lambda llm: asyncio.run(llm.ainvoke(QUESTION)),
    "stream": lambda llm: summed(llm.stream(QUESTION)),
    "astream": lambda llm: summed(asyncio.run(collected(llm.astream(QUESTION)))),
    "streaming=True": lambda llm: llm.model_copy(update={"streaming": True}).invoke(QUESTION),
    "batch": lambda llm: llm.batch([QUESTION] * 3)[2],
    "abatch": lambda llm: asyncio.run(llm.abatch([QUESTION] * 3))[2],
    "events v2": lambda llm: asyncio.run(events_v2(llm)),
    "events v3": lambda llm: llm.bind(seed=None).stream_events(QUESTION, version="v3").output,
    "async events v3": lambda llm: asyncio.run(events_v3(llm)),
    "chain": lambda llm: summed((ChatPromptTemplate(["{q}"]) | llm).stream({"q": QUESTION})),
    "cache": from_cache,
    "checkpoint": earlier_turn,
    "dumpd": lambda llm: load(dumpd(llm.invoke(QUESTION)), allowed_objects="messages"),
    "dumpd of chunks": lambda llm: load(dumpd(summed(llm.stream(QUESTION))), allowed_objects="messages"),
    "pickle": lambda llm: pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(llm)).invoke(QUESTION))),
    "message_from": lambda llm: (llm | answer_from | message_from).invoke(QUESTION),
}


@pytest.mark.parametrize("output_version", ["v0", "v1"])
@pytest.mark.parametrize("path", PATHS)
def test_every_path_keeps_everything(emulator, api, path, output_version):
    emulator.responder = lambda _: CITED
    expected = ShannonClient().search(QUESTION)
    if path == "cache":  # a hit says so, and costs no tokens
        expected = expected.model_copy(update={"cached": True, "usage": Usage()})
    message = PATHS[path](ChatShannon(web_search=True, api=api, output_version=output_version))

    assert message.text == TEXT
    assert answer_from(message) == expected
    assert message.response_metadata["sources"] == [each.model_dump() for each in expected.sources]
    assert message.response_metadata["citations"] == [each.model_dump() for each in expected.citations]
    assert message.response_metadata["search_status"] == "found"
    assert message.usage_metadata.items() >= expected.usage.model_dump().items()
    assert [each.page_content for each in documents_from(message)] == [
        "It is old 😀.\nIt is tall.",
        "It is tall.",
        "Page 3",
    ]

    reasoning, text = message.content_blocks
    assert (reasoning["reasoning"], text["text"]) == (CITED.reasoning, TEXT)
    assert [TEXT[each["start_index"] : each["end_index"]] for each in text["annotations"]] == [
        "[1]",
        "[2]",
        "[1]",
    ]
    assert text["annotations"][0] == {
        "type": "citation",
        "url": "https://site.example/1",
        "title": "Page 1",
        "start_index": 12,
        "end_index": 15,
        "extras": {"number": 1, "claim": "It is old 😀.", "claim_start": 0, "claim_end": 16},
    }
