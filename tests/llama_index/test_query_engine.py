import json

import pytest
from llama_index.core.chat_engine import CondenseQuestionChatEngine
from llama_index.core.query_engine import RouterQueryEngine, SubQuestionQueryEngine
from llama_index.core.question_gen import LLMQuestionGenerator
from llama_index.core.schema import MetadataMode
from llama_index.core.selectors import LLMSingleSelector
from llama_index.core.tools import QueryEngineTool

from llama_index.llms.shannon import Shannon, answer_from
from llama_index.query_engine.shannon import ShannonQueryEngine
from llama_index.query_engine.shannon.responses import whole_response
from shannon_search import Answer, NoSourcesWarning
from shannon_search.testing import RawReply, Reply
from tests.replies import QUESTION, SOURCES, UNSOURCED, GatedStream, collected


def assert_complete(response):
    assert str(response) == answer_from(response).text == "Old [1]."
    assert [node.metadata["number"] for node in response.source_nodes] == [1, 2, 3]
    assert (response.metadata["search_status"], response.metadata["citations"][0]["claim"]) == (
        "found",
        "Old.",
    )


def as_tool(engine):
    return QueryEngineTool.from_defaults(engine, name="web", description="The web.")


async def test_the_bare_question_is_sent_once(emulator, api):
    emulator.responder = lambda _: Reply("Old [1].", sources=SOURCES[::-1])
    assert_complete(ShannonQueryEngine(api=api).query(QUESTION))
    assert_complete(await ShannonQueryEngine(api=api).aquery(QUESTION))
    assert [request.body["messages"] for request in emulator.requests] == [
        [{"role": "user", "content": QUESTION}]
    ] * 2


def test_tokens_flow_as_they_arrive(emulator):
    emulator.script(RawReply(gated := GatedStream()))
    response = ShannonQueryEngine(streaming=True).query(QUESTION)
    assert (next(response.response_gen), response.source_nodes) == ("Old", [])
    gated.first_word_seen.set()
    assert list(response.response_gen) == [" [1]."]
    assert_complete(response)


@pytest.mark.parametrize(
    "tokens_of", [lambda each: each.response_gen, lambda each: each.async_response_gen()]
)
async def test_tokens_flow_asynchronously(emulator, tokens_of):
    emulator.script(RawReply(gated := GatedStream()))
    response = await ShannonQueryEngine(streaming=True).aquery(QUESTION)
    tokens = tokens_of(response)
    assert await anext(tokens) == "Old"
    gated.first_word_seen.set()
    assert await collected(tokens) == [" [1]."]
    assert_complete(response)


def test_no_sources_is_not_silent(emulator):
    emulator.script(UNSOURCED)
    with pytest.warns(NoSourcesWarning):
        response = ShannonQueryEngine(streaming=True).query(QUESTION).get_response()
    assert (response.source_nodes, response.metadata["search_status"]) == ([], "no_sources")


@pytest.mark.parametrize("streaming", [False, True])
def test_under_a_router(emulator, streaming):
    emulator.script(Reply('[{"choice": 1, "reason": "It is news."}]'), Reply("Old [1].", sources=SOURCES))
    tools = [as_tool(ShannonQueryEngine(streaming=streaming))]
    response = RouterQueryEngine(LLMSingleSelector.from_defaults(Shannon()), tools, Shannon()).query(QUESTION)
    assert_complete(response)
    assert "selector_result" in response.metadata


def test_under_a_sub_question_engine_each_part_costs_one_search(emulator):
    parts = [QUESTION, "How do bees dance?"]
    emulator.script(
        Reply(json.dumps({"items": [{"sub_question": part, "tool_name": "web"} for part in parts]}))
    )
    engine = SubQuestionQueryEngine.from_defaults(
        [as_tool(ShannonQueryEngine())],
        Shannon(),
        LLMQuestionGenerator.from_defaults(Shannon()),
        verbose=False,
    )
    titles = {node.metadata.get("title") for node in engine.query("Both, please.").source_nodes}
    searched = [
        request.body["messages"][0]["content"]
        for request in emulator.requests
        if "web_search" in request.body
    ]
    assert sorted(searched) == sorted(parts)
    assert titles >= {"The 25 de Abril Bridge", "The waggle dance"}


def test_a_condensing_chat_engine_streams_with_the_nodes(emulator):
    chat = CondenseQuestionChatEngine.from_defaults(ShannonQueryEngine(streaming=True), llm=Shannon())
    response = chat.stream_chat(QUESTION)
    assert "1966 [1]" in "".join(response.response_gen)
    assert response.source_nodes[0].metadata["title"] == "The 25 de Abril Bridge"


def test_the_node_of_a_private_passage_shows_its_title_and_page_and_not_its_text():
    passages = [{"title": "Handbook", "text": f"Secret {page}.", "page": page} for page in (3, 4)]
    nodes = whole_response(Answer.from_text("It is hot [1, 2].", passages)).source_nodes
    assert nodes[0].get_content(MetadataMode.LLM) == "title: Handbook\npage: 3\n\nIt is hot."
    assert nodes[0].node_id != nodes[1].node_id
    assert "Secret" not in repr(nodes)
