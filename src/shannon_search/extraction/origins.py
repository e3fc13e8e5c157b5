"""Where in the reply each validated value came from.

Validation renames aliases and fills in defaults, and a validator may sort, filter or swap values. The
model's notes are about the data as it was written, so each value is traced back to that. One that cannot be
traced has no source.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, RootModel
from pydantic.fields import FieldInfo

from shannon_search.extraction.paths import Path, parts_of, plain

_Step = str | int

_WORD = re.compile(r"\d+(?:\.\d+)?|[^\W\d_]+")


class Origin(NamedTuple):
    """A value of the validated data."""

    value: Any
    path: Path = ()
    written_at: Path | None = ()
    """Its path in the reply. None if the model did not write it, as with a default."""
    asked_at: Path = ()
    """Its path as the schema spells it, with aliases."""
    description: str | None = None
    """That of the last field on its path, if a Pydantic class declares one."""


def origins(origin: Origin, written: Any) -> Iterator[Origin]:
    """Trace each leaf of `origin.value`, which was validated from `written`."""
    value = _unwrapped(origin.value)
    written_at = None if written is None else origin.written_at
    if (parts := parts_of(value)) is None:
        if value is not None:
            yield origin._replace(value=value, written_at=written_at)
        return
    given = _without_defaults(value, parts)
    if isinstance(written, list):
        places = _positions(given, written, is_ordered=not isinstance(value, set | frozenset))
    else:
        places = _keys(value, given, written) if isinstance(written, dict) else {}
    for step, part in parts.items():
        source, at = None, written_at
        if at is not None and step in places:
            source, at = written[places[step]], (*at, places[step])
        elif step in given and parts_of(written) is None:
            source = written  # a validator made the parts of one value, as by splitting a string
        field = _field(value, step)
        description = field.description if field else origin.description if isinstance(step, int) else None
        asked_at = (*origin.asked_at, _spellings(value, step)[0])
        yield from origins(Origin(part, (*origin.path, step), at, asked_at, description), source)


class _Content(NamedTuple):
    """What a value says, in a form that is the same before and after validation."""

    values: frozenset[tuple[Path, str]]
    words: frozenset[str]

    @classmethod
    def of(cls, value: Any) -> "_Content":
        texts = list(_texts(value, ()))
        return cls(
            frozenset((path, _comparable(text)) for path, text in texts),
            frozenset(_comparable(word) for _, text in texts for word in _WORD.findall(text)),
        )

    def likeness(self, other: "_Content") -> tuple[float, float] | None:
        """Return the shares of equal values and of equal words, or None if the two have little in common."""
        shared = len(self.words & other.words)
        if 2 * shared <= min(len(self.words), len(other.words)) and self != other:
            return None
        return (
            len(self.values & other.values) / (len(self.values | other.values) or 1),
            shared / (len(self.words | other.words) or 1),
        )


def _keys(value: Any, parts: dict[_Step, Any], written: dict[_Step, Any]) -> dict[_Step, _Step]:
    """Give each part the key of its name, unless a validator has moved there what another key holds."""
    keys = {
        step: found[0] for step in parts if (found := [k for k in _spellings(value, step) if k in written])
    }
    contents = {key: _Content.of(part) for key, part in written.items()}
    wanted = {step: _Content.of(part) for step, part in parts.items()}
    changed = [step for step in parts if step not in keys or wanted[step] != contents[keys[step]]]
    free = written.keys() - {keys[step] for step in keys.keys() - changed}
    for step in changed:
        holders = [key for key in free if contents[key] == wanted[step]]
        if len(holders) == 1:
            keys[step] = holders[0]
    return keys


def _positions(parts: dict[_Step, Any], written: list[Any], *, is_ordered: bool) -> dict[_Step, _Step]:
    """Give each item the position of the written one that is most like it."""
    everything = dict(enumerate(map(_Content.of, written)))
    by_words: dict[frozenset[str], dict[int, _Content]] = defaultdict(dict)
    for n, content in everything.items():
        by_words[content.words][n] = content
    found = [
        _most_alike(item, by_words.get(item.words, everything), own)
        for own, item in enumerate(map(_Content.of, parts.values()))
    ]
    if is_ordered and len(parts) == len(written) and None in found:
        if all(place in (own, None) for own, place in enumerate(found)):
            return {step: own for own, step in enumerate(parts)}  # rewritten, and nothing has moved
        # From [1, 2] to [2, 4], nobody can tell whether the 2 has moved or is a doubled 1.
        found = [place if place == own else None for own, place in enumerate(found)]
    return {step: place for step, place in zip(parts, found, strict=True) if place is not None}


def _most_alike(item: _Content, contents: dict[int, _Content], own: int) -> int | None:
    if contents.get(own) == item:
        return own
    scores = {n: score for n, each in contents.items() if (score := item.likeness(each))}
    top = max(scores.values(), default=None)
    best = [n for n, score in scores.items() if score == top]
    if own in best:
        return own
    return best[0] if len({contents[n] for n in best}) == 1 else None


def _texts(value: Any, path: Path) -> Iterator[tuple[Path, str]]:
    value = _unwrapped(value)
    if (parts := parts_of(value)) is not None:
        for step, part in _without_defaults(value, parts).items():
            yield from _texts(part, (*path, _spellings(value, step)[0]))
    elif value is not None:
        yield path, str(plain(value)).strip().casefold()


def _comparable(text: str) -> str:
    with suppress(ValueError):
        return repr(float(text)) if len(text) < 16 else text  # a float would round a longer number
    return text


def _unwrapped(value: Any) -> Any:
    return _unwrapped(value.root) if isinstance(value, RootModel) else value


def _without_defaults(value: Any, parts: dict[_Step, Any]) -> dict[_Step, Any]:
    if not isinstance(value, BaseModel):
        return parts
    return {name: part for name, part in parts.items() if name in value.model_fields_set}


def _field(value: Any, step: _Step) -> FieldInfo | None:
    fields: dict[_Step, FieldInfo] = getattr(type(value), "__pydantic_fields__", {})
    return fields.get(step)


def _spellings(value: Any, step: _Step) -> list[_Step]:
    """Return the keys under which a part may be written, the schema's own first."""
    alias = field.validation_alias if (field := _field(value, step)) else None
    aliases = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return [*(each for each in aliases if isinstance(each, str)), step]
