import pytest
from llama_index.core import Document, MockEmbedding, VectorStoreIndex
from llama_index.core.postprocessor import SimilarityPostprocessor
from llama_index.core.query_engine import CitationQueryEngine, RetrieverQueryEngine
from llama_index.core.retrievers import QueryFusionRetriever
from llama_index.core.schema import MetadataMode

import langchain_shannon
from llama_index.llms.shannon import Shannon
from llama_index.retrievers.shannon import ShannonRetriever
from shannon_search.evidence import PageReader
from shannon_search.testing import Reply
from tests.replies import CITED, QUESTION


@pytest.mark.parametrize("content", ["claims", "passages", "page"])
async def test_sync_and_async_nodes_equal_langchains_documents(emulator, api, content):
    options = {"api": api, "content": content, "reader": PageReader(allow_private=True)}
    nodes = ShannonRetriever(**options).retrieve(QUESTION)
    documents = langchain_shannon.ShannonRetriever(**options).invoke(QUESTION)
    assert nodes == await ShannonRetriever(**options).aretrieve(QUESTION)
    assert [(n.node_id, n.text, n.metadata) for n in nodes] == [
        (d.id, d.page_content, d.metadata) for d in documents
    ]
    assert [node.score for node in nodes] == pytest.approx([1, 0.8, 0.6, 0.4, 0.2])
    assert (nodes[0].metadata["content_kind"], emulator.searches) == (content, 3)


def test_top_k_and_cited_only(emulator):
    assert len(ShannonRetriever(similarity_top_k=3).retrieve(QUESTION)) == 3
    assert len(ShannonRetriever(cited_only=True).retrieve(QUESTION)) == 2
    with pytest.raises(ValueError, match="similarity_top_k"):
        ShannonRetriever(similarity_top_k=0)


@pytest.mark.parametrize("mode", [MetadataMode.LLM, MetadataMode.EMBED])
def test_only_a_title_and_url_of_sane_length_reach_a_prompt(emulator, mode):
    emulator.script(
        CITED, Reply("Old [1].", sources=[{"title": "Long", "url": "https://site.example/" + "x" * 5000}])
    )
    shown = [ShannonRetriever().retrieve(QUESTION)[0].node.get_metadata_str(mode) for _ in range(2)]
    assert shown == ["url: https://site.example/1\ntitle: Page 1", "title: Long"]


def test_inside_the_frameworks_engines_it_costs_one_search(emulator):
    keep_best = [SimilarityPostprocessor(similarity_cutoff=0.5)]
    plain = RetrieverQueryEngine.from_args(ShannonRetriever(), llm=Shannon(), node_postprocessors=keep_best)
    assert (len(plain.query(QUESTION).source_nodes), emulator.searches) == (3, 1)
    citing = CitationQueryEngine(ShannonRetriever(), llm=Shannon()).query(QUESTION)
    assert citing.source_nodes[0].text.startswith(
        "Source 1:\nThe 25 de Abril Bridge in Lisbon opened on 6 August 1966."
    )
    assert emulator.searches == 2


def test_private_documents_stay_out_of_the_search(emulator):
    notes = [Document(text=f"Secret plan {n} for the bridge.") for n in range(3)]
    private = VectorStoreIndex.from_documents(notes, embed_model=MockEmbedding(embed_dim=4))
    retrievers = [private.as_retriever(similarity_top_k=3), ShannonRetriever()]
    fused = QueryFusionRetriever(retrievers, llm=Shannon(), num_queries=1, similarity_top_k=8)
    response = RetrieverQueryEngine.from_args(fused, llm=Shannon(), response_mode="refine").query(QUESTION)

    [search] = [request.body for request in emulator.requests if request.body.get("web_search")]
    assert search["messages"] == [{"role": "user", "content": QUESTION}]
    assert len(response.source_nodes) == len(emulator.requests) - 1 == 8
    assert "Secret plan" in str([request.body for request in emulator.requests])
