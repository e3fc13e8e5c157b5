"""From a schema to the one function that the model must call."""

import re
from typing import Any

from shannon_search.extraction.schema import Schema
from shannon_search.wire.request import Json, function_choice

FUNCTION = "record_cited_data"

# The instructions travel here, so that the messages, and with them the search, stay the user's own.
_INSTRUCTIONS = (
    "Record the data that answers the user's question, from the numbered search results. Where the results "
    "do not give a value and the schema allows it, use null. In `citations`, name for each value the results "
    "that state it. Name none for a value that comes from your own knowledge."
)
FIELD_DESCRIPTION = (
    "The dotted path of a value inside `data`, such as `people.0.name`. The path of a list or an "
    "object stands for all that it holds. Put a backslash before a dot or backslash in a key."
)
_CITATION = {
    "type": "object",
    "properties": {
        "field": {"type": "string", "description": FIELD_DESCRIPTION},
        "sources": {
            "type": "array",
            "items": {"type": "integer"},
            "description": "The numbers of the search results that state the value.",
        },
    },
    "required": ["field", "sources"],
}
_DEFINITIONS = ("$defs", "definitions")
_DEFINED = tuple(f"#/{name}/" for name in _DEFINITIONS)
_SCHEMAS_BY_NAME = (*_DEFINITIONS, "properties", "patternProperties", "dependentSchemas", "dependencies")
_VALUES = ("const", "default", "enum", "examples")
# llama.cpp compiles a pattern to a grammar. It needs both anchors, and fails on flags, lookarounds and most
# escapes, even `\d`. Such a pattern is given to the model in the description instead.
_PORTABLE_PATTERN = re.compile(r"\^(?:[^\\(]|\((?!\?))*\$")
# It also fails on a length limit in the thousands, such as the one that Pydantic gives every `HttpUrl`.
_LARGEST_PORTABLE_LIMIT = 1000


def forcing_params(schema: Schema) -> Json:
    """Return the parameters that make a request an extraction."""
    data = _adapt(schema.json)
    definitions = {name: data.pop(name) for name in _DEFINITIONS if name in data}
    for name in "$schema", "$id":  # either would make `data` a document of its own, without the definitions
        data.pop(name, None)
    parameters = {
        "type": "object",
        "properties": {"data": data, "citations": {"type": "array", "items": _CITATION}},
        "required": ["data", "citations"],
        **definitions,
    }
    function = {"name": FUNCTION, "description": _INSTRUCTIONS, "parameters": parameters}
    return {"tools": [{"type": "function", "function": function}], "tool_choice": function_choice(FUNCTION)}


def _adapt(node: Any) -> Any:
    """Copy a schema for its place under `data`, in the 2020 draft and in forms that servers take.

    The reply is validated against the original, so no check is lost.
    """
    if isinstance(node, list):
        return [_adapt(each) for each in node]
    if not isinstance(node, dict):
        return node
    copy: Json = {}
    for keyword, part in node.items():
        if keyword in _SCHEMAS_BY_NAME and isinstance(part, dict):
            copy[keyword] = {name: _adapt(each) for name, each in part.items()}
        else:
            copy[keyword] = part if keyword in _VALUES else _adapt(part)
    _upgrade_draft(copy)
    if isinstance(copy.get("items"), bool) and not copy.pop("items"):  # llama.cpp refuses a boolean here
        length = len(copy.get("prefixItems", ()))
        copy["maxItems"] = min(length, copy.get("maxItems", length))
    if isinstance(pattern := copy.get("pattern"), str) and not _PORTABLE_PATTERN.fullmatch(pattern):
        rule = f"Must match the regular expression {copy.pop('pattern')}"
        copy["description"] = f"{copy.get('description', '')}\n{rule}".lstrip()
    for limit in "maxLength", "maxItems":
        if isinstance(copy.get(limit), int) and copy[limit] > _LARGEST_PORTABLE_LIMIT:
            del copy[limit]
    reference = copy.get("$ref")
    # Definitions stay at the root, where servers look for them.
    if isinstance(reference, str) and f"{reference}/".startswith("#/") and not reference.startswith(_DEFINED):
        copy["$ref"] = f"#/properties/data{reference[1:]}"
    return copy


def _upgrade_draft(node: Json) -> None:
    """Rewrite the keywords of earlier drafts that are invalid without their `$schema`."""
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node["items"]
        node["items"] = node.pop("additionalItems", True)
    if isinstance(node.get("$ref"), str):
        node["$ref"] = re.sub(r"/items(?=/\d)", "/prefixItems", node["$ref"])
    for flag, bound in ("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum"):
        if isinstance(node.get(flag), bool) and node.pop(flag):
            node[flag] = node.pop(bound)


def refuse_unsearched(params: Json) -> None:
    """Raise if `params` ask for cited data with search off."""
    if params.get("tool_choice") == function_choice(FUNCTION) and not params.get("web_search"):
        raise ValueError(
            "Cited data needs web_search=True: without a search there is nothing to cite. "
            "Set it on the model, or use plain structured output."
        )
