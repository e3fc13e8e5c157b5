"""Which written value each validated value came from.

The model's notes are about the data as it was written. Where no validator can have moved a value, its place
says where it came from. Elsewhere it must equal a written value, or it has no source.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from datetime import datetime, time, timedelta
from typing import Annotated, Any
from uuid import UUID

from pydantic import AnyUrl, BaseModel, Field, FiniteFloat, TypeAdapter

from shannon_search.extraction.paths import Path, Step, leaves, parts_of, plain, unwrap
from shannon_search.extraction.written import Written

_Scalar = FiniteFloat | bool | datetime | time | timedelta | UUID | AnyUrl | str
_SCALAR: TypeAdapter[Hashable] = TypeAdapter(
    Annotated[_Scalar, Field(union_mode="left_to_right")], config={"defer_build": True}
)

_Content = frozenset[tuple[Path, Hashable]]


def trace(
    value: Any, written: Written, path: Path = (), *, is_in_place: bool = True
) -> Iterator[tuple[Path, Written]]:
    """Yield each leaf that can be traced, with its origin. `is_in_place`: no outer validator has seen it."""
    value = unwrap(value)
    if written.value is None:
        return
    if parts_of(value) is None:
        if is_in_place or _content(value) == _content(written):
            yield path, written
    elif not isinstance(written.value, list | dict):  # a validator made parts of it, as by splitting a string
        for step, part in _given_parts(value).items():
            yield from trace(part, written, (*path, step), is_in_place=is_in_place)
    else:
        parts = _given_parts(value, written)
        placed = _pair_by_place(value, parts, written) if is_in_place else {}
        for step, origin in (placed or _pair_by_content(parts, written)).items():
            yield from trace(parts[step], origin, (*path, step), is_in_place=bool(placed))


def _pair_by_place(value: Any, parts: dict[Step, Any], written: Written) -> dict[Step, Written]:
    """Pair the parts by name or by order. Return nothing if validation may have moved them."""
    if written.shape.has("x-validator") or any(
        each.shape.has("x-sees-other-fields") for each in written.parts.values()
    ):
        return {}
    if isinstance(written.value, dict) and not isinstance(value, tuple) and written.shape.has("properties"):
        return {name: written.fields[name] for name in parts if name in written.fields}
    keeps_order = isinstance(value, Mapping if isinstance(written.value, dict) else list | tuple)
    is_named_tuple = hasattr(value, "_fields")  # its last items may be defaults
    if keeps_order and (len(parts) == len(written.parts) or is_named_tuple):
        return dict(zip(parts, written.parts.values(), strict=False))
    return {}


def _pair_by_content(parts: dict[Step, Any], written: Written) -> dict[Step, Written]:
    """Pair each part with the one written part that holds all of its leaves."""
    is_object = isinstance(written.value, dict)
    contents = {step: content for step, part in parts.items() if (content := _content(part))}
    found = {}
    free: dict[_Content, list[Written]] = defaultdict(list)
    for name, origin in written.fields.items():
        if is_object and contents.get(name) == _content(origin):
            found[name] = origin
        else:
            free[_content(origin)].append(origin)
    moved = {}
    for step in [step for step in contents if step not in found]:
        # The written part may hold more: a key that the schema ignores, or an item that was filtered out.
        equal = free.get(contents[step]) or [
            each for key, group in free.items() if contents[step] <= key for each in group
        ]
        equal = [each for each in equal if dict(leaves(each.value)) == dict(leaves(parts[step]))] or equal
        if len(equal) == 1 or (equal and not is_object and all(e.value == equal[0].value for e in equal)):
            moved[step] = equal[0]
            free[_content(equal[0])].remove(equal[0])
    if len(found) + len(moved) < len(contents):
        # Something was rewritten. From [1, 2] to [2, 4], the 2 may have moved or may be a doubled 1.
        moved = {step: origin for step, origin in moved.items() if origin.parts}
    if is_object:  # a changed list or object is searched for what is left of the one under its key
        left = {each for group in free.values() for each in group if each.parts}
        found |= {name: origin for name, origin in written.fields.items() if name in parts and origin in left}
    return found | moved


def _content(value: Any) -> _Content:
    """Return the leaves with their field names, in a form that Pydantic's own conversions leave equal."""
    if isinstance(value, Written):
        parts, leaf = value.fields, value.value
    else:
        parts, leaf = _given_parts(unwrap(value)), unwrap(value)
    if leaf is not None and parts_of(leaf) is None:
        scalar = _SCALAR.validate_python(str(plain(leaf)).strip())
        return frozenset({((), scalar.casefold() if isinstance(scalar, str) else scalar)})
    return frozenset(
        ((step, *path) if isinstance(step, str) else path, scalar)
        for step, part in parts.items()
        for path, scalar in _content(part)
    )


def _given_parts(value: Any, written: Written | None = None) -> dict[Step, Any]:
    """Return the parts that are not defaults. A dataclass does not record which those are."""
    parts = parts_of(value) or {}
    if isinstance(value, BaseModel):
        return {name: part for name, part in parts.items() if name in value.model_fields_set}
    for field in dataclasses.fields(value) if dataclasses.is_dataclass(value) else ():
        if parts[field.name] == field.default and not (written and field.name in written.fields):
            del parts[field.name]
    return parts
