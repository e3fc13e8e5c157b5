import asyncio
import gc
import operator
import threading
from functools import reduce

import pytest
from langchain_core.callbacks import get_usage_metadata_callback
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import ConfigurableField, RunnableLambda
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_openai import ChatOpenAI

from examples.stand_ins import HANDBOOK, embed, write
from langchain_shannon import ChatShannon, ShannonRetriever, answer_from, create_cited_chain
from shannon_search import NoSourcesWarning, SearchLimitError
from shannon_search.evidence import Verifier
from shannon_search.testing import RawReply, Reply
from tests.replies import UNSOURCED, EndlessStream, collected

QUESTION = "How is green tea brewed?"
PAGES = HANDBOOK | {3: HANDBOOK[3] + "[2]"}  # a footnote of its own
WAYS = {
    "invoke": lambda chain, given=QUESTION: chain.invoke(given),
    "ainvoke": lambda chain, given=QUESTION: asyncio.run(chain.ainvoke(given)),
    "stream": lambda chain, given=QUESTION: reduce(operator.add, chain.stream(given)),
    "astream": lambda chain, given=QUESTION: reduce(
        operator.add, asyncio.run(collected(chain.astream(given)))
    ),
}


class HashedWords(Embeddings):
    def embed_query(self, text):
        return embed(text)

    def embed_documents(self, texts):
        return list(map(embed, texts))


class Writer(BaseChatModel):
    prompts: list = []  # noqa: RUF012

    @property
    def _llm_type(self):
        return "copying"

    def _write(self, messages):
        self.prompts.append(messages)
        return write(messages[0].text, messages[-1].text)

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        return ChatResult(generations=[ChatGeneration(message=AIMessage(self._write(messages)))])

    def _stream(self, messages, stop=None, run_manager=None, **kwargs):
        for character in self._write(messages):
            yield ChatGenerationChunk(message=AIMessageChunk(character))


@pytest.fixture(params=WAYS.values(), ids=WAYS)
def ask(request):
    return request.param


@pytest.fixture
def handbook():
    pages = [Document(text, metadata={"source": "/srv/handbook.pdf", "page": n}) for n, text in PAGES.items()]
    return InMemoryVectorStore.from_documents(pages, HashedWords()).as_retriever(search_kwargs={"k": 2})


def returning(*texts):
    return RunnableLambda(lambda question: [Document(text) for text in texts])


def test_each_fact_cites_the_passage_that_it_came_from(emulator, handbook, ask):
    answer = answer_from(ask(create_cited_chain(Writer(), [handbook, ShannonRetriever(cited_only=True)])))

    private, web, *_ = answer.citations
    assert (private.claim, private.number, private.title) == (
        "Our café brews green tea at 75 °C.",
        1,
        "handbook.pdf",
    )
    assert (answer.sources[0].page, answer.sources[0].text) == ("3", PAGES[3])
    assert (web.number, web.url.rpartition("/")[2], answer.sources[2].text) == (3, "green-tea.md", None)
    assert "[2?]" in answer.text, "the writer copied the handbook's footnote"
    assert not answer.sources[1].cited
    assert answer.search_status == "found"
    assert [each.body["messages"] for each in emulator.requests] == [[{"role": "user", "content": QUESTION}]]


def test_a_passage_is_verified_against_its_own_text_now_or_later(handbook, ask):
    now = answer_from(ask(create_cited_chain(Writer(), handbook, Verifier())))
    later = Verifier().verify(answer_from(ask(create_cited_chain(Writer(), handbook))))
    assert now == later
    assert [each.verdict for each in now.citations] == ["supported"]
    assert now.search_status == "off"


@pytest.mark.parametrize("options", [{}, {"output_version": "v1"}, {"disable_streaming": True}])
@pytest.mark.parametrize("kind", [ChatShannon, ChatOpenAI])
def test_any_writers_message_keeps_its_own_fields_and_gains_annotations(
    emulator, handbook, ask, kind, options
):
    emulator.script(Reply("It is brewed at 75 °C [1]. It is cheap [7]."))
    model = kind(
        model="shannon-3", base_url=emulator.base_url, api_key=emulator.env["SHANNON_API_KEY"], **options
    )
    message = ask(create_cited_chain(model, handbook))

    [block] = message.content_blocks
    assert [(each["title"], each["extras"]["page"]) for each in block["annotations"]] == [
        ("handbook.pdf", "3")
    ]
    answer = answer_from(message)
    assert (answer.model, answer.finish_reason, answer.unresolved_numbers) == ("shannon-3", "stop", [7])


def test_a_stream_gives_text_as_it_comes_and_closes_with_its_reader(emulator, handbook):
    emulator.script(RawReply(endless := EndlessStream()))
    stream = create_cited_chain(ChatShannon(), handbook).stream(QUESTION)
    assert next(stream).text == "word "
    stream.close()
    assert endless.hung_up.wait(30)


async def test_an_async_stream_closes_with_its_reader(emulator, handbook):
    emulator.script(RawReply(endless := EndlessStream()))
    stream = create_cited_chain(ChatShannon(), handbook).astream(QUESTION)
    assert (await anext(stream)).text == "word "
    await stream.aclose()
    gc.collect()  # LangChain leaves the generators inside a model's stream to the event loop
    assert await asyncio.to_thread(endless.hung_up.wait, 30)


def test_retrievers_run_side_by_side_and_a_passage_counts_once(ask):
    both_started = threading.Barrier(2, timeout=30)
    waiting = RunnableLambda(lambda question: both_started.wait())
    chain = create_cited_chain(Writer(), [waiting | returning("a", "b", " "), waiting | returning("c", "a")])
    assert [(each.number, each.text) for each in answer_from(ask(chain)).sources] == [
        (1, "a"),
        (2, "b"),
        (3, "c"),
    ]


def test_of_a_history_only_the_question_is_searched_and_old_markers_link_nowhere(emulator, handbook):
    writer = Writer()
    history = [
        ("system", "Be brief."),
        ("user", "Our secret [1] is safe."),
        AIMessage([{"type": "text", "text": "Bees dance [1][2]. See `a[1]` and argv[2]."}]),
        ("user", "Is [2] about tea?"),
    ]
    create_cited_chain(writer, [handbook, ShannonRetriever()], prompt="Write French.").invoke(history)

    assert emulator.requests[0].body["messages"] == [{"role": "user", "content": "Is [2] about tea?"}]
    system, *rest = (message.text for message in writer.prompts[0])
    assert system.startswith("Be brief.\n\nWrite French.\n\nAnswer from the sources")
    assert rest == ["Our secret [1?] is safe.", "Bees dance. See `a[1]` and argv[2?].", "Is [2?] about tea?"]


@pytest.mark.parametrize(
    "given", [HumanMessage(QUESTION), {"messages": [{"role": "user", "content": QUESTION}]}]
)
def test_one_message_or_an_agents_input_will_do(handbook, given):
    assert answer_from(create_cited_chain(Writer(), handbook).invoke(given)).citations[0].number == 1


def test_a_template_takes_the_place_of_the_prompt():
    writer, template = Writer(), ChatPromptTemplate([("system", "{context}"), ("user", "Q: {question}")])
    create_cited_chain(writer, returning("{a}"), prompt=template).invoke(["Hi", ("ai", "Hello"), "Tea?"])
    assert [each.text for each in writer.prompts[0]] == ["[1] Untitled source\n{a}", "Hi", "Hello", "Q: Tea?"]


def test_an_empty_search_is_told_by_the_status_even_from_inside_another_retriever(emulator, handbook, ask):
    emulator.script(UNSOURCED)
    wrapped = ShannonRetriever() | RunnableLambda(list)
    with pytest.warns(NoSourcesWarning):
        answer = answer_from(ask(create_cited_chain(Writer(), [handbook, wrapped])))
    assert (answer.search_status, [each.title for each in answer.citations]) == (
        "no_sources",
        ["handbook.pdf"],
    )


def test_at_the_cap_the_retrievers_options_decide(emulator, handbook, ask):
    with pytest.raises(SearchLimitError):
        ask(create_cited_chain(Writer(), [handbook, ShannonRetriever(max_searches_per_day=0)]))
    web = ShannonRetriever(max_searches_per_day=0, on_search_limit="warn")
    with pytest.warns(NoSourcesWarning):
        assert answer_from(ask(create_cited_chain(Writer(), [handbook, web]))).search_status == "no_sources"


def test_with_no_passage_the_writer_is_told_so(ask):
    answer = answer_from(ask(create_cited_chain(writer := Writer(), returning())))
    assert "No sources were found." in writer.prompts[0][0].text
    assert answer.sources == []


def test_what_does_not_fit_is_cut_by_rank_with_a_warning(ask):
    first, second = ([f"{name}{rank} " + "tea " * 70 for rank in range(3)] for name in "ab")
    writer = Writer(profile={"max_input_tokens": 450})
    chain = create_cited_chain(
        writer.with_retry(), [returning(*first, "a3"), returning("huge " * 999, *second)]
    )
    with pytest.warns(UserWarning, match="5 of 8 passages were cut"):
        message = ask(chain)
    assert [each.text[:2] for each in answer_from(message).sources] == ["a0", "a1", "b0"]
    assert message.response_metadata["passages_cut"] == 5
    assert "a2" not in writer.prompts[0][0].text


def test_if_no_passage_fits_the_best_is_shortened():
    writer = Writer(profile={"max_input_tokens": 450})
    with pytest.warns(UserWarning, match="1 of 1 passages were cut"):
        create_cited_chain(writer, returning("1966 " * 999)).invoke(QUESTION)
    assert writer.prompts[0][0].text.endswith("1966 1966")
    assert len(writer.prompts[0][0].text) < 450 * 3


@pytest.mark.parametrize(
    "make",
    [
        lambda: ChatShannon(web_search=True),
        lambda: ChatShannon().bind(web_search=True).with_retry(),
        lambda: Writer().with_fallbacks([ChatShannon(web_search=True)]),
        lambda: ChatOpenAI(api_key="none", extra_body={"web_search": True}),
    ],
)
def test_a_searching_writer_is_refused(emulator, make):
    with pytest.raises(ValueError, match="without web_search=True"):
        create_cited_chain(make(), ShannonRetriever())


def test_search_that_is_turned_on_for_one_call_is_refused_before_any_request(emulator, ask):
    model = ChatShannon().configurable_fields(web_search=ConfigurableField("search"))
    chain = create_cited_chain(model, ShannonRetriever())
    for each in chain.bind(web_search=True), chain.with_config(configurable={"search": True}):
        with pytest.raises(ValueError, match="without web_search=True"):
            ask(each)
    assert emulator.requests == []


def test_a_hidden_searching_writer_is_refused_and_has_searched_only_for_the_question(emulator, handbook, ask):
    hidden = RunnableLambda(lambda messages: ChatShannon(web_search=True).invoke(messages))
    with pytest.raises(ValueError, match="without web_search=True"):
        ask(create_cited_chain(hidden, handbook))
    assert emulator.requests[0].body["messages"][-1] == {"role": "user", "content": QUESTION}


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (" ", "blank"),
        ([("ai", "Hi")], "no user message"),
        ({"input": "Hi"}, "not dict"),
        ("tea " * 999, "window"),
    ],
)
def test_bad_input_is_refused_before_a_search(emulator, given, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        create_cited_chain(Writer(profile={"max_input_tokens": 450}), ShannonRetriever()).invoke(given)
    assert emulator.requests == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"model": "openai:gpt"}, "chat model"),
        ({"retrievers": []}, "empty"),
        ({"retrievers": InMemoryVectorStore(HashedWords())}, "as_retriever"),
        ({"verifier": True}, "Verifier"),
        ({"prompt": ChatPromptTemplate(["{question}"])}, "`context` and `question`"),
        ({"prompt": "Use {context}"}, "prompt template"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        create_cited_chain(**{"model": Writer(), "retrievers": returning(), **arguments})


async def test_observers_get_the_sources_before_the_writers_first_token(emulator, handbook):
    rewriting = Writer() | RunnableLambda(lambda reply: QUESTION) | handbook
    chain = create_cited_chain(ChatShannon(), [rewriting, ShannonRetriever()])
    with get_usage_metadata_callback() as counter:
        events = await collected(chain.astream_events(QUESTION, {"tags": ["mine"]}))

    assert all("mine" in each["tags"] for each in events)
    assert {each["parent_ids"][0] for each in events if each["parent_ids"]} == {events[0]["run_id"]}
    models = [each for each in events if each["event"] == "on_chat_model_start"]
    assert ["shannon:writer" in each["tags"] for each in models] == [False, True]
    [listed] = [each for each in events[: events.index(models[1])] if each["name"] == "shannon_sources"]
    answer = answer_from(events[-1]["data"]["output"])
    assert [each["title"] for each in listed["data"]["sources"]] == [each.title for each in answer.sources]
    assert "75 °C" not in str(listed)
    assert counter.usage_metadata["shannon-3"]["total_tokens"] > answer.usage.total_tokens
