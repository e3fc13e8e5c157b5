import asyncio

import pytest
from langchain_core.exceptions import ModelError

from langchain_shannon import ChatShannon, ShannonRetriever, answer_from, message_from
from shannon_search import NoSourcesWarning
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import Reply
from tests.replies import QUESTION, SOURCES, UNSOURCED

TWICE_LISTED = Reply("Old [4]. Red [3]. Tall [2][4].", sources=[*SOURCES, {**SOURCES[1], "index": 4}])


@pytest.fixture(params=["sync", "async"])
def retrieve(request, emulator):
    def retrieve(retriever, query=QUESTION, **kwargs):
        if request.param == "sync":
            return retriever.invoke(query, **kwargs)
        return asyncio.run(retriever.ainvoke(query, **kwargs))

    return retrieve


def test_one_search_gives_one_document_for_each_url_cited_first(emulator, api, retrieve):
    emulator.script(TWICE_LISTED)
    documents = retrieve(ShannonRetriever(api=api))
    assert [request.body["messages"] for request in emulator.requests] == [
        [{"role": "user", "content": QUESTION}]
    ]
    assert [
        (each.metadata["number"], each.page_content, each.metadata["content_kind"]) for each in documents
    ] == [
        (2, "Old.\nTall.", "claims"),
        (3, "Red.", "claims"),
        (1, "Page 1", "title"),
    ]
    url = SOURCES[1]["url"]
    assert documents[0].metadata == {
        "source": url,
        "url": url,
        "title": "Page 2",
        "number": 2,
        "cited": True,
        "content_kind": "claims",
    }


def test_an_id_follows_the_url_and_the_text(emulator, retrieve):
    emulator.script(*(Reply(text, sources=SOURCES[:1]) for text in ("Old [1].", "Old [1].", "Uncited.")))
    first, same, title = (retrieve(ShannonRetriever())[0].id for _ in range(3))
    assert first == same != title


def test_k_and_cited_only_in_the_constructor_and_per_call(emulator, retrieve):
    emulator.responder = lambda _: TWICE_LISTED
    retriever = ShannonRetriever(k=1)
    calls = [{}, {"k": 9}, {"k": 9, "cited_only": True}, {}]
    assert [len(retrieve(retriever, **kwargs)) for kwargs in calls] == [1, 3, 2, 1]


def test_without_sources_there_are_no_documents(emulator, retrieve):
    emulator.script(UNSOURCED, UNSOURCED)
    with pytest.warns(NoSourcesWarning):
        assert retrieve(ShannonRetriever()) == []
    with pytest.raises(ModelError, match="no sources"):
        retrieve(ShannonRetriever(on_no_sources="raise"))


@pytest.mark.parametrize(
    "bad", [{"k": 0}, {"content": "html"}, {"top_k": 1}, {"reader": "me", "content": "page"}]
)
def test_a_bad_option_costs_no_search(emulator, retrieve, bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ShannonRetriever(**bad)
    with pytest.raises(ValueError, match=next(iter(bad))):
        retrieve(ShannonRetriever(), **bad)
    assert emulator.requests == []


@pytest.mark.parametrize("content", ["page", "passages"])
def test_documents_can_hold_the_pages_own_words(emulator, retrieve, content):
    documents = retrieve(ShannonRetriever(content=content, reader=PageReader(allow_private=True)))
    assert {document.metadata["content_kind"] for document in documents} == {content}
    assert "Its main span measures 1,013 metres." in documents[0].page_content
    assert "Served by" not in documents[0].page_content
    assert emulator.searches == 1


def test_a_page_that_cannot_be_read_falls_back_and_is_logged(emulator, retrieve, caplog):
    documents = retrieve(
        ShannonRetriever(content="page")
    )  # the default reader refuses the emulator's address
    assert documents == retrieve(ShannonRetriever())
    assert documents[0].metadata["url"] in caplog.text


def test_a_chain_can_verify_and_the_quote_becomes_cited_text(emulator):
    verifier = Verifier(reader=PageReader(allow_private=True))
    message = (ChatShannon(web_search=True) | answer_from | verifier.verify | message_from).invoke(QUESTION)
    annotation = message.content_blocks[0]["annotations"][0]
    assert annotation["extras"]["verdict"] == "supported"
    assert "6 August 1966" in annotation["cited_text"]
