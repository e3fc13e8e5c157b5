"""The key and the stored form of a cached answer."""

import hashlib
import json
import logging
import time
from typing import Literal

from pydantic import BaseModel, ValidationError

from shannon_search.answer import Answer, Usage
from shannon_search.wire.request import Json

logger = logging.getLogger(__name__)


class _Entry(BaseModel):
    format: Literal[1]
    stored_at: float
    answer: Answer


def cache_key(account: str, path: str, headers: dict[str, str] | None, body: Json) -> str:
    """Digest all that can change an answer. Streaming cannot, but a gateway's headers can."""
    request = sorted(item for item in body.items() if item[0] != "stream")
    return hashlib.sha256(
        json.dumps([account, path, sorted((headers or {}).items()), request]).encode()
    ).hexdigest()


def entry_for(answer: Answer) -> bytes:
    """Return what is stored for `answer`."""
    return _Entry(format=1, stored_at=time.time(), answer=answer).model_dump_json().encode()


def answer_in(entry: bytes | None, ttl: float) -> Answer | None:
    """Return the stored answer, unless it is unreadable or older than this reader's own `ttl`."""
    if entry is None:
        return None
    try:
        stored = _Entry.model_validate_json(entry)
    except ValidationError:
        logger.warning("A cached answer is unreadable or of an unknown format; it counts as a miss.")
        return None
    return stored.answer if time.time() - stored.stored_at < ttl else None


def as_cached(answer: Answer) -> Answer:
    """Return `answer` for a caller who did not pay for it."""
    return answer.model_copy(update={"cached": True, "usage": Usage()}, deep=True)
