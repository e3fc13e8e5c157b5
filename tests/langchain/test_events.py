import asyncio
import json
import operator
import re
import threading
from typing import Annotated, TypedDict

import pytest
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    ModelFallbackMiddleware,
    ModelRetryMiddleware,
    SummarizationMiddleware,
    after_model,
    wrap_model_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import BaseCallbackHandler, CallbackManager
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.output_parsers import StrOutputParser
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableLambda, RunnableParallel, RunnablePassthrough
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.types import Command, Send
from pydantic import BaseModel

from langchain_shannon import (
    ChatShannon,
    ShannonRetriever,
    acited_events,
    answer_from,
    cited_events,
    cited_tool,
    create_cited_chain,
    message_from,
)
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import Bibliography, IncompleteReplyError
from shannon_search.evidence import Check, Verifier
from shannon_search.testing import RawReply, Reply
from tests.core.frontends.test_ai_sdk import chunks_of, only
from tests.events import check, kinds, leave_at_the_first_text, of_type, text_of
from tests.replies import CITED, QUESTION, TEXT, EndlessStream, chunk, eventually, sse

BEES = "How do bees dance?"
ASKED = {"messages": QUESTION}
THREAD = {"configurable": {"thread_id": "one"}}
ANSWER = "It is old [1]. It is red [2] as well."
LIVE = "text citation text citation text answer"


class Model(BaseChatModel):
    """Gives its replies in turn, word by word. A text that ends in "!" breaks off with an error."""

    replies: list

    @property
    def _llm_type(self):
        return "scripted"

    def bind_tools(self, tools, **kwargs):
        return self

    def _next_reply(self):
        reply = self.replies.pop(0)
        return AIMessage(reply) if isinstance(reply, str) else reply

    def _generate(self, messages, *args, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=self._next_reply())])

    def _stream(self, messages, *args, **kwargs):
        reply = self._next_reply()
        for word in re.findall(r"\s*\S+", reply.text):
            yield ChatGenerationChunk(message=AIMessageChunk([{"type": "text", "text": word, "index": 0}]))
        if reply.text.endswith("!"):
            raise ConnectionError("It broke off.")
        yield ChatGenerationChunk(
            message=AIMessageChunk([], tool_calls=reply.tool_calls, response_metadata=reply.response_metadata)
        )


def model(*replies, **options):
    return Model(replies=list(replies), **options)


def calling(name="search_web", text="", **args):
    return AIMessage(text, tool_calls=[{"name": name, "args": args, "id": json.dumps(args)}])


SEARCH = calling(query=QUESTION)


def agent(*replies, tools=(), before=(), after=(), writer=None, verifier=None, **options):
    middleware = [*before, ShannonMiddleware(verifier=verifier), *after]
    return create_agent(writer or model(*replies), tools, middleware=middleware, **options)


def _drive_async(*arguments):
    events = acited_events(*arguments)
    with asyncio.Runner() as runner:

        async def wait_for(step):
            return await step

        try:
            while event := runner.run(wait_for(anext(events, None))):
                yield event
        finally:
            runner.run(wait_for(events.aclose()))


@pytest.fixture(params=[cited_events, _drive_async], ids=["sync", "async"])
def stream(request, emulator):
    return request.param


@pytest.fixture
def run(stream):
    def run(*arguments):
        events = list(stream(*arguments))
        check(events)
        return events

    return run


@pytest.mark.parametrize(
    "make",
    [
        lambda: ChatShannon(web_search=True),
        lambda: ChatShannon(output_version="v1").bind(web_search=True),
        lambda: ChatShannon(web_search=True, disable_streaming=True),
        lambda: ChatShannon(web_search=True).with_retry(),
        lambda: ChatShannon(web_search=True) | StrOutputParser(),
        lambda: ChatShannon(web_search=True) | answer_from,
        lambda: ChatPromptTemplate([("user", "{question}")]) | ChatShannon(web_search=True),
        lambda: RunnableLambda(lambda question: {"reply": ChatShannon(web_search=True).invoke(question)}),
    ],
)
def test_a_searching_model_gives_its_citations_at_the_end(emulator, client, run, make):
    emulator.responder = lambda _: CITED
    events = run(make(), QUESTION)
    assert kinds(events) in ("search text source citation answer", "search source text citation answer")
    assert (events[0].query, events[-1].answer) == (QUESTION, client.search(QUESTION))


@pytest.mark.parametrize(
    "make", [ChatShannon, lambda: model("So [1] it is."), lambda: model("So it is.") | StrOutputParser()]
)
def test_a_model_without_search_gives_text(run, make):
    events = run(make(), [("user", QUESTION)])
    assert (kinds(events), len(events) > 3) == ("text answer", True)


def test_a_cached_reply_spends_no_search(emulator, run):
    llm = ChatShannon(web_search=True, cache=InMemoryCache())
    assert run(llm, QUESTION)[-1].answer.citations == run(llm, QUESTION)[-1].answer.citations != []
    assert len(emulator.requests) == 1


def test_a_chain_that_renumbers_shows_only_the_final_numbers(emulator, run):
    emulator.script(CITED)
    bibliography = Bibliography()
    bibliography.register([{"url": "https://earlier.example/"}])
    events = run(ChatShannon(web_search=True) | answer_from | bibliography.add | message_from, QUESTION)
    assert [each.source.number for each in of_type(events, "source")] == [2, 3, 4]
    assert not of_type(events, "step")


def test_a_chain_shows_only_its_last_models_text(run):
    chain = model("A better question.") | StrOutputParser() | model("So it is.")
    assert text_of(run(chain, QUESTION)) == "So it is."


def test_an_agents_citations_come_as_it_writes(run):
    events = run(agent(calling(text="Let me look.", query=QUESTION), ANSWER), ASKED)
    assert kinds(events) == f"text step search source {LIVE}"
    assert (of_type(events, "search")[0].query, events[-1].answer.text) == (QUESTION, ANSWER)


def test_an_agent_with_our_model(run):
    assert run(agent(writer=ChatShannon()), ASKED)[-1].answer.citations


def test_an_earlier_turns_source_comes_before_its_citation(run):
    graph = agent(
        SEARCH, ANSWER, calling(query=BEES), "Bees [6] on it [2] now.", checkpointer=InMemorySaver()
    )
    run(graph, ASKED, THREAD)
    events = run(graph, {"messages": BEES}, THREAD)
    assert kinds(events) == "search source text citation text source citation answer"
    assert [each.source.number for each in of_type(events, "source")] == [6, 7, 2]
    assert [each["sourceId"] for each in only("source-url", chunks_of(events))] == ["6", "7", "2"]


@pytest.mark.parametrize(
    ("theirs", "normalized", "ours"),
    [("end_turn", "stop", "stop"), ("max_tokens", "length", "length"), ("pause_turn", "other", "pause_turn")],
)
def test_another_vendors_finish_reason_is_given_in_our_words(run, theirs, normalized, ours):
    ending = {"finish_reason": theirs, "normalized_finish_reason": normalized}
    events = run(agent(SEARCH, AIMessage(ANSWER, response_metadata=ending)), ASKED)
    assert events[-1].answer.finish_reason == ours


def test_subagents_and_models_in_tools_show_searches_and_sources_but_no_text(run):
    @tool
    def research(query: str):
        """Ask a colleague."""
        model("Hidden thoughts.").invoke(query)
        return agent(SEARCH, "Hidden report [1].").invoke({"messages": query})["messages"][-1].text

    events = run(agent(calling("research", query=QUESTION), ANSWER, tools=[research]), ASKED)
    assert (kinds(events), text_of(events)) == (f"search source {LIVE}", ANSWER)


def test_a_subagents_numbers_are_left_out_if_the_agent_above_it_does_not_share_them(run):
    research = cited_tool(agent(SEARCH, "Hidden report [1]."), name="research", description="Ask it.")
    events = run(create_agent(model(calling("research", query=QUESTION), ANSWER), [research]), ASKED)
    assert kinds(events) == "search text answer"


class Handbook(BaseRetriever):
    def _get_relevant_documents(self, query):
        return [Document(f"Secret {page}.", metadata={"source": "book.pdf", "page": page}) for page in (1, 2)]


def test_private_passages_are_sources_without_their_text(run):
    handbook = cited_tool(Handbook(), name="handbook", description="Search it.")
    events = run(agent(calling("handbook", query=QUESTION), ANSWER, tools=[handbook]), ASKED)
    assert kinds(events) == f"source {LIVE}"
    assert "Secret" not in "".join(each.model_dump_json() for each in events)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda chain: chain,
        lambda chain: chain | StrOutputParser(),
        lambda chain: RunnableLambda(chain.invoke),
    ],
)
def test_a_cited_chains_citations_come_as_it_writes(run, wrap):
    rewriting = model("Hidden bees?") | StrOutputParser() | Handbook()
    events = run(wrap(create_cited_chain(model(ANSWER), [rewriting, ShannonRetriever()])), QUESTION)
    assert (kinds(events), text_of(events)) == (f"search source {LIVE}", ANSWER)
    assert "Secret" not in "".join(each.model_dump_json() for each in events)


def test_a_cited_chain_as_a_tool_is_shown_in_the_agents_numbers(run):
    chain = cited_tool(
        create_cited_chain(model("Hidden [2]."), [Handbook(), ShannonRetriever(k=1)]),
        name="ask",
        description="Ask it.",
    )
    events = run(
        agent(calling(query=BEES), calling("ask", query=QUESTION), "So [3] it is.", tools=[chain]), ASKED
    )
    assert (kinds(events), text_of(events)) == (
        "search source search source text citation text answer",
        "So [3] it is.",
    )
    assert of_type(events, "source")[-1].source.key


def test_a_summarizer_and_judges_stay_out(run):
    class Judge:
        def check(self, claim, text):
            model("Hidden verdict.").invoke(claim)
            return Check("supported", text, 1.0)

    @wrap_model_call
    def grade(request, handler):
        response = handler(request)
        model("Hidden grade.").invoke([*request.messages, *response.result])
        return response

    @wrap_model_call
    async def agrade(request, handler):
        response = await handler(request)
        await model("Hidden grade.").ainvoke([*request.messages, *response.result])
        return response

    type(grade).awrap_model_call = type(agrade).awrap_model_call
    summarizer = model("Hidden summary.", "Hidden summary.")
    graph = agent(
        calling("handbook", query=QUESTION),
        ANSWER,
        tools=[cited_tool(Handbook(), name="handbook", description="Search it.")],
        before=[SummarizationMiddleware(summarizer, trigger=("messages", 3), keep=("messages", 2))],
        after=[grade],
        verifier=Verifier(judge=Judge()),
    )
    events = run(graph, ASKED)
    assert (kinds(events), text_of(events), len(summarizer.replies)) == (f"source {LIVE}", ANSWER, 1)
    assert {each.verdict for each in events[-1].answer.citations} == {"supported"}


def test_a_judge_that_reads_the_conversation_first_is_hidden_by_nostream(emulator):
    @wrap_model_call
    def guard(request, handler):
        model("Hidden verdict.", tags=["nostream"]).invoke(request.messages)
        return handler(request)

    events = list(cited_events(agent(SEARCH, ANSWER, after=[guard]), ASKED))
    assert (kinds(events), check(events).text) == (f"search source {LIVE}", ANSWER)


def test_a_bound_context_reaches_the_agent(run):
    users = []
    note_user = after_model(lambda state, runtime: users.append(runtime.context["user"]))
    run(agent(ANSWER, before=[note_user]).bind(context={"user": "Ann"}), ASKED)
    assert users == ["Ann"]


@pytest.mark.parametrize("side", ["before", "after"])
@pytest.mark.parametrize(
    "make", [lambda: ModelRetryMiddleware(initial_delay=0), lambda: ModelFallbackMiddleware(model(ANSWER))]
)
def test_a_failed_model_call_is_a_step(run, side, make):
    events = run(agent(SEARCH, "It is [3] not!", ANSWER, **{side: [make()]}), ASKED)
    assert kinds(events) == f"search source text citation step {LIVE}"


def test_a_cited_chains_fallback_is_a_step(run):
    chain = create_cited_chain(model("It is [2] not!").with_fallbacks([model(ANSWER)]), Handbook())
    assert kinds(run(chain, QUESTION)) == f"source text citation step {LIVE}"


def test_a_bare_models_fallback_is_a_step(run):
    assert kinds(run(model("It is!").with_fallbacks([model("So.")]), QUESTION)) == "text step text answer"


def test_a_writer_that_does_not_stream(run):
    writer = model(calling(text="Let me look.", query=QUESTION), ANSWER, disable_streaming=True)
    assert kinds(run(agent(writer=writer), ASKED)) == "text step search source text citation answer"


def test_an_edited_reply_comes_again(run):
    @after_model
    def edit(state, runtime):
        last = state["messages"][-1]
        return None if last.tool_calls else {"messages": [AIMessage("New [2].", id=last.id)]}

    events = run(agent(SEARCH, ANSWER, before=[edit]), ASKED)
    assert kinds(events).endswith("citation text step text citation answer")
    assert events[-1].answer.text == "New [2]."


def test_a_writer_tagged_nostream_is_not_shown_before_it_is_redacted(run):
    @after_model
    def redact(state, runtime):
        last = state["messages"][-1]
        text = last.text.replace("ann@site.example", "[REDACTED_EMAIL]")
        return {"messages": [last.model_copy(update={"content": text})]}

    writer = model(SEARCH, "Ask ann@site.example [1].", tags=["nostream"])
    events = run(agent(writer=writer, after=[redact]), ASKED)
    assert "ann@" not in str(events)
    assert text_of(events) == "Ask [REDACTED_EMAIL] [1]."


def test_a_run_that_a_limit_ends(run):
    events = run(agent(SEARCH, before=[ModelCallLimitMiddleware(run_limit=1)]), ASKED)
    assert "limit" in events[-1].answer.text


def test_structured_output_is_its_json(run):
    class Bridge(BaseModel):
        age: str

    graph = agent(SEARCH, calling("Bridge", age="Old [1]."), response_format=ToolStrategy(Bridge))
    assert [each.claim for each in run(graph, ASKED)[-1].answer.citations] == ["Old."]


def test_an_interrupt_ends_in_an_empty_answer_and_the_run_resumes(run):
    approval = HumanInTheLoopMiddleware({"search_web": True})
    first = calling(text="Let me look.", query=QUESTION)
    graph = agent(first, ANSWER, before=[approval], checkpointer=InMemorySaver())
    events = run(graph, ASKED, THREAD)
    assert (kinds(events), events[-1].answer.finish_reason) == ("text step answer", "interrupt")
    events = run(graph, Command(resume={"decisions": [{"type": "approve"}]}), THREAD)
    assert kinds(events) == f"search source {LIVE}"


class Graded(TypedDict):
    question: str
    report: str
    grades: Annotated[list, operator.add]


def test_an_agent_among_other_nodes(run):
    def grade(state):
        return {"grades": [model("Hidden grade.").invoke(state["question"]).text]}

    def write(state):
        return {"report": agent(SEARCH, ANSWER).invoke({"messages": state["question"]})["messages"][-1].text}

    graph = StateGraph(Graded).add_sequence([("route", grade), ("write", write), ("grade", grade)])
    graph.add_node("guard", lambda state: {}).add_edge("route", "guard").add_edge(START, "route")
    events = run(graph.compile(), {"question": QUESTION})
    assert (kinds(events), text_of(events)) == (f"search source {LIVE}", ANSWER)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda graph: graph | (lambda state: state["messages"][-1]) | StrOutputParser(),
        lambda graph: RunnablePassthrough.assign(state=graph) | (lambda each: each["state"]["messages"][-1]),
        lambda graph: graph.with_config(tags=["mine"]),
    ],
)
def test_an_agent_in_a_chain(run, wrap):
    assert kinds(run(wrap(agent(SEARCH, ANSWER)), ASKED)) == f"search source {LIVE}"


def last_text(graph):
    return graph.invoke(ASKED)["messages"][-1].text


def node(write):
    """Return a graph whose one node puts a text into a new message."""
    graph = StateGraph(MessagesState).add_edge(START, "write")
    return graph.add_node("write", lambda state: {"messages": AIMessage(write())}).compile()


@pytest.mark.filterwarnings("ignore::shannon_search.NoSourcesWarning")
@pytest.mark.parametrize("heading", ["", "Report: "])
def test_a_copy_of_an_agents_text_keeps_its_citations_and_its_status(emulator, run, heading):
    answer = run(node(lambda: heading + last_text(agent(SEARCH, ANSWER))), ASKED)[-1].answer
    assert [each.number for each in answer.citations] == [1, 2]

    emulator.script(Reply("From memory.", sources=[]))
    answer = run(node(lambda: heading + last_text(agent(SEARCH, "It is old."))), ASKED)[-1].answer
    assert answer.search_status == "no_sources"


def test_a_number_with_two_meanings_is_unresolved_where_their_texts_are_joined(stream):
    reports = [agent(calling(query=BEES), "Bees dance [1]."), agent(SEARCH, "It is old [1]. It is red [3].")]
    *_, last = stream(node(lambda: " ".join(map(last_text, reports))), ASKED)
    assert ([each.number for each in last.answer.citations], last.answer.unresolved_numbers) == ([3], [1])


def test_the_markers_of_a_later_model_that_was_given_no_sources_are_unresolved(run):
    graph = node(lambda: model("My own list has [1].").invoke(last_text(agent(SEARCH, ANSWER))).text)
    answer = run(graph, ASKED)[-1].answer
    assert (answer.citations, answer.unresolved_numbers) == ([], [1])


def test_where_chains_number_apart_each_link_leads_to_its_own_chains_source(stream):
    draft = create_cited_chain(model("A draft [1] so far."), Handbook()) | StrOutputParser()
    events = list(stream(draft | create_cited_chain(model(ANSWER), ShannonRetriever()), QUESTION))
    linked = [each["data"]["source"].get("url") for each in only("data-citation", chunks_of(events))]
    assert linked == [None, *(each.url for each in events[-1].answer.citations)]


def test_sources_that_arrive_beside_a_writer_do_not_change_its_links(emulator):
    has_begun, has_retrieved = threading.Event(), threading.Event()

    class Pausing(Model):
        def _stream(self, *args, **kwargs):
            has_begun.set()
            assert has_retrieved.wait(30)
            yield from super()._stream(*args, **kwargs)

    def retrieve(question):
        assert has_begun.wait(30)
        return [Document("Other.", metadata={"source": "other.pdf"})]

    def skip_writing(messages):
        has_retrieved.set()
        return AIMessage("")

    both = RunnableParallel(
        book=create_cited_chain(Pausing(replies=[ANSWER]), Handbook()),
        other=create_cited_chain(RunnableLambda(skip_writing), RunnableLambda(retrieve)),
    )
    chunks = chunks_of(cited_events(both | operator.itemgetter("book"), QUESTION))
    assert [each["data"]["source"]["title"] for each in only("data-citation", chunks)] == ["book.pdf"] * 2


def test_a_searching_model_in_a_graph(emulator, run):
    emulator.script(CITED)
    graph = StateGraph(MessagesState).add_edge(START, "chat")
    graph.add_node("chat", lambda state: {"messages": ChatShannon(web_search=True).invoke(state["messages"])})
    events = run(graph.compile(), ASKED)
    assert (kinds(events), text_of(events)) == ("search text source citation answer", TEXT)


@pytest.mark.parametrize("is_sent", [True, False])
def test_the_provisional_numbers_of_parallel_nodes_are_left_out(run, is_sent):
    graph = StateGraph(ShannonMiddleware.state_schema)
    graph.add_node("write", agent("It is old [1]. Bees dance [6] as well."))
    for name, query in {"bridge": QUESTION, "bees": BEES}.items():
        graph.add_node(name, agent(calling(query=query), "Hidden [1].")).add_edge(name, "write")
    graph.add_conditional_edges(
        START, lambda state: [Send(name, state) if is_sent else name for name in ("bridge", "bees")]
    )
    events = run(graph.compile(), ASKED)
    assert kinds(events) == "search text source citation text source citation text answer"
    assert "Hidden" not in text_of(events)


@pytest.mark.parametrize("as_manager", [False, True])
@pytest.mark.parametrize("is_agent", [False, True])
def test_the_users_callbacks_go_on(run, is_agent, as_manager):
    class Tokens(BaseCallbackHandler):
        text = ""

        def on_llm_new_token(self, token, **kwargs):
            self.text += token

    tokens = Tokens()
    config = {"callbacks": CallbackManager([tokens], [tokens]) if as_manager else [tokens]}
    arguments = (agent(writer=ChatShannon()), ASKED) if is_agent else (ChatShannon(), QUESTION)
    assert text_of(run(*arguments, config)) == tokens.text
    assert (config["callbacks"].handlers if as_manager else config["callbacks"]) == [tokens]


def read_a_parsed_stream(question):
    return "".join((create_cited_chain(ChatShannon(), Handbook()) | StrOutputParser()).stream(question))


def retrying_agent(writer):
    return agent(writer=writer, after=[ModelRetryMiddleware(initial_delay=0)]), ASKED


STREAMING_RUNS = [
    lambda url: (ChatShannon(web_search=True).bind(max_tokens=9), QUESTION),
    lambda url: (ChatShannon(web_search=True) | StrOutputParser(), QUESTION),
    lambda url: (create_cited_chain(ChatShannon(), Handbook()), QUESTION),
    lambda url: (RunnableLambda(read_a_parsed_stream), QUESTION),
    lambda url: retrying_agent(ChatShannon()),
    lambda url: retrying_agent(ChatOpenAI(base_url=url, api_key="key")),
]


@pytest.mark.parametrize("make", STREAMING_RUNS)
def test_closing_stops_the_run_and_hangs_up(emulator, stream, make):
    emulator.script(RawReply(endless := EndlessStream()))
    events = stream(*make(emulator.base_url))
    next(each for each in events if each.type == "text")
    events.close()
    assert endless.hung_up.wait(30)
    eventually(lambda: "cited_events" not in [each.name for each in threading.enumerate()])
    assert len(emulator.requests) == 1


@pytest.mark.parametrize("make", STREAMING_RUNS)
async def test_a_reader_that_is_cancelled_again_and_again_hangs_up(emulator, make):
    emulator.script(RawReply(endless := EndlessStream()))
    await leave_at_the_first_text(acited_events(*make(emulator.base_url)))
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


def test_closing_amid_the_text_runs_no_later_node(emulator):
    later, has_written = [], threading.Event()

    class Telling(Model):
        def _stream(self, *args, **kwargs):
            yield from super()._stream(*args, **kwargs)
            has_written.set()

    writer = agent(writer=Telling(replies=[ANSWER]))
    graph = StateGraph(MessagesState).add_sequence(
        [("write", writer), ("publish", lambda _: later.append(1))]
    )
    events = cited_events(graph.add_edge(START, "write").compile(), ASKED)
    assert next(events).type == "text"
    assert has_written.wait(30)
    events.close()
    eventually(lambda: "cited_events" not in [each.name for each in threading.enumerate()])
    assert later == []


def test_closing_at_the_search_event_spends_no_search(emulator):
    events = cited_events(agent(SEARCH, ANSWER), ASKED)
    assert next(events).type == "search"
    events.close()
    assert emulator.requests == []


@pytest.mark.parametrize("is_agent", [False, True])
def test_an_error_comes_after_the_events_before_it(emulator, stream, is_agent):
    emulator.script(RawReply([sse(chunk({"content": "Old"}))]))
    events = stream(agent(writer=ChatShannon()), ASKED) if is_agent else stream(ChatShannon(), QUESTION)
    assert next(events).text == "Old"
    with pytest.raises(IncompleteReplyError):
        next(events)


def test_a_graph_that_is_not_compiled_is_refused():
    with pytest.raises(TypeError, match="compiled graph, not StateGraph"):
        cited_events(StateGraph(MessagesState), ASKED)
