import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelFallbackMiddleware,
    SummarizationMiddleware,
    after_model,
    before_agent,
    before_model,
    wrap_tool_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.language_models import BaseChatModel, FakeListChatModel
from langchain_core.load import dumps
from langchain_core.messages import AIMessage, HumanMessage, RemoveMessage, ToolMessage
from langchain_core.messages.block_translators import PROVIDER_TRANSLATORS
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph.message import REMOVE_ALL_MESSAGES
from langgraph.prebuilt import ToolRuntime
from langgraph.types import Command, interrupt
from pydantic import BaseModel

from langchain_shannon import ChatShannon, ShannonSearchTool, answer_from, documents_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import Bibliography
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import RawReply, Reply, ShannonEmulator
from tests.replies import DATA, QUESTION, SOURCES, status

BRIDGE, BEES, TEA = QUESTION, "How do bees dance?", "How is green tea brewed?"
PAGES = {BRIDGE: "lisbon-bridge.md", BEES: "waggle-dance.md", TEA: "green-tea.md"}
THREAD = {"configurable": {"thread_id": "one"}}


class Writer(BaseChatModel):
    """Searches for each line of the user's message, a paragraph at a time.

    Then it cites each result's first source by the number that it was shown, and adds `ending`.
    """

    ending: str = ""
    seen: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "writer"

    def bind_tools(self, tools, **kwargs):
        return self

    def _generate(self, messages, *args, **kwargs):
        self.seen.append(messages)
        start = max(n for n, each in enumerate(messages) if each.type == "human")
        rounds = [each.splitlines() for each in messages[start].text.split("\n\n") if "?" in each]
        if rounds := rounds[sum(each.type == "ai" for each in messages[start:]) :]:
            calls = [
                {"name": "search_web", "args": {"query": query}, "id": f"{len(self.seen)}-{n}"}
                for n, query in enumerate(rounds[0])
            ]
            reply = AIMessage("", tool_calls=calls)
        else:
            shown = [each.text.partition("Sources:\n")[2] for each in messages[start:] if each.type == "tool"]
            reply = AIMessage(
                "".join(f"It is so {each.split()[0]}. " for each in shown if each) + self.ending
            )
        return ChatResult(generations=[ChatGeneration(message=reply)])


class Scripted(Writer):
    replies: list

    def _generate(self, messages, *args, **kwargs):
        self.seen.append(messages)
        return ChatResult(generations=[ChatGeneration(message=self.replies.pop(0))])


def calling(name="search_web", **args):
    return AIMessage("", tool_calls=[{"name": name, "args": args, "id": json.dumps(args)}])


def agent_with(*others, writer=None, checkpointer=None, **options):
    middleware = [*others, ShannonMiddleware(**options)]
    return create_agent(writer or Writer(), middleware=middleware, checkpointer=checkpointer)


def annotations(message):
    return [note for block in message.content_blocks for note in block.get("annotations", ())]


def pages(state):
    """The pages that the final message links to."""
    message = state["messages"][-1]
    urls = [citation.url for citation in answer_from(message).citations]
    assert [note["url"] for note in annotations(message)] == urls
    return [url.rpartition("/")[2] for url in urls]


def results(state):
    return [each for each in state["messages"] if isinstance(each, ToolMessage)]


def test_searches_side_by_side_and_in_turn_share_one_numbering(run):
    state = run(agent_with(), f"{BRIDGE}\n{BEES}\n\n{TEA}\n{BRIDGE}")
    assert pages(state) == [PAGES[each] for each in (BRIDGE, BEES, TEA, BRIDGE)]
    numbering = {each.number: each.url for each in Bibliography(**state["shannon_bibliography"]).sources}
    for result in results(state):
        assert {each.number: each.url for each in answer_from(result).sources}.items() <= numbering.items()
    assert [each.metadata["url"] for each in documents_from(state["messages"][-1])] == list(
        numbering.values()
    )


@pytest.mark.parametrize("kind", [ChatShannon, ChatOpenAI])
@pytest.mark.parametrize("output_version", ["v0", "v1"])
def test_a_real_writer_gets_citations_and_is_never_sent_them(run, kind, output_version):
    with ShannonEmulator() as api:
        writer = kind(model="m", base_url=api.base_url, api_key="key", output_version=output_version)
        api.script(Reply(tool_calls=[{"name": "search_web", "arguments": {"query": BRIDGE}}]))
        api.script(Reply("It opened in 1966 [1]."), Reply("As I said [1]."))
        agent = agent_with(writer=writer, checkpointer=InMemorySaver())
        assert pages(run(agent, BRIDGE, THREAD)) == pages(run(agent, "Again.", THREAD)) == [PAGES[BRIDGE]]
    [said] = [each for each in api.requests[-1].body["messages"] if "in 1966 [1]" in str(each["content"])]
    assert said["content"] in ("It opened in 1966 [1].", [{"type": "text", "text": "It opened in 1966 [1]."}])


@pytest.mark.parametrize("metadata", [{"model_provider": "anthropic"}, {"output_version": "v1"}, {}])
def test_a_writers_blocks_get_their_own_citations_and_go_back_untouched(run, metadata):
    blocks = [
        {"type": "thinking", "thinking": "Hm [2].", "signature": "abc"},
        {"type": "text", "text": "It is old [1]. "},
        {"type": "text", "text": "It is red [1]."},
    ]
    written = AIMessage(blocks, response_metadata={**metadata, "citations": "the writer's own"}, id="first")
    writer = Scripted(replies=[calling(query=BRIDGE), written.model_copy(deep=True), AIMessage("Yes.")])
    agent = agent_with(writer=writer, checkpointer=InMemorySaver())
    cited = run(agent, BRIDGE, THREAD)["messages"][-1]
    markers = [
        block["text"][note["start_index"] : note["end_index"]]
        for block in cited.content_blocks
        for note in block.get("annotations", ())
    ]
    assert markers == ["[1]", "[1]"]
    run(agent, "Sure.", THREAD)
    assert writer.seen[-1][-2] == written


@pytest.mark.parametrize("kind", [ChatShannon, ChatOpenAI])
def test_the_tokens_that_a_writer_reports_still_trigger_a_summary(run, kind):
    with ShannonEmulator() as api:
        writer = kind(model="m", base_url=api.base_url, api_key="key")
        reply = json.loads((DATA / "documented-reply.json").read_bytes())
        del reply["sources"], reply["choices"][0]["message"]["annotations"]
        reply["usage"] = {"prompt_tokens": 9000, "completion_tokens": 2, "total_tokens": 9002}
        api.script(RawReply(json.dumps(reply).encode()), Reply("The summary."), Reply("Yes."))
        summarizing = SummarizationMiddleware(writer, trigger=("tokens", 4000), keep=("messages", 1))
        agent = agent_with(summarizing, writer=writer, checkpointer=InMemorySaver())
        run(agent, "Hello.", THREAD)
        assert "The summary." in run(agent, "Again.", THREAD)["messages"][0].text


def cited_reply(provider):
    written = AIMessage("It is old [1].", response_metadata={"model_provider": provider})
    return agent_with(writer=Scripted(replies=[calling(query=BRIDGE), written])).invoke({"messages": BRIDGE})


@pytest.mark.parametrize("provider", ["openai", "anthropic", "google-genai", "without_a_translator"])
def test_a_cited_message_keeps_its_provider_and_its_content(emulator, provider):
    state = cited_reply(provider)
    message = state["messages"][-1]
    assert (message.response_metadata["model_provider"], message.content) == (provider, "It is old [1].")
    assert pages(state) == [PAGES[BRIDGE]]


def test_a_translator_that_is_registered_later_is_used_and_keeps_the_citations(emulator, monkeypatch):
    state = cited_reply("late")

    def translate(message):
        return [{"type": "text", "text": message.text, "id": "theirs"}]

    monkeypatch.setitem(PROVIDER_TRANSLATORS, "late", {"translate_content": translate})
    assert (pages(state), state["messages"][-1].content_blocks[0]["id"]) == ([PAGES[BRIDGE]], "theirs")
    uncited = AIMessage("Hi.", response_metadata={"model_provider": "late"})
    assert uncited.content_blocks == translate(uncited)


def test_a_process_that_only_reads_a_stored_message_sees_its_citations(emulator):
    program = """
import sys, langchain_shannon
from langchain_core.load import loads
print(loads(sys.stdin.read(), allowed_objects="messages").content_blocks[0]["annotations"][0]["url"])
"""
    stored = dumps(cited_reply("without_a_translator")["messages"][-1])
    assert PAGES[BRIDGE] in subprocess.check_output([sys.executable, "-c", program], input=stored, text=True)


def test_an_invented_number_is_unresolved(run):
    answer = answer_from(run(agent_with(writer=Writer(ending="It is blue [77].")), BRIDGE)["messages"][-1])
    assert ([each.number for each in answer.citations], answer.unresolved_numbers) == ([1], [77])


def test_the_status_says_whether_a_search_stands_behind_the_answer(emulator):
    agent = agent_with(writer=Writer(ending="I know [1]."), on_no_sources="ignore")
    emulator.script(Reply("Made up."))
    for asked, expected in ("Hello.", "off"), (BRIDGE, "no_sources"):
        answer = answer_from(agent.invoke({"messages": asked})["messages"][-1])
        assert (answer.search_status, answer.unresolved_numbers) == (expected, [1])


def test_streams_carry_the_cited_message_and_none_of_the_searchs_tokens(emulator):
    modes = ["updates", "values", "messages"]
    items = list(agent_with().stream({"messages": f"{BRIDGE}\n{BEES}"}, stream_mode=modes))
    last = dict(items)
    assert pages(last["updates"]["model"]) == pages(last["values"]) == [PAGES[BRIDGE], PAGES[BEES]]
    said = [data[0].text for mode, data in items if mode == "messages" and isinstance(data[0], AIMessage)]
    assert "".join(said) == last["values"]["messages"][-1].text


def test_a_new_process_goes_on_with_the_numbering_of_a_checkpoint(emulator, tmp_path):
    program = f"""
from tests.langchain.test_middleware import *
with SqliteSaver.from_conn_string({str(tmp_path / "threads.db")!r}) as saver:
    agent_with(checkpointer=saver).invoke({{"messages": BRIDGE}}, THREAD)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=DATA.parents[1])
    with SqliteSaver.from_conn_string(str(tmp_path / "threads.db")) as saver:
        state = agent_with(writer=Writer(ending="And old [1]."), checkpointer=saver).invoke(
            {"messages": BEES}, THREAD
        )
    assert pages(state) == [PAGES[BEES], PAGES[BRIDGE]]


def test_the_state_is_plain_data(emulator, caplog):
    agent = agent_with(checkpointer=InMemorySaver(), max_searches_per_run=2)
    agent.invoke({"messages": BRIDGE}, THREAD)
    values = agent.get_state(THREAD).values
    assert json.loads(json.dumps(values["shannon_bibliography"])) == values["shannon_bibliography"]
    assert "unregistered" not in caplog.text


def test_an_interrupt_keeps_the_numbering_and_the_count(run, emulator):
    saver, approve = InMemorySaver(), Command(resume={"decisions": [{"type": "approve"}]})
    for given in (f"{BRIDGE}\n\n{BEES}\n\n{TEA}", approve, approve, approve):
        asking = HumanInTheLoopMiddleware({"search_web": True})
        writer = Writer(seen=list(range(len(list(saver.list(THREAD))))))
        state = run(
            agent_with(asking, writer=writer, checkpointer=saver, max_searches_per_run=2), given, THREAD
        )
    assert pages(state) == [PAGES[BRIDGE], PAGES[BEES]]
    assert len(emulator.requests) == 2


@before_model
def forget(state, runtime):
    start = max(n for n, each in enumerate(state["messages"]) if each.type == "human")
    return {"messages": [RemoveMessage(each.id) for each in state["messages"][:start]]}


def summarize():
    model = FakeListChatModel(responses=["The bridge is old [1]."])
    return SummarizationMiddleware(model, trigger=("messages", 5), keep=("messages", 3))


@pytest.mark.parametrize("shorten", [lambda: forget, summarize])
def test_the_numbering_outlives_the_history(run, shorten):
    agent = agent_with(shorten(), writer=Writer(ending="And old [1]."), checkpointer=InMemorySaver())
    run(agent, BRIDGE, THREAD)
    state = run(agent, BEES, THREAD)
    assert len(results(state)) == 1
    assert pages(state) == [PAGES[BEES], PAGES[BRIDGE]]


def test_without_a_checkpointer_the_messages_carry_the_numbering(run):
    agent = agent_with(writer=Writer(ending="And old [1]."))
    final = run(agent, BRIDGE)["messages"][-1]
    assert pages(run(agent, [final, HumanMessage(BEES)])) == [PAGES[BEES], PAGES[BRIDGE]]


@pytest.mark.parametrize("dropped", [0, 1], ids=["added", "in place of another"])
def test_a_reply_from_another_thread_that_is_put_before_the_history_in_mid_run_is_renumbered(run, dropped):
    remembered = run(agent_with(), TEA)["messages"][-1]

    @before_model
    def remember(state, runtime):
        if results(state):
            kept = state["messages"][dropped:]
            return {"messages": [RemoveMessage(id=REMOVE_ALL_MESSAGES), remembered, *kept]}
        return None

    first, *_, last = run(agent_with(remember), [AIMessage("Hello."), HumanMessage(BEES)])["messages"]
    assert (pages({"messages": [first]}), pages({"messages": [last]})) == ([PAGES[TEA]], [PAGES[BEES]])
    assert answer_from(first).citations[0].number != answer_from(last).citations[0].number


@pytest.mark.parametrize(
    "numbering",
    [{"format": 3, "sources": []}, {"sources": [{"number": 5, "url": "https://a.example"}]}],
    ids=["a later format", "a gap"],
)
def test_a_numbering_that_cannot_be_opened_is_refused_even_without_a_search(emulator, numbering):
    with pytest.raises(ValueError, match="Bibliography"):
        agent_with().invoke({"messages": "Hello", "shannon_bibliography": numbering})


def test_a_given_numbering_is_stored_without_its_passages(emulator):
    numbering = {"format": 2, "sources": [{"number": 1, "key": "k", "text": "A secret."}]}
    assert "secret" not in str(agent_with().invoke({"messages": "Hello", "shannon_bibliography": numbering}))


def test_a_number_from_bare_history_never_names_a_new_page(run):
    state = run(agent_with(writer=Writer(ending="And old [1].")), [AIMessage("Old [1]."), HumanMessage(BEES)])
    assert pages(state) == [PAGES[BEES]]
    assert answer_from(state["messages"][-1]).unresolved_numbers == [1]


def test_one_agent_serves_many_users_with_nothing_shared(emulator):
    agent = agent_with(checkpointer=InMemorySaver(), max_searches_per_run=1)
    asked = [BRIDGE, BEES, TEA] * 4
    with ThreadPoolExecutor(6) as pool:
        states = list(pool.map(lambda n: agent.invoke({"messages": asked[n]}, {"thread_id": n}), range(12)))
    assert [pages(state) for state in states] == [[PAGES[each]] for each in asked]
    assert {state["messages"][-1].text for state in states} == {"It is so [1]. "}


def test_a_long_thread_lists_a_bounded_number_of_sources_on_each_answer(emulator):
    agent = agent_with(writer=Writer(ending="And old [1]."), checkpointer=InMemorySaver())
    for turn in range(6):
        emulator.script(
            Reply("So [1].", sources=[{"url": f"https://a.example/{turn}/{n}"} for n in range(4)])
        )
        state = agent.invoke({"messages": BRIDGE}, THREAD)
    assert [each.number for each in answer_from(state["messages"][-1]).sources] == [1, *range(15, 25)]
    assert len(state["shannon_bibliography"]["sources"]) == 24


def test_the_limit_is_exact_under_parallel_calls_and_starts_anew_each_run(run, emulator):
    agent = agent_with(max_searches_per_run=2, checkpointer=InMemorySaver())
    state = run(agent, "\n".join([BRIDGE, BEES, TEA] * 2) + f"\n\n{TEA}", THREAD)
    refused = [each for each in results(state) if each.artifact["limit_reached"]]
    assert (len(emulator.requests), len(refused)) == (2, 5)
    assert all("max_searches_per_run" in each.text for each in refused)
    assert pages(run(agent, BEES, THREAD)) == [PAGES[BEES]]


def test_the_limit_starts_anew_although_an_earlier_middleware_jumps_to_the_model(run, emulator):
    @before_agent(can_jump_to=["model"])
    def hurry(state, runtime):
        return {"jump_to": "model"}

    agent = agent_with(hurry, max_searches_per_run=1, checkpointer=InMemorySaver())
    assert pages(run(agent, f"{BRIDGE}\n\n{TEA}", THREAD)) == [PAGES[BRIDGE]]
    assert pages(run(agent, f"{BEES}\n\n{TEA}", THREAD)) == [PAGES[BEES]]


def test_the_limit_starts_anew_after_a_jump_although_a_tool_ended_the_last_run(run, emulator):
    @before_agent(can_jump_to=["model"])
    def hurry(state, runtime):
        return {"jump_to": "model"}

    @tool(return_direct=True)
    def report(text: str) -> str:
        """End the run."""
        return text

    replies = [
        reply for each in (BRIDGE, BEES) for reply in (calling(query=each), calling("report", text=each))
    ]
    middleware = [hurry, ShannonMiddleware(max_searches_per_run=1)]
    agent = create_agent(
        Scripted(replies=replies), [report], middleware=middleware, checkpointer=InMemorySaver()
    )
    for question in BRIDGE, BEES:
        run(agent, question, THREAD)
    assert emulator.searches == 2


@pytest.mark.parametrize("note", [AIMessage, HumanMessage])
def test_a_note_that_other_middleware_adds_at_each_step_leaves_the_count(run, emulator, note):
    @before_model
    def remind(state, runtime):
        return {"messages": [note("Be brief.")]}

    writer = Scripted(replies=[calling(query=BRIDGE), calling(query=BEES), AIMessage("Done.")])
    run(agent_with(remind, writer=writer, max_searches_per_run=1), BRIDGE)
    assert emulator.searches == 1


def test_a_reply_that_a_person_sends_back_leaves_the_count(run, emulator):
    @after_model(can_jump_to=["model"])
    def review(state, runtime):
        if not state["messages"][-1].tool_calls:
            return {"messages": [HumanMessage(interrupt("Good?"))], "jump_to": "model"}
        return None

    agent = agent_with(review, max_searches_per_run=1, checkpointer=InMemorySaver())
    for given in BRIDGE, Command(resume=BEES), Command(resume=TEA):
        state = run(agent, given, THREAD)
    assert [each.artifact["limit_reached"] for each in results(state)] == [False, True, True]


def test_a_jump_back_to_the_model_within_a_run_leaves_the_count(run, emulator):
    @after_model(can_jump_to=["model"])
    def insist(state, runtime):
        if state["messages"][-1].text == "It is so [1]. ":
            return {"messages": [HumanMessage(BEES)], "jump_to": "model"}
        return None

    state = run(agent_with(insist, max_searches_per_run=1), BRIDGE)
    assert [each.artifact["limit_reached"] for each in results(state)] == [False, True]


def test_a_replay_begins_at_the_count_of_its_checkpoint(emulator):
    agent = agent_with(max_searches_per_run=1, checkpointer=InMemorySaver())
    agent.invoke({"messages": BRIDGE}, THREAD)
    *_, first_step = (each for each in agent.get_state_history(THREAD) if each.next == ("model",))
    assert pages(agent.invoke(None, first_step.config)) == [PAGES[BRIDGE]]


def test_cache_hits_are_free_and_are_served_past_the_limit(run, emulator):
    agent = agent_with(max_searches_per_run=2, cache_ttl=60)
    state = run(agent, f"{BRIDGE}\n{BRIDGE}\n{BEES}\n\n{BRIDGE}\n{TEA}")
    assert pages(state) == [PAGES[each] for each in (BRIDGE, BRIDGE, BEES, BRIDGE)]
    assert len(emulator.requests) == 2


def test_a_failed_search_raises_unless_it_is_handled_and_then_counts(run, emulator):
    emulator.script(status(500), status(500))
    with pytest.raises(openai.InternalServerError):
        run(agent_with(), BRIDGE)
    state = run(agent_with(handle_tool_error=True, max_searches_per_run=2), f"{BRIDGE}\n\n{BEES}\n\n{TEA}")
    assert (results(state)[0].status, pages(state)) == ("error", [PAGES[BEES]])


@pytest.mark.parametrize(
    "reply", [status(500), Reply("I cannot help.", sources=SOURCES, finish_reason="refusal")]
)
def test_an_answer_after_a_failed_or_refused_search_says_that_it_has_no_sources(run, emulator, reply):
    agent = agent_with(writer=Writer(ending="So."), handle_tool_error=True, checkpointer=InMemorySaver())
    run(agent, BEES, THREAD)
    emulator.script(reply)
    statuses = [
        answer_from(run(agent, each, THREAD)["messages"][-1]).search_status for each in (TEA, "Thanks.")
    ]
    assert statuses == ["no_sources", "found"]


def test_the_stored_bibliography_does_not_resolve_a_number_from_bare_history(run):
    state = run(agent_with(), [HumanMessage("Hi."), AIMessage("Old [2]."), HumanMessage(BEES)])
    answer = Bibliography(**state["shannon_bibliography"]).resolve("Old [2]. New [3].")
    assert ([each.number for each in answer.citations], answer.unresolved_numbers) == ([3], [2])


def test_a_verifier_gives_the_final_citations_verdicts(run):
    writer = Writer(ending="The 25 de Abril Bridge in Lisbon opened on 6 August 1966 [1].")
    state = run(agent_with(writer=writer, verifier=Verifier(reader=PageReader(allow_private=True))), BRIDGE)
    note = annotations(state["messages"][-1])[-1]
    assert (note["extras"]["verdict"], "1966" in note["cited_text"]) == ("supported", True)


def test_an_edit_of_the_final_message_is_followed(run):
    state = run(agent_with(), f"{BRIDGE}\n{BEES}")
    final = state["messages"][-1]
    final.content = final.text.partition(". ")[2]
    assert pages(state) == [PAGES[BEES]]


def test_a_result_that_other_middleware_redacted_is_renumbered_and_stays_redacted(emulator):
    @wrap_tool_call
    def redact(request, handler):
        result = handler(request)
        return result.model_copy(update={"content": result.text.replace("Honey", "XXX")})

    state = agent_with(redact).invoke({"messages": f"{BRIDGE}\n{BEES}"})
    assert "XXX bees" in results(state)[1].text
    assert pages(state) == [PAGES[BRIDGE], PAGES[BEES]]


def test_structured_output_keeps_its_sources_within_reach(run):
    class Opening(BaseModel):
        fact: str
        ranks: list[int]

    writer = Scripted(replies=[calling(query=BRIDGE), calling("Opening", fact="In 1966 [1].", ranks=[2])])
    state = run(
        create_agent(writer, middleware=[ShannonMiddleware()], response_format=ToolStrategy(Opening)), BRIDGE
    )
    call, result = map(answer_from, state["messages"][-2:])
    assert [(each.number, each.claim) for each in result.citations] == [(1, "In 1966.")]
    assert call.sources[0].url == result.sources[0].url == state["shannon_bibliography"]["sources"][0]["url"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_search_beside_the_structured_output_is_not_made_and_the_answer_comes_last(run, emulator, order):
    class Opening(BaseModel):
        fact: str

    calls = [*calling("Opening", fact="In 1966 [1].").tool_calls, *calling(query=BEES).tool_calls]
    writer = Scripted(replies=[calling(query=BRIDGE), AIMessage("", tool_calls=calls[::order])])
    agent = create_agent(writer, middleware=[ShannonMiddleware()], response_format=ToolStrategy(Opening))
    state = run(agent, BRIDGE)
    assert answer_from(state["messages"][-1]).text == '{"fact": "In 1966 [1]."}'
    assert {each.tool_call_id for each in results(state)} >= {call["id"] for call in calls}
    assert emulator.searches == 1


def test_the_reports_of_parallel_subagents_come_into_the_numbering(emulator):
    @tool
    def delegate(task: str, runtime: ToolRuntime) -> Command:
        """Ask a subagent."""
        state = agent_with().invoke({**runtime.state, "messages": task})
        report = ToolMessage(
            f"Sources:\n{state['messages'][-1].text[9:12]} says so.", tool_call_id=runtime.tool_call_id
        )
        return Command(update={**state, "messages": [report]})

    both = AIMessage("", tool_calls=[calling("delegate", task=each).tool_calls[0] for each in (BRIDGE, BEES)])
    state = create_agent(
        Scripted(replies=[both, AIMessage("Done.")]), [delegate], middleware=[ShannonMiddleware()]
    ).invoke({"messages": "Go."})
    urls = {each["number"]: each["url"] for each in state["shannon_bibliography"]["sources"]}
    shown = [int(each.text.partition("[")[2].partition("]")[0]) for each in results(state)]
    assert [urls[number].rpartition("/")[2] for number in shown] == [PAGES[BRIDGE], PAGES[BEES]]


def test_the_searchs_tokens_are_counted_once(run):
    with get_usage_metadata_callback() as usage:
        state = run(agent_with(), f"{BRIDGE}\n{BEES}")
    billed = sum(each.artifact["usage"]["total_tokens"] for each in results(state))
    assert usage.usage_metadata["shannon-3"]["total_tokens"] == billed


@pytest.mark.parametrize(
    "writer",
    [
        lambda: ChatShannon(web_search=True),
        lambda: ChatShannon().bind(web_search=True),
        lambda: ChatOpenAI(api_key="key", base_url=ChatShannon().base_url, extra_body={"web_search": True}),
    ],
)
def test_a_searching_writer_is_refused_before_it_searches(run, emulator, writer):
    with pytest.raises(ValueError, match="web_search=True"):
        run(agent_with(writer=writer()), BRIDGE)
    assert emulator.requests == []


def test_a_searching_fallback_is_refused_too(emulator):
    middleware = [ShannonMiddleware(), ModelFallbackMiddleware(ChatShannon(web_search=True))]
    with pytest.raises(ValueError, match="web_search=True"):
        create_agent(Scripted(replies=[]), middleware=middleware).invoke({"messages": BRIDGE})


def test_a_second_numbering_is_refused(run):
    with pytest.raises(ValueError, match="adds search_web itself"):
        run(create_agent(Writer(), [ShannonSearchTool()], middleware=[ShannonMiddleware()]), BRIDGE)
    with pytest.raises(ValueError, match="Pass no `bibliography`"):
        run(agent_with(), BRIDGE, {"configurable": {"bibliography": Bibliography()}})


@pytest.mark.parametrize(
    "options", [{"max_searches_per_run": -1}, {"verifier": True}, {"cache_tll": 5}, {"name": "other"}]
)
def test_a_wrong_option_is_named(emulator, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        ShannonMiddleware(**options)
