"""Between sources and documents: the one mapping behind LangChain's Documents and LlamaIndex's nodes."""

import json
import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, Literal, NamedTuple, get_args

from shannon_search.answer import Answer, Source, well_formed
from shannon_search.citations.urls import page_key
from shannon_search.render.safe_text import is_web_url

_ContentKind = Literal["claims", "title", "passages", "page"]

_ABSOLUTE_PATH = re.compile(r"~?/|\\\\|[A-Za-z]:[\\/]|file:")
_CREDENTIALS = re.compile(r"(?<=://)[^/?#]*@")


@dataclass(frozen=True)
class SourceDocument:
    """A source, with the best text that we have for it."""

    source: Source
    claims: list[str]
    text: str
    content_kind: _ContentKind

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


class Passage(NamedTuple):
    """A source, and the content that the writer is shown.

    The two differ for a search result, whose content may be the model's claims and so is no evidence.
    """

    source: Source
    content: str


def make_passage(number: int, content: str, metadata: Mapping[str, Any]) -> Passage:
    """Return the passage for a document of any retriever."""
    if metadata.get("content_kind") in get_args(_ContentKind) and "url" in metadata:
        return Passage(_restore_source(number, content, metadata), content)
    places = [_first_of(metadata, name) for name in ("url", "URL", "source", "file_path")]
    url = next((_CREDENTIALS.sub("", place, count=1) for place in places if is_web_url(place)), "")
    file = _read_file_name(metadata)
    title, page = _read_title(metadata, file), _read_page(metadata)
    # Stores reuse ids for other text and make new ones on each load, and a file's folder differs between
    # machines. So a passage is known by its words and by what its citation shows.
    digest = blake2b(json.dumps([file, url, title, page, content.strip()]).encode(), digest_size=16)
    key = ":".join(filter(None, [file, file and page, digest.hexdigest()]))
    source = Source(number=number, title=title, url=url, key=key, text=content or None, page=page or None)
    return Passage(source, content)


def _restore_source(number: int, content: str, metadata: Mapping[str, Any]) -> Source:
    """Return the source that `SourceDocument.metadata` describes."""
    is_the_pages_own = metadata["content_kind"] in ("passages", "page")
    fields = {name: metadata[name] for name in ("title", "url", "key", "page") if metadata.get(name)}
    return Source(**{"url": "", **fields}, number=number, text=content if is_the_pages_own else None)


def _first_of(metadata: Mapping[str, Any], *names: str) -> str:
    """Return the first of these entries that is not blank, as text. A list or a dict counts as blank."""
    values = (metadata.get(name) for name in names)
    texts = (str(value).strip() for value in values if not isinstance(value, Mapping | list | None))
    return well_formed(next(filter(None, texts), ""))


def _read_file_name(metadata: Mapping[str, Any]) -> str:
    path = _first_of(metadata, "file_name", "filename", "file_path", "source")
    return "" if is_web_url(path) else _without_folders(path)


def _without_folders(path: str) -> str:
    if "://" in path:
        path = _CREDENTIALS.sub("", path).partition("?")[0]  # a storage address may be signed
    return re.split(r"[\\/]", path.rstrip("\\/"))[-1]


def _read_title(metadata: Mapping[str, Any], file: str) -> str:
    title = _first_of(metadata, "title")
    # PDF loaders copy the title from the file's properties, where it is often "untitled" or a path.
    if file and (not title or "total_pages" in metadata or title == _first_of(metadata, "source")):
        return file
    return _without_folders(title) if _ABSOLUTE_PATH.match(title) else title


def _read_page(metadata: Mapping[str, Any]) -> str:
    """Return the page as a reader counts it."""
    if label := _first_of(metadata, "page_label", "page_number"):
        return label.removesuffix(".0")
    page = _first_of(metadata, "page").removesuffix(".0")  # some stores give integers back as floats
    if "total_pages" not in metadata:
        return page
    if page.isdecimal():
        return str(int(page) + 1)  # LangChain's PDF loaders, which all write `total_pages`, count from 0
    source = _first_of(metadata, "source")
    return source if source.isdecimal() else page  # as LlamaIndex's PyMuPDFReader writes it
