"""An answer as a framework's message keeps it: the text in one place, and the rest as plain data."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from shannon_search.answer import Answer
from shannon_search.citations.read.resolve import for_text

_ONE_NUMBER = re.compile(r"\[(\d{1,6})\]")


def beside_text(answer: Answer, leave_out: set[str]) -> dict[str, Any]:
    """Return the fields to store beside the text, except those that the message has its own place for."""
    fields = answer.model_dump(exclude={"text", *leave_out})
    return {**fields, "text_length": len(answer.text), "text_digest": _digest(answer.text)}


def _digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()


def was_edited(text: str, fields: Mapping[str, Any]) -> bool:
    """Whether the text has changed since, as middleware, agents and chat engines do to it."""
    if "text_digest" in fields:
        return bool(fields["text_digest"] != _digest(text))
    # Messages were first stored with the length alone. Their markers must still say the same.
    return fields.get("text_length", len(text)) != len(text) or any(
        int(marker[1]) != each["number"]
        for each in fields.get("citations", ())
        if (marker := _ONE_NUMBER.fullmatch(text, each["start_index"], each["end_index"]))
    )


def restore_answer(text: str | None, fields: Mapping[str, Any]) -> Answer:
    """Return the answer. In an edited text the stored offsets are stale, so its markers are found again.

    `text` is None for the last chunk of a stream, which has the fields and none of the text.
    """
    answer = Answer.model_validate({**fields, "text": text or ""})
    return for_text(answer, text) if text is not None and was_edited(text, fields) else answer
