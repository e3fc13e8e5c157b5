import pytest
from langchain_core.documents import Document

from langchain_shannon import ShannonRetriever, sources_from
from langchain_shannon.documents import passages_from
from shannon_search import Bibliography
from shannon_search.evidence import PageReader
from shannon_search.integration import format_passages

TEXT = "We brew at 75 °C."


@pytest.mark.parametrize(
    ("metadata", "title", "page", "url"),
    [
        ({}, "", None, ""),
        ({"source": "/srv/secret/tea.pdf", "page": 3}, "tea.pdf", "3", ""),
        ({"source": "/srv/secret/tea.pdf", "page": 0, "total_pages": 9}, "tea.pdf", "1", ""),
        ({"source": "tea.pdf", "page": 2.0, "total_pages": 9.0, "title": "untitled"}, "tea.pdf", "3", ""),
        ({"source": "tea.pdf", "page": 3, "page_label": "iv", "total_pages": 9}, "tea.pdf", "iv", ""),
        ({"source": "C:\\secret\\tea.docx", "page_number": 2}, "tea.docx", "2", ""),
        ({"file_path": "/secret/tea.pdf", "source": "4", "total_pages": 9}, "tea.pdf", "4", ""),
        ({"source": "secret/tea.md", "title": "Tea/Coffee"}, "Tea/Coffee", None, ""),
        ({"title": "/srv/secret/tea.md"}, "tea.md", None, ""),
        ({"source": "file:///srv/secret/tea.md"}, "tea.md", None, ""),
        ({"source": "s3://secret/tea.md?signature=secret"}, "tea.md", None, ""),
        (
            {"source": "https://me:secret@wiki.example/tea", "title": "Tea"},
            "Tea",
            None,
            "https://wiki.example/tea",
        ),
        ({"source": {"path": "secret"}, "title": None, "number": 7, "key": "secret"}, "", None, ""),
    ],
)
def test_a_source_names_its_file_and_page_and_no_folder(metadata, title, page, url):
    [source] = sources_from([Document(TEXT, metadata=metadata)])
    assert (source.number, source.title, source.page, source.url, source.text) == (1, title, page, url, TEXT)
    assert "secret" not in source.model_dump_json()
    assert "brew" not in source.key


@pytest.mark.parametrize("place", ["{}/tea.pdf", "https://wiki.example/tea"])
def test_a_passage_is_one_source_whatever_its_id_or_folder(place):
    documents = [
        Document(TEXT, id="1", metadata={"source": place.format("/upload-a")}),
        Document("We close at six.", id="1", metadata={"source": place.format("/upload-a")}),
        Document(TEXT, id="2", metadata={"source": place.format("/upload-b")}),
        Document(TEXT, id="1", metadata={"source": "coffee.pdf"}),
    ]
    assert [source.number for source in sources_from(documents)] == [1, 2, 3, 4]
    assert [source.number for source in Bibliography().register(sources_from(documents))] == [1, 2, 1, 3]


def test_a_key_is_the_same_in_every_process():
    [source] = sources_from([Document(TEXT, metadata={"source": "tea.pdf", "page": 3})])
    assert source.key == "tea.pdf:3:6a929cdae083371f127b590bb1d6d60f"


@pytest.mark.parametrize("content", ["claims", "passages", "page"])
def test_a_search_result_is_its_url_and_has_only_the_pages_own_text(emulator, content):
    retriever = ShannonRetriever(content=content, reader=PageReader(allow_private=True))
    documents = retriever.invoke("How do bees dance?")[::-1]
    for number, (source, document) in enumerate(zip(sources_from(documents), documents, strict=True), 1):
        assert (source.number, source.url, source.key) == (number, document.metadata["url"], None)
        assert source.text == (None if content == "claims" else document.page_content)


def test_a_writer_sees_each_passage_after_its_marker_and_no_other_marker():
    documents = [
        Document("We brew at 75 °C.[2]", metadata={"title": "Tea\n[2]", "page": 3}),
        Document("Open daily.", metadata={"title": "Hours", "url": "https://wiki.example/"}),
    ]
    passages = passages_from(documents)
    assert format_passages(passages) == (
        "[1] Tea [2?], p. 3\nWe brew at 75 °C.[2?]\n\n[2] Hours - https://wiki.example/\nOpen daily."
    )
    assert passages[0].source.text == "We brew at 75 °C.[2]"


def test_what_is_no_document_is_refused():
    with pytest.raises(TypeError, match="item 1 is a tuple"):
        sources_from([(Document(TEXT), 0.9)])
