"""The emulator's answer to an extraction. What it copies from a page is cited, and nothing else is."""

import math
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from shannon_search.testing.corpus import Page
from shannon_search.testing.page_values import Json, stems, values_on

FUNCTION = "record_cited_data"

_GENERIC = stems("answer count date description fact full item name number summary text title value year")
"""Words that say what form a field has, and not what it is about."""
_FORMATS = {
    "date": "1970-01-01",
    "date-time": "1970-01-01T00:00:00Z",
    "duration": "P0D",
    "email": "unknown@unknown.example",
    "time": "00:00:00",
    "uri": "https://unknown.example/",
    "uuid": "00000000-0000-4000-8000-000000000000",
}


class _Field(NamedTuple):
    path: tuple[str, ...] = ()
    description: str = ""
    inside: tuple[str, ...] = ()
    """The definitions being filled, to stop at one that refers to itself."""


class _Filled(NamedTuple):
    value: Any
    notes: list[Json]


_RECURSIVE = _Filled(None, [])
"""For a definition inside itself. Filled from the same page, a company would be its own parent."""


def cited_arguments(parameters: Json, question: str, results: Sequence[Page]) -> Json:
    """Return the arguments of the function, filled from the best of the search's `results`."""
    data, notes = _Filler(parameters, question, results).fill(parameters["properties"]["data"], _Field())
    return {"data": data, "citations": notes}


class _Filler:
    def __init__(self, root: Json, question: str, results: Sequence[Page]) -> None:
        self._root, self._question = root, stems(question)
        self._page = results[0] if results else Page("", "", [])

    def fill(self, schema: Json | bool, field: _Field) -> _Filled:
        match schema:
            case bool():
                return _Filled(None, [])
            case {"$ref": str(reference)}:
                if reference in field.inside:
                    return _RECURSIVE
                target = self._root
                for step in reference.split("/")[1:]:
                    target = target.get(step, {})
                return self.fill(target, field._replace(inside=(*field.inside, reference)))
            case {"const": value}:
                return _Filled(value, [])
            case {"anyOf": options} | {"oneOf": options} | {"allOf": options}:
                return self._fill_union(options, field)
            case {"type": [*kinds]}:
                return self._fill_union([{**schema, "type": kind} for kind in kinds], field)
            case {"type": "object"} | {"properties": _}:
                return self._fill_object(schema, field)
            case {"type": "array"}:
                return self._fill_array(schema, field)
        return self._copy_value(schema, field) or _Filled(_placeholder(schema), [])

    def _fill_union(self, options: list[Json], field: _Field) -> _Filled:
        """Prefer a copied value, then None, then a placeholder."""
        filled = [self.fill(option, field) for option in options]
        return max(filled, key=lambda each: (bool(each.notes), each is not _RECURSIVE, each.value is None))

    def _fill_object(self, schema: Json, field: _Field) -> _Filled:
        values, notes = {}, []
        for key, part in schema.get("properties", {}).items():
            description = part.get("description", "") if isinstance(part, dict) else ""
            filled = self.fill(part, field._replace(path=(*field.path, key), description=description))
            if filled.notes or key in schema.get("required", ()):
                values[key] = filled.value
                notes += filled.notes
        return _Filled(values, notes)

    def _fill_array(self, schema: Json, field: _Field) -> _Filled:
        """Fill as many items as the schema requires, or else one if the page has it."""
        items, required = [], schema.get("minItems", 0)
        for n in range(required or min(1, schema.get("maxItems", 1))):
            part = (schema.get("prefixItems", [])[n:] or [schema.get("items", {})])[0]
            item = self.fill(part, field._replace(path=(*field.path, str(n))))
            if item.notes or required:
                items.append(item)
        return _Filled([item.value for item in items], [note for item in items for note in item.notes])

    def _copy_value(self, schema: Json, field: _Field) -> _Filled | None:
        names = [stems(step) for step in reversed(field.path) if not step.isdigit()] or [set()]
        description = stems(field.description)
        # A generic name, as in `founders.0.full_name`, takes the words of the field around it.
        words = next((name - _GENERIC for name in names if name - _GENERIC), set())
        if "year" in names[0] | description:
            schema = {"minimum": 1000, "maximum": 2199, **schema}
        clues = words | (description - _GENERIC - self._question)
        values = values_on(self._page, schema, clues, self._question)
        if schema.get("type") == "string" and not words and names[0] & stems("name title"):
            values = iter([self._page.title] if self._page.title else [])
        path = ".".join(step.replace("\\", "\\\\").replace(".", "\\.") for step in field.path)
        fitting = (value for value in values if _is_within_limits(value, schema))
        return next((_Filled(value, [{"field": path, "sources": [1]}]) for value in fitting), None)


def _is_within_limits(value: Any, schema: Json) -> bool:
    if isinstance(value, str):
        has_length = schema.get("minLength", 0) <= len(value) <= schema.get("maxLength", math.inf)
        # The client moves a pattern that servers cannot compile into the description.
        described = schema.get("description", "").partition("Must match the regular expression ")[2]
        return bool(has_length and re.search(schema.get("pattern", described), value))
    return not isinstance(value, int | float) or bool(
        schema.get("minimum", value) <= value <= schema.get("maximum", value)
        and schema.get("exclusiveMinimum", -math.inf) < value < schema.get("exclusiveMaximum", math.inf)
    )


def _placeholder(schema: Json) -> Any:
    """Return a value that fits and says nothing, for a required field that the page does not fill."""
    match schema:
        case {"type": "null"}:
            return None
        case {"enum": [first, *_]}:
            return first
        case {"type": "boolean"}:
            return False
        case {"type": "integer" | "number"}:
            lowest: Any = schema.get("minimum", schema.get("exclusiveMinimum", -math.inf))
            highest: Any = schema.get("maximum", schema.get("exclusiveMaximum", math.inf))
            step = schema.get("multipleOf", 1)
            nearest = round(min(max(0, lowest), highest) / step)  # to 0
            numbers = (step * n for n in (nearest, nearest + 1, nearest - 1))
            return next((n for n in numbers if _is_within_limits(n, schema)), (lowest + highest) / 2)
    text = _FORMATS.get(schema.get("format", ""), "unknown")
    return text.ljust(schema.get("minLength", 0), "?")[: schema.get("maxLength")]
