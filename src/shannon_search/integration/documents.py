"""Sources as documents: the one mapping behind LangChain's Documents and LlamaIndex's nodes."""

import uuid
from dataclasses import dataclass
from typing import Any, Literal

from shannon_search.answer import Answer, Source, well_formed
from shannon_search.citations.urls import page_key


@dataclass(frozen=True)
class SourceDocument:
    """A source, with the best text that we have for it."""

    source: Source
    claims: list[str]
    text: str
    content_kind: Literal["claims", "title", "passages", "page"]

    @property
    def id(self) -> str:
        """Made from the text too, so that a bare title never overwrites a stored page."""
        name = self.source.key or self.source.url
        return str(uuid.uuid5(uuid.NAMESPACE_URL, well_formed(f"{name}\n{self.text}")))

    @property
    def metadata(self) -> dict[str, Any]:
        """Flat, so that any vector store takes it. The source's `text` is never in it."""
        return {
            "source": self.source.url or self.source.key or "",
            "url": self.source.url,
            "title": self.source.title,
            "number": self.source.number,
            "cited": self.source.cited,
            **self.source.model_dump(include={"key", "page"}),
            "content_kind": self.content_kind,
        }


def _make_document(source: Source, claims: list[str]) -> SourceDocument:
    claims = [claim for claim in dict.fromkeys(claims) if claim]
    if claims:
        return SourceDocument(source, claims, "\n".join(claims), "claims")
    return SourceDocument(source, [], source.title or source.url or f"Source {source.number}", "title")


def documents_by_source(answer: Answer) -> list[SourceDocument]:
    """Return one document for each source, in number order."""
    claims: dict[int, list[str]] = {}
    for citation in answer.citations:
        claims.setdefault(citation.number, []).append(citation.claim)
    sources = sorted(answer.sources, key=lambda source: source.number)
    return [_make_document(source, claims.get(source.number, [])) for source in sources]


def documents_by_url(answer: Answer) -> list[SourceDocument]:
    """Return one document for each page, under its lowest number and that URL, the cited ones first."""
    claims: dict[str, list[str]] = {}
    for citation in answer.citations:
        claims.setdefault(page_key(citation.url), []).append(citation.claim)
    first: dict[str, Source] = {}
    for source in sorted(answer.sources, key=lambda source: source.number):
        page = page_key(source.url)
        first.setdefault(page, source.model_copy(update={"cited": page in claims}))
    documents = [_make_document(source, claims.get(page, [])) for page, source in first.items()]
    return sorted(documents, key=lambda document: not document.source.cited)
