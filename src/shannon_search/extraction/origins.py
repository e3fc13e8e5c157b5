"""Where in the reply each validated value came from.

Validation renames aliases, fills in defaults, and may sort or filter a list. The model's notes are about
the data as it was written, so each value is traced back to that.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import AliasChoices, RootModel

from shannon_search.extraction.paths import Path, leaves, parts_of, plain


class Origin(NamedTuple):
    """A leaf of the validated data."""

    path: Path
    value: Any
    written_at: Path | None
    """Its path in the reply. None if the model did not write it, as with a default."""


def origins(value: Any, written: Any, path: Path = (), written_at: Path = ()) -> Iterator[Origin]:
    """Trace each leaf of `value`, which was validated from `written`."""
    while isinstance(value, RootModel):
        value = value.root
    parts = parts_of(value)
    if parts is None or not isinstance(written, dict | list):
        for leaf_path, leaf in leaves(value, path):
            yield Origin(leaf_path, leaf, None if written is None else written_at)
        return
    places = _positions(parts, written) if isinstance(written, list) else _keys(value, parts, written)
    for (step, part), place in zip(parts.items(), places, strict=True):
        if place is None:
            yield from origins(part, None, (*path, step))
        else:
            yield from origins(part, written[place], (*path, step), (*written_at, place))


def _keys(value: Any, parts: dict[str | int, Any], written: dict[str, Any]) -> list[Any]:
    fields = getattr(type(value), "__pydantic_fields__", {})
    given = getattr(value, "model_fields_set", parts)
    keys = []
    for name in parts:
        alias = fields[name].validation_alias if name in fields else None
        spellings = [*(alias.choices if isinstance(alias, AliasChoices) else [alias]), name]
        found = (each for each in spellings if isinstance(each, str) and each in written)
        keys.append(next(found, None) if name in given else None)
    return keys


def _positions(parts: dict[str | int, Any], written: list[Any]) -> list[Any]:
    """Match each item with the written one that it shares the most values with; its own place wins a tie."""
    candidates = [_values(item) for item in written]
    positions: list[int | None] = []
    for own, item in enumerate(map(_values, parts.values())):
        if own < len(written) and candidates[own] and candidates[own] <= item:
            positions.append(own)
        else:
            shared = [(len(item & each), n == own, -n) for n, each in enumerate(candidates) if item & each]
            positions.append(-max(shared)[2] if shared else None)
    # An item that validation has rewritten can be placed only in a list where nothing has moved.
    if len(parts) == len(written) and all(found in (own, None) for own, found in enumerate(positions)):
        return list(range(len(written)))
    return positions


def _values(item: Any) -> set[object]:
    return {_comparable(plain(leaf)) for _, leaf in leaves(item)}


def _comparable(leaf: object) -> object:
    text = str(leaf).strip().casefold()
    with suppress(ValueError):
        return float(text)
    return text
