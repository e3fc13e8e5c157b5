"""An answer as a framework's message keeps it: the text in one place, and the rest as plain data."""

from collections.abc import Mapping
from typing import Any

from shannon_search.answer import Answer
from shannon_search.citations.resolve import for_text


def beside_text(answer: Answer, leave_out: set[str]) -> dict[str, Any]:
    """Return the fields to store beside the text, except those that the message has its own place for."""
    return {**answer.model_dump(exclude={"text", *leave_out}), "text_length": len(answer.text)}


def was_edited(text: str, fields: Mapping[str, Any]) -> bool:
    """Whether the text has changed since, as middleware, agents and chat engines do to it."""
    # A stream's last chunk has the fields without any text.
    return bool(text) and fields.get("text_length", len(text)) != len(text)


def restored(text: str, fields: Mapping[str, Any]) -> Answer:
    """Return the answer. In an edited text the stored offsets are stale, so its markers are found again."""
    answer = Answer.model_validate({**fields, "text": text})
    return for_text(answer, text) if was_edited(text, fields) else answer
