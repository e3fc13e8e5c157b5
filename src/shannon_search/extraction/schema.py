"""The user's schema, a Python type or a JSON Schema, behind one face."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, get_origin
from urllib.parse import unquote

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from shannon_search.extraction.paths import Path, dotted, leaves
from shannon_search.extras import needs_extra
from shannon_search.wire.request import Json


class MisfitError(Exception):
    """Data does not fit its schema. Each argument names one field and its fault."""


class Schema(NamedTuple):
    """What is asked for, and how a reply is checked against it."""

    kind: Any
    """The type of the data."""
    json: Json
    validated: Callable[[Any], Any]
    """Turns parsed JSON into the data, or raises `MisfitError`."""

    def choices(self) -> set[str]:
        """Return the strings that the schema's enums and constants spell out."""
        return {
            value
            for path, value in leaves(self.json)
            if isinstance(value, str) and (path[-1] == "const" or path[-2:-1] == ("enum",))
        }

    def description_at(self, path: Path) -> str | None:
        """Return the description of the last named field on `path`, which is spelt as in the reply."""
        nodes: list[Any] = [self.json]
        descriptions: set[str | None] = set()
        for step in path:
            forms = [form for node in nodes for form in self._forms(node, frozenset())]
            if nodes := [form["properties"][step] for form in forms if step in form.get("properties", ())]:
                descriptions = set(map(self._description_of, nodes))
            else:
                nodes = [_part_of(form, step) for form in forms]
        # The members of a union may each describe the field in their own way.
        return descriptions.pop() if len(descriptions) == 1 else None

    def _description_of(self, field: object) -> str | None:
        """A field without a description may have one on its type, unless that is a class's docstring."""
        forms = self._forms(field, frozenset())
        said = (form for form in forms if form is field or not form.keys() & {"properties", "enum"})
        return next((form["description"] for form in said if form.get("description")), None)

    def _forms(self, node: object, followed: frozenset[str]) -> Iterator[Json]:
        if isinstance(node, dict):
            yield node
            if (reference := node.get("$ref")) and reference not in followed:
                yield from self._forms(_target(self.json, reference), followed | {reference})
            for keyword in "anyOf", "oneOf", "allOf":
                for member in node.get(keyword, ()):
                    yield from self._forms(member, followed)


def schema_of(given: Any) -> Schema:
    """Return the schema, or raise before a search is spent on one that cannot be used."""
    if isinstance(given, dict):
        return _from_json_schema(given)
    if not isinstance(given, type) and get_origin(given) is None:
        raise TypeError(f"The schema must be a class, such as a Pydantic model, not {given!r:.80}.")
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(given)
        return Schema(given, adapter.json_schema(), partial(_by_pydantic, adapter))
    except PydanticUserError as error:
        raise TypeError(f"{given!r} cannot be written as a JSON Schema: {error.message}") from error


def _by_pydantic(adapter: TypeAdapter[Any], data: Any) -> Any:
    try:
        return adapter.validate_json(json.dumps(data))  # a strict model reads dates and enums only from JSON
    except ValidationError as error:
        raise MisfitError(*(_fault(each["loc"], each["msg"]) for each in error.errors())) from error
    except Exception as error:  # the user's own validators can raise anything
        raise MisfitError(f"a validator raised {error!r}") from error


def _from_json_schema(given: Json) -> Schema:
    with needs_extra("langchain"):
        from jsonschema import SchemaError
        from jsonschema.validators import validator_for

    checker = validator_for(given)
    try:
        checker.check_schema(given)
    except SchemaError as error:
        raise ValueError(f"The JSON Schema is not valid at {error.json_path}: {error.message}") from None
    if not given.keys() & checker.VALIDATORS.keys():
        raise ValueError(f"{given!r:.80} is not a JSON Schema: it has neither `type` nor `properties`.")
    for path, reference in leaves(given):
        if path[-1] == "$ref" and _target(given, str(reference)) is None:
            raise ValueError(f"The JSON Schema refers to {reference!r}, which is not a path inside it.")
    return Schema(Any, given, partial(_by_jsonschema, checker(given, format_checker=checker.FORMAT_CHECKER)))


def _by_jsonschema(checker: Any, data: Any) -> Any:
    from jsonschema.exceptions import best_match

    if causes := [best_match([error]) for error in checker.iter_errors(data)]:  # inside an `anyOf` too
        raise MisfitError(*(_fault(tuple(each.absolute_path), each.message) for each in causes))
    return data


def _fault(path: Path, message: str) -> str:
    return f"{dotted(path) or 'data'}: {message:.200}"


def _part_of(form: Json, step: str | int) -> object:
    """Return the schema of a list's item, or of the value of a free key."""
    if isinstance(step, str):
        return form.get("additionalProperties")
    return (form.get("prefixItems", [])[step:] or [form.get("items")])[0]


def _target(root: Json, reference: str) -> object:
    start, *steps = unquote(reference).split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        parts = {str(n): part for n, part in enumerate(node)} if isinstance(node, list) else node
        node = parts.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(parts, dict) else None
    return node
