import pytest
from llama_index.core import SimpleDirectoryReader, SummaryIndex
from llama_index.core.query_engine import CitationQueryEngine
from llama_index.core.schema import NodeWithScore

from llama_index.llms.shannon import Shannon, sources_from
from llama_index.retrievers.shannon import ShannonRetriever

TEXT = "We brew at 75 °C."


def test_a_file_that_is_loaded_twice_is_one_source_with_or_without_a_score(tmp_path):
    (tmp_path / "tea.txt").write_text(TEXT, "utf-8")
    [first], [second] = (SimpleDirectoryReader(tmp_path).load_data() for _ in range(2))
    one, two = sources_from([first, NodeWithScore(node=second, score=0.5)])
    assert (one.number, two.number, one.title, one.text) == (1, 2, "tea.txt", TEXT)
    assert one.key == two.key
    assert tmp_path.name not in one.model_dump_json()


def test_the_nodes_of_a_citation_query_engine_keep_its_numbers_and_lose_its_labels(emulator, tmp_path):
    sentences = [f"Tea number {number} is brewed for {number} minutes in our shop." for number in range(9)]
    (tmp_path / "tea.txt").write_text(" ".join(sentences), "utf-8")
    retriever = SummaryIndex.from_documents(SimpleDirectoryReader(tmp_path).load_data()).as_retriever()
    engine = CitationQueryEngine(retriever, llm=Shannon(), citation_chunk_size=30, citation_chunk_overlap=0)

    sources = sources_from(engine.query("How long is tea brewed?").source_nodes)

    assert len({source.key for source in sources}) == len(sources) > 1
    assert " ".join(source.text for source in sources) == " ".join(sentences)
    prompt = "".join(message["content"] for message in emulator.requests[-1].body["messages"])
    assert all(f"Source {source.number}:\n{source.text}" in prompt for source in sources)


def test_the_models_claims_are_no_sources_text(emulator):
    nodes = ShannonRetriever().retrieve("How do bees dance?")
    assert [(each.url, each.key, each.text) for each in sources_from(nodes)] == [
        (node.metadata["url"], None, None) for node in nodes
    ]


def test_what_is_no_node_is_refused():
    with pytest.raises(TypeError, match="item 1 is a str"):
        sources_from([TEXT])
