import asyncio

import pytest
from langchain_core.language_models import FakeListChatModel

from langchain_shannon import ChatShannon, ShannonCallbackHandler
from shannon_search import NoSourcesError
from shannon_search.testing import RawReply, Reply
from tests.langchain.test_paths import PATHS
from tests.replies import QUESTION, SOURCES, UNSOURCED, GatedStream


class Recorder(ShannonCallbackHandler):
    raise_error = True

    def __init__(self):
        self.events, self.run_ids = [], set()

    def note(self, event, run_id):
        self.events.append(event)
        self.run_ids.add(run_id)

    def on_search_start(self, query, *, run_id, **kwargs):
        self.note(("start", query), run_id)

    def on_llm_new_token(self, token, *, run_id, **kwargs):
        if token:
            self.note(token, run_id)

    def on_sources(self, documents, *, run_id, **kwargs):
        self.note(("sources", [document.metadata["number"] for document in documents]), run_id)

    def on_citations(self, citations, *, run_id, **kwargs):
        self.note(("citations", [citation.claim for citation in citations]), run_id)


class AsyncRecorder(Recorder):
    async def on_sources(self, documents, **kwargs):
        await asyncio.sleep(0)
        super().on_sources(documents, **kwargs)


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
@pytest.mark.parametrize("recorder", [Recorder, AsyncRecorder])
@pytest.mark.parametrize(
    "path", ["invoke", "ainvoke", "stream", "astream", "events v2", "events v3", "async events v3"]
)
def test_start_then_each_token_once_then_sources_and_citations(emulator, path, recorder):
    emulator.script(Reply("Very old [2].", sources=SOURCES))
    PATHS[path](ChatShannon(extra_body={"web_search": True}, streaming=True, callbacks=[seen := recorder()]))
    assert seen.events == [
        ("start", QUESTION),
        "Very",
        " old",
        " [2].",
        ("sources", [1, 2, 3]),
        ("citations", ["Very old."]),
    ]
    assert len(seen.run_ids) == 1


def test_the_start_comes_before_the_request_and_tokens_as_they_arrive(emulator):
    gated, seen, before = GatedStream(), Recorder(), []
    emulator.responder = lambda _: before.extend(seen.events) or RawReply(gated)
    seen.on_llm_new_token = lambda token, **kwargs: gated.first_word_seen.set()
    assert (
        ChatShannon(streaming=True).invoke(QUESTION, {"callbacks": [seen]}, web_search=True).text
        == "Old [1]."
    )
    assert before == [("start", QUESTION)]


def test_a_search_without_sources_gives_empty_lists_also_when_it_raises(emulator):
    emulator.script(UNSOURCED, UNSOURCED)
    llm = ChatShannon(web_search=True, on_no_sources="ignore", callbacks=[seen := Recorder()])
    llm.invoke(QUESTION)
    with pytest.raises(NoSourcesError):
        llm.invoke(QUESTION, on_no_sources="raise")
    assert seen.events == [("start", QUESTION), ("sources", []), ("citations", [])] * 2


def test_runs_that_do_not_search_call_no_hook(emulator):
    config = {"callbacks": [seen := Recorder()]}
    ChatShannon(web_search=True).invoke(QUESTION, config, web_search=False)
    FakeListChatModel(responses=["Hi"]).invoke(QUESTION, config)
    assert seen.events == []
