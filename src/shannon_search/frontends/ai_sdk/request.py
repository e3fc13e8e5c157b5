"""The conversation in the request that `useChat` posts. Nothing in it is trusted."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from shannon_search.answer import well_formed
from shannon_search.citations.read.markers import MARKER, find_markers

_MAX_MESSAGES = 1000
_MAX_CITATIONS = 5000
"""An agent looks up each number in its history, and the nine characters "[950-999]" hold fifty."""


def messages_from(body: Any, *, max_characters: int = 200_000) -> list[dict[str, str]]:
    """Return the user's and the assistant's text as `{"role", "content"}` dicts.

    All other parts, such as tool results, sources and files, are left out, and so is a message without
    text. A lone surrogate becomes U+FFFD.

    Args:
        body: The request's JSON, parsed.
        max_characters: The most text that the conversation may hold.

    Raises:
        ValueError: The body is malformed, has a message of another role, has no text in the user's last
            message, or has more than `max_characters`, 1,000 messages or 5,000 numbers in markers. The
            error quotes nothing of the body, so you can send it to the browser.
    """
    posted = body.get("messages") if isinstance(body, dict) else None
    if not isinstance(posted, list):
        raise ValueError('The body must be a JSON object with a list of "messages".')
    if len(posted) > _MAX_MESSAGES:
        raise ValueError(f"The conversation is too long: over {_MAX_MESSAGES:,} messages. Start a new one.")
    messages = [_read_message(message, f"messages[{index}]") for index, message in enumerate(posted)]
    if sum(len(text) for _, text in messages) > max_characters:
        raise ValueError(
            f"The conversation is too long: over {max_characters:,} characters. Start a new one."
        )
    numbers = (number for _, text in messages for number in _find_cited_numbers(text))
    if any(islice(numbers, _MAX_CITATIONS, None)):
        raise ValueError(f"The conversation is too long: over {_MAX_CITATIONS:,} citations. Start a new one.")
    questions = [text for role, text in messages if role == "user"]
    if not questions or not questions[-1].strip():
        raise ValueError("There is no question: the user's last message must have text.")
    return [{"role": role, "content": well_formed(text)} for role, text in messages if text.strip()]


def _find_cited_numbers(text: str) -> Iterator[int]:
    """Read one marker at a time, so that the caller can stop early."""
    for found in MARKER.finditer(text):
        for marker in find_markers(found[0], [(0, len(found[0]))], ()):
            yield from marker.numbers


def _read_message(message: Any, path: str) -> tuple[str, str]:
    """Return a message's role and text."""
    if not isinstance(message, dict) or not isinstance(message.get("parts"), list):
        raise ValueError(f'{path} must be an object with a "role" and a list of "parts".')
    if message.get("role") not in ("user", "assistant"):
        raise ValueError(f'The role of {path} must be "user" or "assistant".')
    texts = []
    for index, part in enumerate(message["parts"]):
        if not isinstance(part, dict) or not isinstance(part.get("type"), str):
            raise ValueError(f'{path}.parts[{index}] must be an object with a "type".')
        if part["type"] == "text":
            if not isinstance(part.get("text"), str):
                raise ValueError(f'The "text" of {path}.parts[{index}] must be a string.')
            texts.append(part["text"])
    return message["role"], "\n\n".join(texts)
