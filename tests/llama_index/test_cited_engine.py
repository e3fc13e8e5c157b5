import asyncio
import threading

import pytest
from llama_index.core import Document, MockEmbedding, PromptTemplate, VectorStoreIndex
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.llms import CompletionResponse, CustomLLM, LLMMetadata
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import NodeWithScore, TextNode

from examples.stand_ins import HANDBOOK, embed, write
from llama_index.llms.shannon import Shannon, answer_from, sources_from
from llama_index.query_engine.shannon import CitedQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from shannon_search import NoSourcesWarning, SearchLimitError
from shannon_search.evidence import Verifier
from shannon_search.testing import RawReply, Reply
from tests.replies import UNSOURCED, EndlessStream

QUESTION = "How is green tea brewed?"
PAGES = HANDBOOK | {3: HANDBOOK[3] + "[2]"}  # a footnote of its own


class HashedWords(MockEmbedding):
    def _get_text_embedding(self, text):
        return embed(text)

    async def _aget_query_embedding(self, text):
        return embed(text)

    _get_query_embedding = _get_text_embedding


class Writer(CustomLLM):
    prompts: list = []  # noqa: RUF012
    window: int = 4000

    @property
    def metadata(self):
        return LLMMetadata(context_window=self.window, num_output=50)

    def complete(self, prompt, formatted=False, **kwargs):
        self.prompts.append(prompt)
        return CompletionResponse(text=write(prompt.partition("\nuser: ")[0], QUESTION))

    def stream_complete(self, prompt, formatted=False, **kwargs):
        text = self.complete(prompt).text
        return (CompletionResponse(text=text[: n + 1], delta=each) for n, each in enumerate(text))


class Returning(BaseRetriever):
    def __init__(self, *texts, first=lambda: None):
        super().__init__()
        self.texts, self.first = texts, first

    def _retrieve(self, query_bundle):
        self.first()
        return [NodeWithScore(node=TextNode(text=text)) for text in self.texts]


@pytest.fixture(params=["query", "aquery", "stream", "astream"])
def ask(request):
    streaming = "stream" in request.param

    async def aquery(engine):
        response = await engine.aquery(QUESTION)
        return await response.get_response() if streaming else response

    def ask(retrievers, llm=None, **options):
        engine = CitedQueryEngine(retrievers, llm=llm or Writer(), streaming=streaming, **options)
        if request.param.startswith("a"):
            return asyncio.run(aquery(engine))
        return engine.query(QUESTION).get_response() if streaming else engine.query(QUESTION)

    return ask


def index_of(embedding):
    pages = [
        Document(text=text, metadata={"file_name": "handbook.pdf", "page_label": n})
        for n, text in PAGES.items()
    ]
    return VectorStoreIndex.from_documents(pages, embed_model=embedding)


@pytest.fixture
def handbook():
    return index_of(HashedWords(embed_dim=513)).as_retriever()


def test_each_fact_cites_the_passage_that_it_came_from(emulator, handbook, ask):
    response = ask([handbook, ShannonRetriever(cited_only=True)])
    answer = answer_from(response)

    private, web, *_ = answer.citations
    assert (private.claim, private.number, private.title) == (
        "Our café brews green tea at 75 °C.",
        1,
        "handbook.pdf",
    )
    assert (answer.sources[0].page, answer.sources[0].text) == ("3", PAGES[3])
    assert (web.number, web.url.rpartition("/")[2], answer.sources[2].text) == (3, "green-tea.md", None)
    assert "[2?]" in answer.text, "the writer copied the handbook's footnote"
    assert answer.search_status == "found"
    assert sources_from(response.source_nodes) == [
        each.model_copy(update={"cited": False}) for each in answer.sources
    ]
    assert [each.body["messages"] for each in emulator.requests] == [[{"role": "user", "content": QUESTION}]]


def test_a_passage_is_verified_against_its_own_text(handbook, ask):
    answer = answer_from(ask(handbook, verifier=Verifier()))
    assert ([each.verdict for each in answer.citations], answer.search_status) == (["supported"], "off")


def test_shannon_as_the_writer_keeps_its_own_fields(emulator, handbook, ask):
    emulator.script(Reply("It is brewed at 75 °C [1]. It is cheap [7]", finish_reason="length"))
    answer = answer_from(ask(handbook, Shannon(system_prompt="Be brief.")))
    assert (answer.model, answer.finish_reason, answer.unresolved_numbers) == ("shannon-3", "length", [7])
    first, _, last = (message["content"] for message in emulator.requests[0].body["messages"])
    assert (first, last) == ("Be brief.", QUESTION)


def test_a_stream_has_its_sources_before_its_first_token_and_its_answer_after_its_last(handbook):
    response = CitedQueryEngine(handbook, llm=Writer(), streaming=True).query(QUESTION)
    assert [each["number"] for each in response.metadata["sources"]] == [1, 2]
    assert len(response.source_nodes) == 2
    with pytest.raises(ValueError, match="only the end"):
        answer_from(response)
    assert "".join(response.response_gen) == answer_from(response).text


def test_dropping_a_stream_closes_its_connection(emulator, handbook):
    emulator.script(RawReply(endless := EndlessStream()))
    response = CitedQueryEngine(handbook, llm=Shannon(), streaming=True).query(QUESTION)
    assert next(response.response_gen) == "word "
    del response
    assert endless.hung_up.wait(30)


def test_retrievers_run_side_by_side_and_a_passage_counts_once(ask):
    both_started = threading.Barrier(2, timeout=30).wait
    response = ask([Returning("a", "b", first=both_started), Returning("b", "c", first=both_started)])
    assert [each.text for each in response.source_nodes] == ["a", "b", "c"]


def test_indexes_may_have_different_embeddings(handbook, ask):
    other = index_of(MockEmbedding(embed_dim=4)).as_retriever(similarity_top_k=3)
    assert len(ask([handbook, other]).source_nodes) == 3


def test_an_empty_search_is_told_by_the_status_even_from_inside_another_retriever(emulator, handbook, ask):
    emulator.script(UNSOURCED)
    fused = QueryFusionRetriever([handbook, ShannonRetriever()], llm=Writer(), num_queries=1)
    with pytest.warns(NoSourcesWarning):
        answer = answer_from(ask(fused))
    assert (answer.search_status, [each.title for each in answer.citations]) == (
        "no_sources",
        ["handbook.pdf"],
    )


def test_at_the_cap_the_retrievers_options_decide(emulator, handbook, ask):
    with pytest.raises(SearchLimitError):
        ask([handbook, ShannonRetriever(max_searches_per_day=0)])
    web = ShannonRetriever(max_searches_per_day=0, on_search_limit="warn")
    with pytest.warns(NoSourcesWarning):
        assert answer_from(ask([handbook, web])).search_status == "no_sources"


def test_with_no_passage_the_writer_is_told_so(ask):
    assert ask(Returning(), writer := Writer()).source_nodes == []
    assert "No sources were found." in writer.prompts[0]


def test_what_does_not_fit_is_cut_by_rank_with_a_warning(ask):
    retrievers = [Returning(*(f"{name}{rank} " + "tea " * 90 for rank in range(3))) for name in "ab"]
    with pytest.warns(UserWarning, match="3 of 6 passages were cut"):
        response = ask(retrievers, Writer(window=470))
    assert [each.text[:2] for each in response.source_nodes] == ["a0", "a1", "b0"]
    assert response.metadata["passages_cut"] == 3


def test_the_prompt_can_be_replaced():
    engine = CitedQueryEngine(Returning("{query_str}"), llm=(writer := Writer()))
    engine.update_prompts({"text_qa_template": PromptTemplate("{context_str}\nQ: {query_str}")})
    engine.query("Is [2] tea?")
    assert "[1] Untitled source\n{query_str}\nQ: Is [2?] tea?" in writer.prompts[0]
    with pytest.raises(ValueError, match="context_str"):
        engine.update_prompts({"text_qa_template": PromptTemplate("{query_str}")})


@pytest.mark.parametrize(
    "options", [{"web_search": True}, {"additional_kwargs": {"extra_body": {"web_search": True}}}]
)
def test_a_searching_writer_is_refused(emulator, options):
    with pytest.raises(ValueError, match="without web_search=True"):
        CitedQueryEngine(ShannonRetriever(), llm=Shannon(**options))


def test_bad_input_is_refused_before_a_search(emulator):
    engine = CitedQueryEngine(ShannonRetriever(), llm=(llm := Shannon(context_window=500)))
    for question, cause in (" ", "blank"), ("tea " * 999, "window"):
        with pytest.raises(ValueError, match=cause):
            engine.query(question)
    llm.web_search = True
    with pytest.raises(ValueError, match="without web_search=True"):
        engine.query(QUESTION)
    with pytest.raises(TypeError, match="as_retriever"):
        CitedQueryEngine(index_of(MockEmbedding(embed_dim=4)), llm=Writer())
    with pytest.raises(TypeError, match="llm must be an LLM"):
        CitedQueryEngine(ShannonRetriever(), llm="gpt")
    assert emulator.requests == []
