"""What both frameworks' retrievers do: one search, then documents, with the pages' own text on request."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from shannon_search.allowance.no_sources import warn_the_caller
from shannon_search.answer import Answer
from shannon_search.context_variables import set_for_block
from shannon_search.errors import NoSourcesWarning, SearchLimitError
from shannon_search.integration.documents import SourceDocument, documents_by_url
from shannon_search.options import CheckedOptions
from shannon_search.options.page_source import Reader
from shannon_search.searcher import Searcher

Content = Literal["claims", "passages", "page"]
OnSearchLimit = Literal["raise", "warn"]

_COUNTS: ContextVar[list[int] | None] = ContextVar("shannon_web_documents", default=None)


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
    on_search_limit: OnSearchLimit = "raise"
    """At a limit such as `max_searches_per_day`, `"warn"` returns no documents instead of raising."""

    @field_validator("reader")
    @classmethod
    def _reads_pages(cls, reader: Any) -> Any:
        if not isinstance(reader, Reader | None):
            raise ValueError("reader must have the methods `read` and `aread`, as a PageReader has.")
        return reader

    @model_validator(mode="after")
    def _can_read_pages(self) -> Self:
        if self.content == "passages":
            import shannon_search.evidence  # noqa: F401  # a missing extra must raise before a search is spent
        if self.content != "claims" and self.reader is None:
            from shannon_search.evidence import PageReader

            self.reader = PageReader()
        return self


@contextmanager
def count_web_documents() -> Iterator[list[int]]:
    """Collect how many documents each web retrieval gives, even from inside another retriever."""
    counts: list[int] = []
    with set_for_block(_COUNTS, counts):
        yield counts


def retrieve(searcher: Searcher, options: RetrievalOptions, query: str) -> list[SourceDocument]:
    """Search for the bare query."""
    try:
        documents = _choose_documents(searcher.search(query), options)
    except SearchLimitError as error:
        return _handle_limit(error, options)
    if options.content == "claims":
        return documents
    pages = options.reader.read([document.source.url for document in documents])
    return _with_pages(documents, pages, options.content, query)


async def aretrieve(searcher: Searcher, options: RetrievalOptions, query: str) -> list[SourceDocument]:
    """Like `retrieve`, asynchronously."""
    try:
        documents = _choose_documents(await searcher.asearch(query), options)
    except SearchLimitError as error:
        return _handle_limit(error, options)
    if options.content == "claims":
        return documents
    pages = await options.reader.aread([document.source.url for document in documents])
    return await asyncio.to_thread(_with_pages, documents, pages, options.content, query)


def _handle_limit(error: SearchLimitError, options: RetrievalOptions) -> list[SourceDocument]:
    if options.on_search_limit == "raise":
        raise error
    warn_the_caller(f"No search was made, so the retriever returns nothing. {error}", NoSourcesWarning)
    return _count([])


def _choose_documents(answer: Answer, options: RetrievalOptions) -> list[SourceDocument]:
    wanted = [each for each in documents_by_url(answer) if each.source.cited or not options.cited_only]
    return _count(wanted[: options.k])


def _count(documents: list[SourceDocument]) -> list[SourceDocument]:
    if (counts := _COUNTS.get()) is not None:
        counts.append(len(documents))
    return documents


def _with_pages(
    documents: list[SourceDocument],
    pages: Mapping[str, str],
    content: Literal["passages", "page"],
    query: str,
) -> list[SourceDocument]:
    def with_page(document: SourceDocument, page: str) -> SourceDocument:
        if content == "passages":
            from shannon_search.evidence.passages import best_passages

            page = best_passages(page, query, document.claims)
        return replace(document, text=page, content_kind=content)

    return [
        with_page(each, pages[each.source.url]) if pages.get(each.source.url) else each for each in documents
    ]
