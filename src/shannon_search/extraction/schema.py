"""The user's schema, a Python type or a JSON Schema, behind one interface."""

import json
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple, get_origin

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from shannon_search.extraction.paths import Path, dotted, leaves
from shannon_search.extraction.shapes import GenerateGuide, target_of
from shannon_search.extras import needs_extra
from shannon_search.wire.request import Json


class MisfitError(Exception):
    """Data does not fit its schema. Each argument names one field and its fault."""


# A pickled LangChain chain names this class and `_by_pydantic`, and holds the first three fields.
class Schema(NamedTuple):
    """What is asked for, and how a reply is checked against it."""

    kind: Any
    """The type of the data."""
    json: Json
    validate: Callable[[Any], Any]
    """Turns parsed JSON into the data, or raises `MisfitError`."""
    guide: Json | None = None
    """For a Python type: its JSON Schema by Python names, with the marks of `GenerateGuide`."""


def schema_of(given: Any) -> Schema:
    """Return the schema, or raise before a search is spent on one that cannot be used."""
    if isinstance(given, dict):
        return _from_json_schema(given)
    if not isinstance(given, type) and get_origin(given) is None:
        raise TypeError(f"The schema must be a class, such as a Pydantic model, not {given!r:.80}.")
    try:
        adapter: TypeAdapter[Any] = TypeAdapter(given)
        guide = adapter.json_schema(by_alias=False, schema_generator=GenerateGuide)
        return Schema(given, adapter.json_schema(), partial(_by_pydantic, adapter), guide)
    except PydanticUserError as error:
        raise TypeError(f"{given!r} cannot be written as a JSON Schema: {error.message}") from error


def _by_pydantic(adapter: TypeAdapter[Any], data: Any) -> Any:
    try:
        return adapter.validate_json(json.dumps(data))  # a strict model reads dates and enums only from JSON
    except ValidationError as error:
        raise MisfitError(*(describe_fault(each["loc"], each["msg"]) for each in error.errors())) from error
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
        if path[-1] == "$ref" and target_of(str(reference), given) is None:
            raise ValueError(f"The JSON Schema refers to {reference!r}, which is not a path inside it.")
    return Schema(Any, given, partial(_by_jsonschema, checker(given, format_checker=checker.FORMAT_CHECKER)))


def _by_jsonschema(checker: Any, data: Any) -> Any:
    from jsonschema.exceptions import best_match

    if causes := [best_match([error]) for error in checker.iter_errors(data)]:  # inside an `anyOf` too
        raise MisfitError(*(describe_fault(tuple(each.absolute_path), each.message) for each in causes))
    return data


def describe_fault(path: Path, message: str) -> str:
    """Return an argument for `MisfitError`."""
    return f"{dotted(path) or 'data'}: {message:.200}"
