"""From a schema to the one function that the model must call."""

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
_CITATION = {
    "type": "object",
    "properties": {
        "field": {
            "type": "string",
            "description": (
                "The dotted path of a value inside `data`, such as `people.0.name`. The path of a list or an "
                "object stands for all that it holds. Put a backslash before a dot or backslash in a key."
            ),
        },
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


def forcing_params(schema: Schema) -> Json:
    """Return the parameters that make a request an extraction."""
    data = _nested(schema.json)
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


def _nested(node: Any) -> Any:
    """Copy a schema for its place under `data`. Its definitions stay at the root, where servers look."""
    if isinstance(node, list):
        return [_nested(each) for each in node]
    if not isinstance(node, dict):
        return node
    copy = {name: _nested(part) for name, part in node.items()}
    reference = node.get("$ref")
    if isinstance(reference, str) and f"{reference}/".startswith("#/") and not reference.startswith(_DEFINED):
        copy["$ref"] = f"#/properties/data{reference[1:]}"
    return copy


def refuse_unsearched(params: Json) -> None:
    """Raise if `params` ask for cited data with search off."""
    if params.get("tool_choice") == function_choice(FUNCTION) and not params.get("web_search"):
        raise ValueError(
            "Cited data needs web_search=True: without a search there is nothing to cite. "
            "Set it on the model, or use plain structured output."
        )
