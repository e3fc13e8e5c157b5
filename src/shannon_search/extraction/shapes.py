"""What a schema expects at each place in the data."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any
from urllib.parse import unquote

from pydantic.json_schema import GenerateJsonSchema

from shannon_search.extraction.paths import Step
from shannon_search.wire.request import Json

_TYPES = {str: "string", list: "array", dict: "object", type(None): "null"}
_TIME_FORMATS = ("date", "date-time", "time", "duration")


class GenerateGuide(GenerateJsonSchema):
    """Adds to a JSON Schema what only Pydantic knows. The result is for `Shape`, and is never sent."""

    def generate_inner(self, schema: Any) -> Json:
        """Mark aliases, exact numbers, and the places where the user's code runs."""
        result = dict(super().generate_inner(schema))
        marked = self.resolve_ref_schema(result) if "ref" in schema else result
        if alias := schema.get("validation_alias"):
            choices = alias if isinstance(alias[0], list) else [[alias] if isinstance(alias, str) else alias]
            marked["x-aliases"] = [path[0] for path in choices if len(path) == 1]
        if schema["type"] in ("decimal", "fraction") or result.get("format") == "fraction":
            marked["x-exact"] = True
        if schema["type"] in ("float", "str"):
            marked["x-inexact"] = True  # in a union, it would take the digits that are meant for a Decimal
        is_function = schema["type"].startswith("function-")
        if is_function or schema["type"] == "chain" or _has_own_init(schema):
            marked["x-validator"] = True
        if schema.get("metadata", {}).get("pydantic_js_annotation_functions"):
            marked["x-validator"] = True  # `WithJsonSchema` replaces what is inside, marks and all
        if is_function and schema["function"]["type"] == "with-info":
            # Pydantic's own types, such as `Base64Bytes`, take `info` and never use it.
            module = getattr(schema["function"]["function"], "__module__", None)
            if module != "pydantic.types":
                marked["x-sees-other-fields"] = True
        return result


def _has_own_init(schema: Any) -> bool:
    """Whether building the class runs the user's code. Pydantic's hook for private attributes does not."""
    hook = getattr(schema.get("cls"), "model_post_init", None)
    is_pydantics = getattr(hook, "__name__", None) == "init_private_attributes"
    return bool(schema.get("custom_init") or (schema.get("post_init") and not is_pydantics))


class Shape:
    """One place in a schema, with references followed and the members of unions taken together."""

    def __init__(self, root: Json, nodes: list[Any] | None = None) -> None:
        self._root = root
        self._nodes = [root] if nodes is None else nodes
        self._forms = [form for node in self._nodes for form in self._expand(node, frozenset())]

    def part(self, step: Step) -> "Shape":
        """Return the shape of a list's item, or of a field by its Python name."""
        nodes = [form["properties"][step] for form in self._forms if step in form.get("properties", ())]
        return Shape(
            self._root, nodes or [node for form in self._forms for node in _find_item_schemas(form, step)]
        )

    def declares(self, step: Step) -> bool:
        """Whether `step` is a field, rather than a position or a free key."""
        return any(step in form.get("properties", ()) for form in self._forms)

    def has(self, keyword: str) -> bool:
        """Whether the schema has this keyword here."""
        return any(keyword in form for form in self._forms)

    def spellings(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each field's Python name, with the keys that can fill it in the order of their precedence."""
        for form in self._forms:
            aliases: dict[str, list[str]] = {
                name: field.get("x-aliases", []) if isinstance(field, dict) else []
                for name, field in form.get("properties", {}).items()
            }
            taken = {alias for each in aliases.values() for alias in each}
            for name, own in aliases.items():
                yield name, own if own and name in taken else [*own, name]

    @cached_property
    def choices(self) -> list[Any]:
        """The values that an enum or a constant lists."""
        constants = [form["const"] for form in self._forms if "const" in form]
        return constants + [value for form in self._forms for value in form.get("enum", ())]

    @cached_property
    def types(self) -> set[str]:
        """The JSON types that the schema names. If it names none, any value will do."""
        types = {_TYPES.get(type(choice), "number") for choice in self.choices}
        for form in self._forms:
            implied = ["object"] if "properties" in form else ["array"] if "items" in form else []
            named = form.get("type", implied)
            types.update([named] if isinstance(named, str) else named)
        return types

    def names_type_of(self, value: object) -> bool:
        """Whether the schema asks for a string, a list, an object or null, whichever `value` is."""
        return _TYPES.get(type(value)) in self.types

    def allows_brackets(self) -> bool:
        """Whether a bracket can be part of a valid value, as it cannot be of a number, a date or a choice."""
        return not self.types or bool(self.types & {"array", "object"}) or self.allows_any_text()

    def allows_any_text(self) -> bool:
        """Whether the schema asks for a string that is not a number, a date or a choice."""
        return not self.has("x-exact") and any(
            "string" in form.get("type", ())
            and form.get("format") not in _TIME_FORMATS
            and not form.keys() & {"enum", "const"}
            for form in self._forms
        )

    def description(self) -> str | None:
        """Return a field's description, unless the members of a union each describe it in their own way."""
        descriptions = set(map(self._description_of, self._nodes))
        return descriptions.pop() if len(descriptions) == 1 else None

    def _description_of(self, field: object) -> str | None:
        """A field without a description may have one on its type, unless that is a class's docstring."""
        forms = self._expand(field, frozenset())
        own = (form for form in forms if form is field or not form.keys() & {"properties", "enum"})
        return next((form["description"] for form in own if form.get("description")), None)

    def _expand(self, node: object, followed: frozenset[str]) -> Iterator[Json]:
        if isinstance(node, dict):
            yield node
            if (reference := node.get("$ref")) and reference not in followed:
                yield from self._expand(target_of(reference, self._root), followed | {reference})
            for keyword in "anyOf", "oneOf", "allOf":
                for member in node.get(keyword, ()):
                    yield from self._expand(member, followed)


def _find_item_schemas(form: Json, step: Step) -> list[Any]:
    """Return the schemas for a list's item, or for the value of a key that is not a field."""
    if isinstance(step, str):
        return [form.get("additionalProperties"), *form.get("patternProperties", {}).values()]
    first, rest = form.get("prefixItems", []), form.get("items")
    if isinstance(rest, list):  # a tuple, as drafts before 2020 write it
        first, rest = rest, form.get("additionalItems")
    return [first[step] if step < len(first) else rest]


def target_of(reference: str, root: Json) -> object:
    """Return what a `$ref` points to, or None if that is not inside `root`."""
    start, *steps = unquote(reference).split("/")
    node: Any = root if start == "#" else None
    for step in steps:
        parts = {str(n): part for n, part in enumerate(node)} if isinstance(node, list) else node
        node = parts.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(parts, dict) else None
    return node
