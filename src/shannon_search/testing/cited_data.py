"""The emulator's answer to an extraction. What it copies from a page is cited, and nothing else is."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from shannon_search.testing.corpus import Page
from shannon_search.testing.page_values import Json, Wanted, stems, values_on

FUNCTION = "record_cited_data"
MAX_ITEMS = 5

_KINDS_OF_VALUE = stems(
    "answer count date description fact full item name number summary text title value year"
)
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
    name: str = ""
    description: str = ""
    position: int = 0
    """In the nearest list, whose items take the values that were found in turn."""
    inside: tuple[str, ...] = ()
    """The definitions being filled, so that one that refers to itself ends."""


class _Filled(NamedTuple):
    value: Any
    notes: list[Json]


_ENDLESS = _Filled(None, [])
"""For a definition inside itself. Filled from the same page, a company would be its own parent."""


def cited_arguments(parameters: Json, question: str, results: Sequence[Page]) -> Json:
    """Return the arguments of the function, filled from the search's `results`."""
    data, notes = _Filler(parameters, question, results).fill(parameters["properties"]["data"], _Field())
    return {"data": data, "citations": notes}


def _words_of(page: Page) -> set[str]:
    return stems(" ".join([page.title, *page.paragraphs]))


class _Filler:
    def __init__(self, root: Json, question: str, results: Sequence[Page]) -> None:
        self._root = root
        self._question = stems(question)
        # A page that lacks some of what made the best one match is about something else.
        subject = self._question & _words_of(results[0]) if results else set()
        self._pages = {n: page for n, page in enumerate(results, 1) if subject <= _words_of(page)}

    def fill(self, schema: Json | bool, field: _Field) -> _Filled:
        match schema:
            case bool():
                return _Filled(None, [])
            case {"$ref": str(reference)}:
                if reference in field.inside:
                    return _ENDLESS
                target = self._root
                for step in reference.split("/")[1:]:
                    target = target.get(step, {})
                return self.fill(target, field._replace(inside=(*field.inside, reference)))
            case {"const": value}:
                return _Filled(value, [])
            case {"anyOf": options} | {"oneOf": options} | {"allOf": options}:
                return self._best_of(options, field)
            case {"type": [*kinds]}:
                return self._best_of([{**schema, "type": kind} for kind in kinds], field)
            case {"type": "object"} | {"properties": _}:
                return self._object(schema, field)
            case {"type": "array"}:
                return self._array(schema, field)
        return self._copied(schema, field) or _Filled(_placeholder(schema), [])

    def _best_of(self, options: list[Json], field: _Field) -> _Filled:
        filled = [self.fill(option, field) for option in options]
        return max(filled, key=lambda each: (bool(each.notes), each is not _ENDLESS, each.value is None))

    def _object(self, schema: Json, field: _Field) -> _Filled:
        values, notes = {}, []
        for key, part in schema.get("properties", {}).items():
            inner = field._replace(
                path=(*field.path, key.replace("\\", "\\\\").replace(".", "\\.")),
                name=key if stems(key) - _KINDS_OF_VALUE else f"{field.name} {key}",
                description=part.get("description", "") if isinstance(part, dict) else "",
            )
            filled = self.fill(part, inner)
            if filled.notes or key in schema.get("required", ()):
                values[key] = filled.value
                notes += filled.notes
        return _Filled(values, notes)

    def _array(self, schema: Json, field: _Field) -> _Filled:
        items: list[_Filled] = []
        fewest: int = schema.get("minItems", 0)
        for n in range(schema.get("maxItems", max(fewest, MAX_ITEMS))):
            part = (schema.get("prefixItems", [])[n:] or [schema.get("items", {})])[0]
            item = self.fill(part, field._replace(path=(*field.path, str(n)), position=n))
            if not item.notes and n >= fewest:
                break
            items.append(item)
        return _Filled([item.value for item in items], [note for item in items for note in item.notes])

    def _copied(self, schema: Json, field: _Field) -> _Filled | None:
        name, description = stems(field.name), stems(field.description)
        wanted = Wanted(
            schema,
            name - _KINDS_OF_VALUE,
            description - _KINDS_OF_VALUE - self._question,
            self._question,
            is_year="year" in name | description,
        )
        is_the_subject = schema.get("type") == "string" and not wanted.name and name & stems("name title")
        for number, page in self._pages.items():
            if values := [page.title] if is_the_subject else values_on(page, wanted):
                if field.position >= len(values):
                    break
                return _Filled(values[field.position], [{"field": ".".join(field.path), "sources": [number]}])
        return None


def _placeholder(schema: Json) -> Any:
    """Return a value that fits and says nothing, for a required field that no page fills."""
    match schema:
        case {"type": "null"}:
            return None
        case {"enum": [first, *_]}:
            return first
        case {"type": "boolean"}:
            return False
        case {"type": "integer" | "number"}:
            return _number_within(schema)
    text = _FORMATS.get(schema.get("format", ""), "unknown")
    return text.ljust(schema.get("minLength", 0), "?")[: schema.get("maxLength")]


def _number_within(schema: Json) -> Any:
    """Return the number nearest to 0 that the schema's bounds and step allow."""
    above: float = schema.get("exclusiveMinimum", -math.inf)
    below: float = schema.get("exclusiveMaximum", math.inf)
    lowest, highest = schema.get("minimum", above), schema.get("maximum", below)
    step = schema.get("multipleOf", 1)
    nearest = round(min(max(0, lowest), highest) / step)
    numbers = (step * n for n in (nearest, nearest + 1, nearest - 1))
    return next((n for n in numbers if above < n < below and lowest <= n <= highest), (lowest + highest) / 2)
