"""Copying one field's value out of a page: the number, date or name nearest to the field's words."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from shannon_search.testing.corpus import Page, keywords, sentences_of

Json = dict[str, Any]
_Placed = tuple[int, Any]
"""A value, after its offset in the sentence."""

_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_MONTH = "|".join(_MONTHS)
_DATES = [
    re.compile(rf"\b(?P<day>\d\d?) (?P<month>{_MONTH}) (?P<year>\d{{4}})\b"),
    re.compile(rf"\b(?P<month>{_MONTH}) (?P<day>\d\d?), (?P<year>\d{{4}})\b"),
    re.compile(r"\b(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)\b"),
]
_NO_AMOUNT = re.compile(rf"\b\d\d? (?={_MONTH})|(?:{_MONTH}) \d\d?,|(?<=\d{{4}})-\d\d-\d\d|\[\d+\]")
_NUMBER = re.compile(r"(?<![\w.,])-?\d{1,15}(?:,\d{3}){0,4}(?:\.\d+)?(?!\d)")
_NAME = re.compile(rf"\b(?!{_MONTH})[A-ZÀ-Þ]\w+(?:[ -](?:d[aeo] |v[ao]n )?[A-ZÀ-Þ]\w+)*")
_ENDING = re.compile(r"(?<=\w{3})(?:ers?|ees?|ed|ing|es|[es])$")


def stems(text: str) -> set[str]:
    """Return the telling words, cut so that "founders" meets "founded"."""
    return {_ENDING.sub("", word) for word in keywords(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))}


class Wanted(NamedTuple):
    """What is looked for. The words are stems."""

    schema: Json
    name: set[str]
    description: set[str]
    question: set[str]
    is_year: bool = False


def values_on(page: Page, wanted: Wanted) -> list[Any]:
    """Return the fitting values of the sentence that best matches the field, the likeliest first.

    A field without telling words, such as `summary` or `year`, stands for the answer to the question.
    """
    clues = wanted.name, wanted.description, wanted.question
    telling = wanted.name | wanted.description
    sentences = [each for paragraph in page.paragraphs for each in sentences_of(paragraph)]
    for sentence in sorted(sentences, key=lambda each: [-len(clue & stems(each)) for clue in clues]):
        words = re.finditer(r"\w+", sentence)
        places = [word.start() for word in words if stems(word[0]) & (telling or wanted.question)]
        if places or "enum" in wanted.schema:
            names_from = min(places) if places and telling else len(sentence)
            found = [
                each for each in _candidates(sentence, wanted.schema, names_from) if _fits(each[1], wanted)
            ]
            found.sort(key=lambda each: min((abs(each[0] - place) for place in places), default=0))
            if found:
                return [value for _, value in found]
    return []


def _candidates(sentence: str, schema: Json, names_from: int) -> Iterator[_Placed]:
    match schema:
        case {"enum": choices}:
            for choice in choices:
                if found := re.search(rf"(?i)\b{re.escape(str(choice))}\b", sentence):
                    yield found.start(), choice
        case {"type": "integer" | "number" as kind}:
            for found in _NUMBER.finditer(_NO_AMOUNT.sub(lambda part: " " * len(part[0]), sentence)):
                digits = found[0].replace(",", "")
                if "." not in digits or kind == "number":
                    yield found.start(), float(digits) if "." in digits else int(digits)
        case {"format": "date"}:
            for found in (each for pattern in _DATES for each in pattern.finditer(sentence)):
                month = (
                    _MONTHS.index(found["month"]) + 1 if found["month"] in _MONTHS else int(found["month"])
                )
                with suppress(ValueError):
                    yield found.start(), date(int(found["year"]), month, int(found["day"])).isoformat()
        case {"type": "string"} if "format" not in schema:
            names = [
                (found.start(), found[0]) for found in _NAME.finditer(sentence) if found.start() > names_from
            ]
            whole = re.sub(r" ?\[\d+\]", "", sentence)  # the page's own footnotes
            yield from names or [(0, whole)]


def _fits(value: Any, wanted: Wanted) -> bool:
    schema = {"minimum": 1000, "maximum": 2199, **wanted.schema} if wanted.is_year else wanted.schema
    if isinstance(value, str):
        has_length = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", len(value))
        return bool(has_length and re.search(schema.get("pattern", ""), value))
    return not isinstance(value, int | float) or bool(
        schema.get("minimum", value) <= value <= schema.get("maximum", value)
        and schema.get("exclusiveMinimum", value - 1) < value < schema.get("exclusiveMaximum", value + 1)
    )
