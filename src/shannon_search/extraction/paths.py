"""The leaves of data, and the dotted paths that name them."""

import dataclasses
import re
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

Path = tuple[str | int, ...]
"""Keys, and positions in lists."""

_STEP = re.compile(r"((?:\\.?|[^.\\])*)\.", re.DOTALL)
_ESCAPE = re.compile(r"\\([.\\])")


def dotted(path: Path) -> str:
    """Return the path as users see it."""
    return ".".join(str(step).replace("\\", "\\\\").replace(".", "\\.") for step in path)


def steps_of(text: str) -> tuple[str, ...]:
    """Undo `dotted`. Positions stay text."""
    return tuple(_ESCAPE.sub(r"\1", step) for step in _STEP.findall(f"{text}."))


def plain(value: Any) -> Any:
    """Return a value as JSON holds it: a date as text, an enum as its value."""
    return to_jsonable_python(value, by_alias=False, fallback=str)


def parts_of(value: Any) -> dict[str | int, Any] | None:
    """Return what an object or a list holds, by Python name or position. A leaf gives None."""
    if isinstance(value, RootModel):
        return parts_of(value.root)
    if isinstance(value, BaseModel):
        return dict(iter(value))
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return {str(plain(key)): part for key, part in value.items()}
    if isinstance(value, set | frozenset):
        return dict(enumerate(sorted(value, key=repr)))  # the same positions in every process
    return dict(enumerate(value)) if isinstance(value, list | tuple | deque) else None


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Yield each leaf that is not None, with its path."""
    if isinstance(value, RootModel):
        yield from leaves(value.root, path)
    elif (parts := parts_of(value)) is not None:
        for step, part in parts.items():
            yield from leaves(part, (*path, step))
    elif value is not None:
        yield path, value
