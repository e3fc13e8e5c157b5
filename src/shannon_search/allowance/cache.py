"""The key and the stored forms of a cached answer."""

import hashlib
import json
import logging
import time
import zlib
from base64 import b64decode, b64encode
from itertools import accumulate
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from shannon_search.answer import Answer, Citation, Usage, well_formed
from shannon_search.wire.request import Json

logger = logging.getLogger(__name__)


class _Plain(BaseModel):
    """The answer as it is. Workers of every release read this format."""

    format: Literal[1]
    stored_at: float
    answer: Answer


class _Packed(BaseModel):
    """For an answer whose citations, which each repeat a claim and an address, would dwarf its text."""

    format: Literal[2]
    stored_at: float
    answer: Answer
    """Without its citations."""
    citations: str
    """Base64 of zlib of JSON: for each field, its distinct values, and which of them each citation has."""


_ENTRY: TypeAdapter[_Plain | _Packed] = TypeAdapter(
    Annotated[_Plain | _Packed, Field(discriminator="format")]
)
_COLUMNS = TypeAdapter(dict[str, tuple[list[str | int | None], list[int]]])


def cache_key(account: str, path: str, headers: dict[str, str] | None, body: Json) -> str:
    """Digest all that can change an answer. Streaming cannot, but a gateway's headers can."""
    request = sorted(item for item in body.items() if item[0] not in ("stream", "stream_options"))
    return hashlib.sha256(
        json.dumps([account, path, sorted((headers or {}).items()), request]).encode()
    ).hexdigest()


def entry_for(answer: Answer) -> bytes:
    """Return what is stored for `answer`. Its citations cannot make it ten times as long as the reply."""
    sent = len(answer.text) + sum(len(source.url) + len(source.title) for source in answer.sources)
    sizes = accumulate(len(citation.model_dump_json().encode()) for citation in answer.citations)
    entry: _Plain | _Packed
    if all(size <= 6 * sent for size in sizes):
        entry = _Plain(format=1, stored_at=time.time(), answer=answer)
    else:
        rest = answer.model_copy(update={"citations": []})
        entry = _Packed(format=2, stored_at=time.time(), answer=rest, citations=_pack(answer.citations))
    return entry.model_dump_json().encode()


def answer_in(entry: bytes | None, ttl: float) -> Answer | None:
    """Return the stored answer, unless it is unreadable or older than this reader's own `ttl`."""
    if entry is None:
        return None
    try:
        stored = _ENTRY.validate_json(entry)
        if time.time() - stored.stored_at >= ttl:
            return None
        if stored.format == 1:
            return stored.answer
        return stored.answer.model_copy(update={"citations": _unpack(stored.citations)})
    except (ValueError, IndexError, zlib.error):
        logger.warning("A cached answer is unreadable or of an unknown format; it counts as a miss.")
        return None


def as_cached(answer: Answer) -> Answer:
    """Return `answer` for a caller who did not pay for it."""
    # What the lists hold is frozen, so only they need copying.
    lists = {name: value.copy() for name, value in answer if isinstance(value, list)}
    return answer.model_copy(update={**lists, "cached": True, "usage": Usage()})


def _pack(citations: list[Citation]) -> str:
    columns = {}
    for name in Citation.model_fields:
        places: dict[str | int | None, int] = {}
        column = [places.setdefault(getattr(citation, name), len(places)) for citation in citations]
        columns[name] = [well_formed(each) if isinstance(each, str) else each for each in places], column
    return b64encode(zlib.compress(_COLUMNS.dump_json(columns))).decode()


def _unpack(packed: str) -> list[Citation]:
    columns = _COLUMNS.validate_json(zlib.decompress(b64decode(packed)))
    rows = zip(*([values[place] for place in column] for values, column in columns.values()), strict=True)
    return [Citation.model_validate(dict(zip(columns, row, strict=True))) for row in rows]
