"""What both frameworks' retrievers do: one search, then documents, with the pages' own text on request."""

import asyncio
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from shannon_search.answer import Answer
from shannon_search.client import search_call
from shannon_search.integration.documents import SourceDocument, documents_by_url
from shannon_search.options import CheckedOptions, ConnectionOptions

Content = Literal["claims", "passages", "page"]


class RetrievalOptions(CheckedOptions):
    """Which sources become documents, and what text they hold."""

    k: int | None = Field(default=None, ge=1)
    """The most documents to return; by default, all. It does not change the search."""
    cited_only: bool = False
    """Leave out the sources that the answer does not cite."""
    content: Content = "claims"
    """`"claims"` are the model's statements, not the page's words. The others need the `pages` extra."""
    reader: Any = Field(default=None, exclude=True)
    """For `"passages"` and `"page"`: a `PageReader`, which is the default, or anything with its methods."""

    @field_validator("reader")
    @classmethod
    def _reads_pages(cls, reader: Any) -> Any:
        if reader is not None and not all(
            callable(getattr(reader, name, None)) for name in ("read", "aread")
        ):
            raise ValueError("reader must have the methods `read` and `aread`, as a PageReader has.")
        return reader

    @model_validator(mode="after")
    def _has_a_reader_for_pages(self) -> Self:
        if self.content != "claims" and self.reader is None:
            from shannon_search.evidence import PageReader

            self.reader = PageReader()
        return self


def retrieve(connection: ConnectionOptions, options: RetrievalOptions, query: str) -> list[SourceDocument]:
    """Search for the bare query."""
    documents = _chosen(search_call(connection, query, {}, stream=False).answer(), options)
    if options.content == "claims":
        return documents
    pages = options.reader.read(document.source.url for document in documents)
    return _with_pages(documents, pages, options.content, query)


async def aretrieve(
    connection: ConnectionOptions, options: RetrievalOptions, query: str
) -> list[SourceDocument]:
    """Like `retrieve`, asynchronously."""
    documents = _chosen(await search_call(connection, query, {}, stream=False).aanswer(), options)
    if options.content == "claims":
        return documents
    pages = await options.reader.aread(document.source.url for document in documents)
    return await asyncio.to_thread(_with_pages, documents, pages, options.content, query)


def _chosen(answer: Answer, options: RetrievalOptions) -> list[SourceDocument]:
    return [each for each in documents_by_url(answer) if each.source.cited or not options.cited_only][
        : options.k
    ]


def _with_pages(
    documents: list[SourceDocument], pages: dict[str, str], content: Literal["passages", "page"], query: str
) -> list[SourceDocument]:
    from shannon_search.evidence.passages import best_passages

    def with_page(document: SourceDocument, page: str) -> SourceDocument:
        text = page if content == "page" else best_passages(page, query, document.claims)
        return replace(document, text=text, content_kind=content)

    return [
        with_page(each, pages[each.source.url]) if each.source.url in pages else each for each in documents
    ]
