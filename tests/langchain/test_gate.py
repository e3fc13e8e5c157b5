"""A gate in an agent and in a chain."""

import asyncio
import json

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import wrap_model_call
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.documents import Document
from langchain_core.load import dumps
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import interrupt
from pydantic import BaseModel

from langchain_shannon import (
    ChatShannon,
    ModelJudge,
    acited_events,
    answer_from,
    cited_events,
    cited_tool,
    create_cited_chain,
)
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import UnsupportedAnswerError
from shannon_search.evidence import Gate, PageReader, Verifier
from shannon_search.testing import RawReply, Reply
from tests.langchain.teams import as_plain_tool
from tests.langchain.test_middleware import THREAD, Scripted, annotations, calling

BEES, TEA, FALSE = (
    "Bees dance to show food",
    "Green tea is brewed at 75 degrees",
    "Tea is brewed at 95 degrees",
)
DRAFT, REVISED = f"{BEES} [2]. {FALSE} [2].", f"{BEES} [1]. {TEA} [2]."
HANDBOOK = RunnableLambda(lambda query: [Document(f"{BEES}."), Document(f"{TEA}.")])
LOOK_UP = Reply(tool_calls=[{"name": "handbook", "arguments": {"query": "Tea?"}}])


def make_agent(model=None, checkpointer=None, gate=None, **options):
    handbook = cited_tool(HANDBOOK, name="handbook", description="Search the handbook.")
    middleware = [ShannonMiddleware(gate=gate or Gate(Verifier()), **options)]
    return create_agent(model or ChatShannon(), [handbook], middleware=middleware, checkpointer=checkpointer)


@pytest.fixture(params=["agent", "chain"])
def writing(request, emulator):
    """Give a runnable whose model writes these texts in turn, and its input."""

    def writing(*texts, **options):
        if request.param == "chain":
            emulator.script(*map(Reply, texts))
            return create_cited_chain(ChatShannon(), [HANDBOOK], gate=Gate(Verifier(), **options)), "Tea?"
        emulator.script(LOOK_UP, *map(Reply, texts))
        return make_agent(gate=Gate(Verifier(), **options)), {"messages": "Tea?"}

    return writing


@pytest.fixture(params=["sync", "async"])
def reply_of(request):
    def reply_of(runnable, given):
        output = runnable.invoke(given) if request.param == "sync" else asyncio.run(runnable.ainvoke(given))
        return output["messages"][-1] if isinstance(output, dict) else output

    return reply_of


def last_sent(emulator):
    return [(each["role"], each["content"]) for each in emulator.requests[-1].body["messages"]]


def test_a_wrong_citation_is_moved_without_another_call(writing, reply_of):
    message = reply_of(*writing(f"{BEES} [2]. {TEA}.", "Unused."))
    assert message.text == answer_from(message).text == REVISED
    assert [each["extras"]["moved_from"] for each in annotations(message)] == [[2], []]


def test_the_writer_is_told_what_failed_and_why_and_writes_again(writing, reply_of, emulator):
    message = reply_of(*writing(DRAFT, REVISED))
    assert (message.text, answer_from(message).scores().recall) == (REVISED, 1)

    *_, draft, (role, note) = last_sent(emulator)
    assert (draft, role) == (("assistant", f"{BEES} [1]. {FALSE} [2]."), "user")
    assert json.loads(note.partition("\n\n")[2]) == [{"claim": f"{FALSE}.", "problem": "the page says 75"}]


@pytest.mark.parametrize("max_revisions", [0, 1, 2])
def test_after_the_last_revision_a_failing_claim_is_removed(writing, reply_of, emulator, max_revisions):
    runnable, given = writing(*[DRAFT] * 4, max_revisions=max_revisions, on_failure="remove")
    assert reply_of(runnable, given).text == f"{BEES} [1]."
    assert sum(FALSE in str(each.body) for each in emulator.requests) == max_revisions


@pytest.mark.parametrize("revision", [Reply(" "), RawReply({"error": "too long"}, status=400)])
def test_a_revision_that_fails_or_is_empty_leaves_the_draft(writing, reply_of, emulator, revision, caplog):
    started = writing(DRAFT, on_failure="remove")
    emulator.script(revision)
    assert reply_of(*started).text == f"{BEES} [1]."
    assert "The revision failed" in caplog.text


def test_an_interrupt_during_a_revision_pauses_the_run(emulator):
    @wrap_model_call
    def ask_first(request, handler):
        if len(request.messages) > 3:
            interrupt("Revise?")
        return handler(request)

    model = Scripted(replies=[calling("handbook", query="Tea?"), AIMessage(DRAFT)])
    handbook = cited_tool(HANDBOOK, name="handbook", description="Search the handbook.")
    middleware = [ShannonMiddleware(gate=Gate(Verifier())), ask_first]
    agent = create_agent(model, [handbook], middleware=middleware, checkpointer=InMemorySaver())
    assert agent.invoke({"messages": "Tea?"}, THREAD)["__interrupt__"][0].value == "Revise?"


def test_or_raised(writing, reply_of):
    with pytest.raises(UnsupportedAnswerError) as caught:
        reply_of(*writing(DRAFT, DRAFT, on_failure="raise"))
    assert [each.verdict for each in caught.value.answer.claims] == ["supported", "not_found"]


def test_the_drafts_tokens_are_counted(run, emulator):
    emulator.script(LOOK_UP, Reply(DRAFT), Reply(REVISED), Reply(DRAFT), Reply(REVISED))
    with get_usage_metadata_callback() as counted:
        messages = run(make_agent(), "Tea?")["messages"]
        messages.append(create_cited_chain(ChatShannon(), [HANDBOOK], gate=Gate(Verifier())).invoke("Tea?"))
    on_messages = sum(each.usage_metadata["total_tokens"] for each in messages if each.type == "ai")
    assert on_messages == sum(each["total_tokens"] for each in counted.usage_metadata.values())


@pytest.mark.parametrize("is_async", [False, True])
def test_events_never_show_a_draft(writing, is_async):
    async def collect(runnable, given):
        return [event async for event in acited_events(runnable, given)]

    started = writing(DRAFT, REVISED)
    *events, last = asyncio.run(collect(*started)) if is_async else cited_events(*started)
    assert "".join(each.text for each in events if each.type == "text") == last.answer.text == REVISED
    assert [each.number for each in events if each.type == "citation"] == [1, 2]


def test_nor_do_the_frameworks_own_streams(emulator):
    emulator.script(LOOK_UP, Reply(DRAFT), Reply(REVISED), Reply(DRAFT), Reply(REVISED))
    streamed = make_agent().stream({"messages": "Tea?"}, stream_mode="messages")
    assert "".join(each.text for each, _ in streamed if each.type != "tool") == REVISED

    [chunk] = create_cited_chain(ChatShannon(), [HANDBOOK], gate=Gate(Verifier())).stream("Tea?")
    assert answer_from(chunk).scores().recall == 1


async def test_nor_does_a_chains_async_stream(emulator):
    emulator.script(Reply(DRAFT), Reply(REVISED))
    chain = create_cited_chain(ChatShannon(), [HANDBOOK], gate=Gate(Verifier()))
    [chunk] = [each async for each in chain.astream("Tea?")]
    assert chunk.text == REVISED
    assert answer_from(chunk).scores().recall == 1


def test_an_agent_may_search_to_revise_and_neither_draft_nor_note_stays(run, emulator):
    bridge = "The 25 de Abril Bridge in Lisbon opened on 6 August 1966"
    look_up, search = calling("handbook", query="Tea?"), calling(query="When did the Lisbon bridge open?")
    draft, again = (
        AIMessage("The Lisbon bridge opened in 1999 [1]."),
        AIMessage(f"{bridge} [3]. {FALSE} [2]."),
    )
    model = Scripted(replies=[look_up, draft, search, again, AIMessage(DRAFT), AIMessage(REVISED)])
    gate = Gate(Verifier(reader=PageReader(allow_private=True)), on_failure="remove")
    agent = make_agent(model, checkpointer=InMemorySaver(), gate=gate, max_searches_per_run=1)

    state = run(agent, "When?", THREAD)
    assert state["messages"][-1].text == f"{bridge} [3]."  # the one revision was spent before the search
    assert [each.type for each in model.seen[-1]] == ["human", "ai", "tool", "ai", "human", "ai", "tool"]
    assert [each.type for each in state["messages"]] == ["human", "ai", "tool", "ai", "tool", "ai"]
    assert "in 1999" not in dumps([each.values for each in agent.get_state_history(THREAD)])

    assert run(agent, "And tea?", THREAD)["messages"][-1].text == REVISED
    assert "in 1999" not in str(model.seen[-1])


def test_a_reply_in_blocks_is_repaired_and_keeps_its_reasoning(run):
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "abc"}
    content = [thinking, {"type": "text", "text": f"{BEES} [2]. "}, {"type": "text", "text": f"{TEA} [2]."}]
    model = Scripted(replies=[calling("handbook", query="Tea?"), AIMessage(content)])
    message = run(make_agent(model), "Tea?")["messages"][-1]
    assert (message.content[0], message.text, len(answer_from(message).citations)) == (thinking, REVISED, 2)


def test_a_subagents_repaired_report_is_right_for_its_supervisor(run):
    subagent = make_agent(Scripted(replies=[calling("handbook", query="Tea?"), AIMessage(f"{BEES} [2].")]))
    model = Scripted(replies=[calling("delegate", query="Tea?"), AIMessage("Done.")])
    run(create_agent(model, [as_plain_tool(subagent)], middleware=[ShannonMiddleware()]), "Tea?")
    assert model.seen[-1][-1].text == f"{BEES} [1]."


def test_a_stopped_answer_tells_retry_middleware_not_to_repeat_it(run, emulator):
    emulator.script(LOOK_UP, Reply(DRAFT))
    with pytest.raises(UnsupportedAnswerError) as caught:
        run(make_agent(gate=Gate(Verifier(), max_revisions=0, on_failure="raise")), "Tea?")
    assert caught.value.is_retryable is False


def test_a_judges_calls_are_counted_but_are_in_no_stream(emulator):
    def respond(request):
        if "report_verdict" in str(request.body.get("tools")):
            report = {"quote": f"{BEES}.", "reason": "JUDGE", "supported": True}
            return Reply("JUDGE", tool_calls=[{"name": "report_verdict", "arguments": report}])
        return Reply(f"{BEES} [1].") if len(request.body["messages"]) > 1 else LOOK_UP

    emulator.responder = respond
    agent = make_agent(gate=Gate(Verifier(judge=ModelJudge(ChatShannon(model="judge")))))
    with get_usage_metadata_callback() as counted:
        streamed = list(agent.stream({"messages": "Tea?"}, stream_mode="messages"))
    *events, last = cited_events(agent, {"messages": "Tea?"})
    assert "JUDGE" not in str([streamed, events])
    assert (last.answer.claims[0].verdict, "judge" in counted.usage_metadata) == ("supported", True)


class Data(BaseModel):
    year: int


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (
            lambda: ShannonMiddleware(gate=Gate(Verifier()), verifier=Verifier()),
            ValueError,
            "either verifier or gate",
        ),
        (
            lambda: create_cited_chain(ChatShannon(), [HANDBOOK], Verifier(), Gate(Verifier())),
            ValueError,
            "either",
        ),
        (lambda: ShannonMiddleware(gate=Verifier()), TypeError, "must be a Gate"),
        (
            lambda: create_agent(
                ChatShannon(), middleware=[ShannonMiddleware(gate=Gate(Verifier()))], response_format=Data
            ).invoke({"messages": "When?"}),
            ValueError,
            "use verifier=",
        ),
    ],
)
def test_a_wrong_argument_is_named_before_any_request(emulator, make, error, cause):
    with pytest.raises(error, match=cause):
        make()
    assert emulator.requests == []
