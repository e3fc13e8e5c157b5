"""The notes in `citations`: which values each one names, and which sources."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from shannon_search.answer import Source, well_formed
from shannon_search.citations.read.reading import read
from shannon_search.extraction.paths import dotted
from shannon_search.extraction.written import Written, decode
from shannon_search.wire.tool_arguments import MAX_DEPTH

_SEPARATOR = re.compile(r"""[.\\]|\[["']?|["']?\]""")

_Words = tuple[str, ...]
_Index = dict[_Words, list[Written]]


def apply_notes(notes: object, data: Written, sources: Sequence[Source]) -> None:
    """Give each value the numbers of the notes on it, and on the lists and objects that hold it."""
    index = cache(_index_parts)
    notes = decode(notes)
    for note in notes if isinstance(notes, list) else [notes]:
        match decode(note):
            case {"field": str(field), "sources": given}:
                if named := _find(well_formed(field), data, index):
                    named.numbers = [*(named.numbers or ()), *_numbers_in(given, sources)]
    _pass_down(data)


def _pass_down(holder: Written) -> None:
    for part in holder.parts.values():
        if holder.numbers is not None:
            part.numbers = list(dict.fromkeys(holder.numbers + (part.numbers or [])))
        _pass_down(part)


def _find(field: str, data: Written, index: Callable[[Written], _Index]) -> Written | None:
    """Return the value that a note names, if its path is exact or has only one reading.

    Models also write `people[0].name` and `data.founded`, and leave the dot in `St. Louis` unescaped.
    """
    words = _split(field)
    if len(words) > MAX_DEPTH:
        return None
    readings = set(_readings(words, data, index))
    if not readings and words[:1] == ("data",):
        field, readings = field.removeprefix("data").removeprefix("."), set(_readings(words[1:], data, index))
    elif isinstance(data.value, dict):
        readings.discard(data)  # a blank path is no claim about every field
    if len(readings) > 1:
        readings = {each for each in readings if dotted(each.path) == field}
    return readings.pop() if len(readings) == 1 else None


def _readings(words: _Words, holder: Written, index: Callable[[Written], _Index]) -> Iterator[Written]:
    if not words:
        yield holder
    for length in range(len(words) + 1):
        for part in index(holder).get(words[:length], ()):
            yield from _readings(words[length:], part, index)


def _index_parts(holder: Written) -> _Index:
    parts: _Index = defaultdict(list)
    for name, part in (*holder.parts.items(), *holder.other_names.items()):
        parts[_split(str(name))].append(part)
    return parts


def _split(path: str) -> _Words:
    return tuple(filter(None, _SEPARATOR.split(path)))


def _numbers_in(given: object, sources: Sequence[Source]) -> Iterator[int]:
    """Yield the numbers of `[1, 2]`, and of what models write in its place: `2`, `["1, 2"]`, `"[1][2]"`."""
    pending = [given]
    while pending:
        match decode(pending.pop()):
            case list(items):
                pending += reversed(items)
            case int(number) | float(number) if number % 1 == 0 and not isinstance(number, bool):
                yield int(number)
            case str(text):
                markers = read(f"See {text}" if "[" in text else f"See [{text.strip()}]", sources).markers
                yield from (number for marker in markers for number in marker.numbers)
