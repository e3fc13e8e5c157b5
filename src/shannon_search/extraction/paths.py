"""The leaves of data, and the dotted paths that name them."""

import dataclasses
from base64 import b64encode
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel, RootModel
from pydantic_core import to_jsonable_python

Step = str | int
"""A key, or a position in a list."""
Path = tuple[Step, ...]


def dotted(path: Path) -> str:
    """Return the path as users see it."""
    return ".".join(str(step).replace("\\", "\\\\").replace(".", "\\.") for step in path)


def plain(value: Any) -> Any:
    """Return a value as JSON holds it: a date as text, an enum as its value, binary data in Base64."""
    try:
        return to_jsonable_python(value, by_alias=False, fallback=str)
    except UnicodeDecodeError:
        return b64encode(value).decode()


def unwrap(value: Any) -> Any:
    """Return what a `RootModel` holds, and any other value as it is."""
    return unwrap(value.root) if isinstance(value, RootModel) else value


def parts_of(value: Any) -> dict[Step, Any] | None:
    """Return what an object or a list holds, by Python name or position. A leaf gives None."""
    value = unwrap(value)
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
    value = unwrap(value)
    if (parts := parts_of(value)) is not None:
        for step, part in parts.items():
            yield from leaves(part, (*path, step))
    elif value is not None:
        yield path, value
