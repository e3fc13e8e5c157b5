"""An answer as a framework's message keeps it: the text in one place, and the rest as plain data."""

import re
from collections.abc import Mapping
from hashlib import blake2b
from typing import Any

from shannon_search.answer import Answer
from shannon_search.citations.read.resolve import for_text
from shannon_search.citations.rewrite.disarming import disarm_markers

_ONE_NUMBER = re.compile(r"\[(\d{1,6})\]")
_OPENING_LENGTH = 12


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


def dump_result(result: Answer, content: str) -> dict[str, Any]:
    """Return the fields to store beside a tool's `content`. A passage that stands there is not repeated.

    It is found again by its opening, its length and its digest, so an edit elsewhere does no harm.
    """
    fields = result.model_dump(mode="json")
    pointers = {}
    for source in fields["sources"]:
        if source.get("key") and (passage := source.get("text", "").strip()):
            shown = passage if passage in content else disarm_markers(source["text"]).strip()
            opening, length, digest = shown[:_OPENING_LENGTH], len(shown), _digest(passage)
            if _find_passage(content, opening, length, digest):
                del source["text"]
                pointers[source["key"]] = [opening, length, digest]
    return {**fields, "passages": {"format": 1, "by_key": pointers}} if pointers else fields


def restore_result(content: str, fields: Mapping[str, Any]) -> Answer:
    """Undo `dump_result`. A passage that has been edited or cut from `content` has no `text`."""
    if "passages" not in fields:
        return Answer.model_validate(fields)
    texts = {key: _find_passage(content, *pointer) for key, pointer in fields["passages"]["by_key"].items()}
    sources = [{"text": texts.get(source.get("key")), **source} for source in fields["sources"]]
    return Answer.model_validate({**fields, "sources": sources})


def _find_passage(content: str, opening: str, length: int, digest: str) -> str | None:
    starts = (found.end() for found in re.finditer(rf"(?m)^[^\S\n]*+(?={re.escape(opening)})", content))
    shown = (content[start : start + length] for start in starts)
    candidates = (form for each in shown for form in (each, each.replace("?]", "]")))  # with its footnotes
    return next((each for each in candidates if _digest(each) == digest), None)
