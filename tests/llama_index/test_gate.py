"""A gate in the cited query engine; any LLM as judge; the evaluator."""

import asyncio
import json

import pytest
from llama_index.core.evaluation import BatchEvalRunner
from llama_index.core.llms import CompletionResponse
from llama_index.core.query_engine import RetrieverQueryEngine

from llama_index.evaluation.shannon import CitationEvaluator, ModelJudge
from llama_index.llms.shannon import Shannon, acited_events, answer_from
from llama_index.query_engine.shannon import CitedQueryEngine, ShannonQueryEngine
from shannon_search import UnsupportedAnswerError
from shannon_search.evidence import Gate, PageReader, Verifier
from shannon_search.testing import Reply
from tests.judging import PAGE, REPORTS, check_judge
from tests.llama_index.test_cited_engine import Returning, Writer, ask  # noqa: F401

BEES, TEA, FALSE = (
    "Bees dance to show food",
    "Green tea is brewed at 75 degrees",
    "Tea is brewed at 95 degrees",
)
DRAFT, REVISED = f"{BEES} [2]. {FALSE} [2].", f"{BEES} [1]. {TEA} [2]."
PASSAGES = [f"{BEES}.", f"{TEA}."]


def test_the_llm_revises_what_fails_and_both_calls_are_counted(ask, emulator):  # noqa: F811
    emulator.script(Reply(REVISED), Reply(DRAFT), Reply(REVISED))
    at_once, revised = (
        answer_from(ask([Returning(*PASSAGES)], Shannon(), gate=Gate(Verifier()))) for _ in range(2)
    )
    assert (revised.text, revised.scores().recall) == (REVISED, 1)
    assert revised.usage.output_tokens > 1.5 * at_once.usage.output_tokens

    *_, draft, note = emulator.requests[-1].body["messages"]
    assert (draft["content"], note["role"]) == (f"{BEES} [1]. {FALSE} [2].", "user")
    assert FALSE in note["content"]


def test_what_still_fails_is_raised(ask, emulator):  # noqa: F811
    emulator.script(Reply(DRAFT), Reply(DRAFT))
    with pytest.raises(UnsupportedAnswerError):
        ask([Returning(*PASSAGES)], Shannon(), gate=Gate(Verifier(), on_failure="raise"))


async def test_events_never_show_a_draft(emulator):
    emulator.script(Reply(DRAFT), Reply(f"{BEES} [2]. {TEA} [2]."))
    engine = CitedQueryEngine([Returning(*PASSAGES)], Shannon(), streaming=True, gate=Gate(Verifier()))
    *events, last = [event async for event in acited_events(await engine.aquery("Tea?"))]
    assert "".join(each.text for each in events if each.type == "text") == REVISED
    assert [each.moved_from for each in last.answer.citations] == [[2], None]


def test_an_llm_with_function_calls_can_judge(emulator):
    check_judge(ModelJudge(Shannon()), emulator)


def test_so_can_one_that_only_writes_text():
    class Judge(Writer):
        def complete(self, prompt, formatted=False, **kwargs):
            assert PAGE in prompt
            return CompletionResponse(text=json.dumps(REPORTS["Bees dance."]))

    assert ModelJudge(Judge()).check("Bees dance.", PAGE).verdict == "supported"


@pytest.mark.parametrize(
    ("text", "options", "score", "passing", "named"),
    [
        (REVISED, {}, 1, True, []),
        (f"{BEES} [1]. {FALSE} [2].", {}, 0.5, False, [FALSE]),
        (f"{BEES} [9]. {TEA} [2].", {}, 0.5, False, [BEES]),
        (f"{BEES}. {TEA} [2].", {}, 0.5, True, []),
        (f"{BEES}. {TEA} [2].", {"require_citations": True}, 0.5, False, [BEES]),
        (f"{BEES} [3].", {}, None, True, []),
    ],
)
def test_a_text_is_scored_against_its_contexts(text, options, score, passing, named):
    result = CitationEvaluator(Verifier(), **options).evaluate(response=text, contexts=[*PASSAGES, ""])
    assert (result.score, result.passing) == (score, passing)
    assert [claim for claim in (BEES, TEA, FALSE) if claim in result.feedback] == named


@pytest.mark.parametrize("streaming", [False, True])
@pytest.mark.parametrize("kind", ["ours", "the framework's"])
def test_responses_are_scored_in_a_batch(emulator, kind, streaming):
    emulator.responder = lambda request: Reply(DRAFT if "Wrong?" in str(request.body) else REVISED)
    make = CitedQueryEngine if kind == "ours" else RetrieverQueryEngine.from_args
    engine = make(Returning(*PASSAGES), llm=Shannon(), streaming=streaming)
    runner = BatchEvalRunner({"citations": CitationEvaluator()})
    results = asyncio.run(runner.aevaluate_queries(engine, ["Right?", "Wrong?"]))["citations"]
    assert [(each.query, each.score) for each in results] == [("Right?", 1), ("Wrong?", 0)]


def test_a_searched_response_is_checked_against_its_pages_and_not_its_own_claims(emulator):
    page = {"url": emulator.base_url.replace("/v1", "/pages/green-tea.md"), "title": "Tea"}
    emulator.script(Reply("The moon is made of cheese [1].", sources=[page]))
    evaluator = CitationEvaluator(Verifier(reader=PageReader(allow_private=True)))
    assert evaluator.evaluate_response("Moon?", ShannonQueryEngine().query("Moon?")).score == 0


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: ModelJudge(Shannon(web_search=True)), ValueError, "without web_search"),
        (lambda: ModelJudge("gpt"), TypeError, "must be an LLM"),
        (lambda: CitationEvaluator().evaluate(response="A text [1]."), ValueError, "contexts"),
        (lambda: CitationEvaluator().evaluate_response(response="A text."), TypeError, "query engine's"),
        (
            lambda: CitedQueryEngine(Returning(), Shannon(), verifier=Verifier(), gate=Gate(Verifier())),
            ValueError,
            "either",
        ),
    ],
)
def test_a_wrong_argument_is_named(emulator, make, error, cause):
    with pytest.raises(error, match=cause):
        make()
