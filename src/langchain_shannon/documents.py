"""Any retriever's Documents as sources."""

from collections.abc import Iterable

from langchain_core.documents import Document

from shannon_search import Source
from shannon_search.integration import Passage, make_passage


def sources_from(documents: Iterable[Document]) -> list[Source]:
    """Return a source for each Document, numbered by its position from 1.

    A source has its Document's text, and the title or file name, the page and the web address that are in
    the metadata. A Document of `ShannonRetriever` gives a `text` only if it holds the page's own words.

    A PDF loader's `title` is ignored, and its `page` counts from 0. The `key` is made from the metadata and
    the text, never from a store's id.

    Example:
        ```python
        from langchain_core.documents import Document

        from langchain_shannon import sources_from
        from shannon_search import Answer

        documents = [Document("We brew at 75 °C.", metadata={"source": "/srv/handbook.pdf", "page": 3})]
        print(Answer.from_text("It is brewed at 75 °C [1].", sources_from(documents)).to_markdown())
        ```
    """
    return [passage.source for passage in passages_from(documents)]


def passages_from(documents: Iterable[Document]) -> list[Passage]:
    """Like `sources_from`, with the content that a writer is shown."""
    passages = []
    for number, document in enumerate(documents, 1):
        if not isinstance(document, Document):
            raise TypeError(
                f"Expected a list of Documents, but item {number} is a {type(document).__name__}."
            )
        passages.append(make_passage(number, document.page_content, document.metadata))
    return passages
