"""Copying one field's value out of a page: the number, date, name or choice nearest to the field's words."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from shannon_search.testing.corpus import Page, keywords, sentences_of

Json = dict[str, Any]

_MONTH = "(?:January|February|March|April|May|June|July|August|September|October|November|December)"
_DATES = {
    "%d %B %Y": rf"\b\d\d? {_MONTH} \d{{4}}\b",
    "%B %d, %Y": rf"\b{_MONTH} \d\d?, \d{{4}}\b",
    "%Y-%m-%d": r"\b\d{4}-\d\d-\d\d\b",
}
_NUMBER = re.compile(rf"(?<![\w.,-])-?\d{{1,15}}(?:,\d{{3}}){{0,4}}(?:\.\d+)?(?!\d| {_MONTH}|, \d{{4}})")
_NAME = re.compile(rf"\b(?!{_MONTH})[A-ZÀ-Þ]\w+(?:[ -][A-ZÀ-Þ]\w+)*")
_ENDING = re.compile(r"(?<=\w{3})(?:ers?|ees?|ed|ing|es|[es])$")


def stems(text: str) -> set[str]:
    """Return the keywords without their endings, so that "founders" matches "founded"."""
    return {_ENDING.sub("", word) for word in keywords(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))}


def values_on(page: Page, schema: Json, field_words: set[str], question: set[str]) -> Iterator[Any]:
    """Yield the page's values of the schema's type: the best sentence's first, and of those the nearest.

    A field without words of its own, such as `summary` or `year`, takes the question's.
    """
    words = field_words or question
    text = [re.sub(r" ?\[\d+\]", "", paragraph) for paragraph in page.paragraphs]  # without footnotes
    sentences = [each for paragraph in text for each in sentences_of(paragraph)]
    sentences.sort(key=lambda each: (-len(words & stems(each)), -len(question & stems(each))))
    for sentence in sentences:
        places = [word.start() for word in re.finditer(r"\w+", sentence) if stems(word[0]) & words]
        if places or "enum" in schema:
            found = list(_candidates(sentence, schema, places[0] if places and field_words else None))
            found.sort(key=lambda each: min((abs(each[0] - place) for place in places), default=0))
            yield from (value for _, value in found)


def _candidates(sentence: str, schema: Json, field_at: int | None) -> Iterator[tuple[int, Any]]:
    """Yield each value with its offset. A string is a name after the field's word, or else the sentence."""
    match schema:
        case {"enum": choices}:
            for choice in choices:
                if found := re.search(rf"(?i)\b{re.escape(str(choice))}\b", sentence):
                    yield found.start(), choice
        case {"type": "integer" | "number" as kind}:
            for found in _NUMBER.finditer(sentence):
                digits = found[0].replace(",", "")
                if "." not in digits or kind == "number":
                    yield found.start(), float(digits) if "." in digits else int(digits)
        case {"format": "date"}:
            for form, pattern in _DATES.items():
                for found in re.finditer(pattern, sentence):
                    with suppress(ValueError):
                        yield found.start(), datetime.strptime(found[0], form).date().isoformat()
        case {"type": "string"} if "format" not in schema:
            names = [] if field_at is None else list(_NAME.finditer(sentence, field_at + 1))
            yield from [(name.start(), name[0]) for name in names] or [(0, sentence)]
