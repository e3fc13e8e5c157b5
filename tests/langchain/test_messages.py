import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import get_usage_metadata_callback
from langgraph.graph.message import add_messages

from langchain_shannon import ChatShannon, answer_from, documents_from, message_from
from shannon_search import Answer, IncompleteReplyError, Usage
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import RawReply, Reply
from tests.replies import QUESTION, SOURCES, chunk, sse


@pytest.fixture
def llm(emulator):
    return ChatShannon(web_search=True)


def linked(message):
    in_blocks = [note["url"] for block in message.content_blocks for note in block.get("annotations", ())]
    assert in_blocks == [citation.url for citation in answer_from(message).citations]
    return [int(url[-1]) for url in in_blocks]


@pytest.mark.parametrize("stored_with_digest", [True, False])
@pytest.mark.parametrize(
    ("edited", "numbers"),
    [("It is old [3].", [3]), ("It is old [9].", []), ("Old [2][1].", [2, 1]), ("", [])],
)
def test_an_edited_message_links_to_what_it_says_now(emulator, llm, stored_with_digest, edited, numbers):
    emulator.script(Reply("It is old [1].", sources=SOURCES))
    message = llm.invoke(QUESTION)
    if not stored_with_digest:
        del message.response_metadata["text_digest"]
    message.content = edited
    assert linked(message) == numbers


def test_a_marker_added_to_a_message_without_any_is_linked(emulator, llm):
    emulator.script(Reply("It is old.", sources=SOURCES))
    assert linked(llm.invoke(QUESTION).model_copy(update={"content": "It is old [2]."})) == [2]


def test_an_edit_keeps_the_verdicts_of_the_claims_that_it_leaves_alone(llm):
    checked = Verifier(reader=PageReader(allow_private=True)).verify(answer_from(llm.invoke(QUESTION)))
    message = message_from(checked)
    message.content += "\n"
    assert answer_from(message).citations == checked.citations
    message.content = message.content.replace("1966", "1967")
    verdicts = [citation.verdict for citation in answer_from(message).citations]
    assert verdicts == [None if "1966" in each.claim else each.verdict for each in checked.citations]


def test_a_message_with_the_same_id_replaces_the_original(llm):
    message = llm.invoke(QUESTION)
    assert len(add_messages([message], [message_from(answer_from(message), id=message.id)])) == 1


def test_the_parts_of_usage_go_to_the_message_and_back(client):
    usage = Usage(input_tokens=9, output_tokens=5, total_tokens=14, cache_read_tokens=4, reasoning_tokens=2)
    message = message_from(client.search(QUESTION).model_copy(update={"usage": usage}))
    assert message.usage_metadata["input_token_details"] == {"cache_read": 4}
    assert message.usage_metadata["output_token_details"] == {"reasoning": 2}
    assert answer_from(message).usage == usage


async def test_a_hit_in_the_llm_cache_says_so_costs_no_tokens_and_is_a_new_message(emulator):
    llm = ChatShannon(web_search=True, cache=InMemoryCache())
    with get_usage_metadata_callback() as usage:
        messages = [llm.invoke(QUESTION), llm.invoke(QUESTION), await llm.ainvoke(QUESTION)]
    assert [answer_from(message).cached for message in messages] == [False, True, True]
    assert usage.usage_metadata["shannon-3"]["total_tokens"] == messages[0].usage_metadata["total_tokens"]
    assert len(add_messages([], messages)) == 3


def test_a_stream_may_lack_its_finish_reason_only_on_request_and_is_then_not_cached(emulator):
    unfinished = RawReply(sse(chunk({"content": "Old [1]."}, sources=SOURCES), "[DONE]"))
    emulator.script(unfinished, unfinished)
    options = {"web_search": True, "streaming": True, "cache_ttl": 60}
    assert linked(ChatShannon(require_finish_signal=False, **options).invoke(QUESTION)) == [1]
    with pytest.raises(IncompleteReplyError):
        ChatShannon(**options).invoke(QUESTION)


@pytest.mark.parametrize(("made", "called"), [({"stream_usage": True}, {}), ({}, {"stream_usage": True})])
def test_stream_usage_asks_for_the_counts_where_that_is_needed(emulator, api, made, called):
    llm = ChatShannon(api=api, **made)
    list(llm.stream(QUESTION, **called))
    llm.invoke(QUESTION, **called)
    list(llm.stream(QUESTION, stream_usage=False))
    asked = {"include_usage": True} if api == "chat_completions" else None
    assert [request.body.get("stream_options") for request in emulator.requests] == [asked, None, None]
    assert not any("stream_usage" in request.body for request in emulator.requests)


def test_a_private_passage_shows_its_title_and_page_and_neither_a_link_nor_its_text():
    passage = {"title": "Handbook", "key": "handbook.pdf:3", "text": "A secret.", "page": 3}
    answer = Answer.from_text("It is hot [1].", [passage, {"text": "Another secret."}])
    message = message_from(answer)
    [annotation] = message.content_blocks[0]["annotations"]
    assert (annotation["title"], annotation["extras"]["page"], "url" in annotation) == (
        "Handbook",
        "3",
        False,
    )

    documents = documents_from(message)
    assert [each.page_content for each in documents] == ["It is hot.", "Source 2"]
    assert documents[0].metadata == {
        "source": "handbook.pdf:3",
        "url": "",
        "key": "handbook.pdf:3",
        "title": "Handbook",
        "page": "3",
        "number": 1,
        "cited": True,
        "content_kind": "claims",
    }
    assert "secret" not in f"{message.content_blocks}{documents}"
    assert answer_from(message) == answer
