"""What the model says of its sources: the notes in `citations`, and markers inside strings."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

from shannon_search.answer import Source, well_formed
from shannon_search.citations.read.markers import Marker
from shannon_search.citations.read.reading import read
from shannon_search.citations.rewrite.edits import EditedText
from shannon_search.citations.rewrite.erasing import erased_run, marker_runs
from shannon_search.extraction.origins import Origin
from shannon_search.extraction.paths import Path, leaves, steps_of
from shannon_search.wire.tool_arguments import MAX_DEPTH

_INDEX = re.compile(r"\[(\d+)\]")
_NUMBER = re.compile(r"\[?(\d{1,9})(?:\.0)?\]?")


class Notes:
    """The source numbers given for each place in the written data.

    Args:
        arguments: The function's arguments.
        sources: The reply's sources.
        choices: Strings that are data to the letter, whatever brackets they hold.
    """

    def __init__(
        self, arguments: dict[str, Any], sources: Sequence[Source], choices: Collection[str]
    ) -> None:
        self._sources = sources
        self._choices = choices
        self._numbers: dict[tuple[str, ...], list[int]] = defaultdict(list)
        notes = arguments.get("citations")
        keys = {step for path, _ in leaves(arguments["data"]) for step in path}
        for note in notes if isinstance(notes, list) else ():
            match note:
                case {"field": str(field), "sources": numbers}:
                    self._numbers[_path_of(field, arguments["data"], keys)] += _numbers_in(numbers)
        self.data = self._without_markers(arguments["data"], ())
        """The data as written, but for its markers."""

    def numbers_for(self, origin: Origin) -> list[int]:
        """Return the numbers given for a value or for what holds it, under its alias or its Python name."""
        if origin.written_at is None:
            return []
        numbers = [*self._numbers.get((), ())]
        holder, spellings = self.data, {tuple[str, ...]()}
        for step, *names in zip(origin.written_at, origin.path, origin.asked_at, strict=False):
            # A field's other name counts unless the reply uses that word for another field.
            words = {
                str(step),
                *(str(name) for name in names if isinstance(step, str) and name not in holder),
            }
            spellings = {(*steps, word) for steps in spellings for word in words} & self._beginnings
            numbers += (number for steps in sorted(spellings) for number in self._numbers.get(steps, ()))
            holder = holder[step]
        return list(dict.fromkeys(numbers))

    @cached_property
    def _beginnings(self) -> set[tuple[str, ...]]:
        return {
            steps[:length] for steps in self._numbers for length in range(1, min(len(steps), MAX_DEPTH) + 1)
        }

    def _without_markers(self, value: Any, path: Path) -> Any:
        if isinstance(value, dict):
            return {
                well_formed(key): self._without_markers(part, (*path, key)) for key, part in value.items()
            }
        if isinstance(value, list):
            return [self._without_markers(part, (*path, n)) for n, part in enumerate(value)]
        if not isinstance(value, str) or value in self._choices:
            return value
        text = well_formed(value)
        markers = [each for each in read(text, self._sources).markers if not self._is_data(text, each)]
        edits = [erased_run(text, run) for run in marker_runs(text, markers)]
        if not markers or not (bare := EditedText(text, edits).text.strip()):
            return text
        self._numbers[tuple(map(str, path))] += (number for each in markers for number in each.numbers)
        return bare

    def _is_data(self, text: str, marker: Marker) -> bool:
        """Whether the brackets belong to the value, as in "calix[4]arene", "a[10]" and "sizes [8-12]"."""
        if text[marker.end : marker.end + 1].islower():
            return True
        names_a_source = any(source.number in marker.numbers for source in self._sources)
        before = text[marker.start - 1 : marker.start]
        return not names_a_source and (len(marker.numbers) > 1 or before.isalnum())


def _path_of(field: str, data: Any, keys: Collection[str | int]) -> tuple[str, ...]:
    """Return the path that a note spells. Models also write `people[0].name` and `data.founded`."""
    steps = tuple(
        part
        for step in steps_of(field)
        for part in ([step] if step in keys or not step else filter(None, _INDEX.split(step)))
    )
    if not isinstance(data, dict):
        return steps[1:] if steps[0] == "data" or not field else steps
    return steps[1:] if steps[0] == "data" and steps[1:] and "data" not in data else steps


def _numbers_in(given: object) -> list[int]:
    listed = given if isinstance(given, list) else [given]
    return [int(found[1]) for each in listed if (found := _NUMBER.fullmatch(str(each).strip()))]
