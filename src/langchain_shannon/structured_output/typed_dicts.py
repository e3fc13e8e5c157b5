"""A `TypedDict`, with LangChain's way to annotate it, as a JSON Schema.

Pydantic refuses `typing.TypedDict` on Python 3.11. LangChain's own conversion is not fit to validate
against: it forbids None in an optional field, and requires every key.
"""

from types import UnionType
from typing import (
    Annotated,
    Any,
    ForwardRef,
    NotRequired,
    Required,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BaseModel, Field, create_model
from typing_extensions import ReadOnly, is_typeddict

from shannon_search.integration import Json


def json_schema_of(typed_dict: type) -> Json:
    """Return the schema. `Annotated[type, default, description]` means what it does in LangChain."""
    names: dict[type, str] = {}
    models: dict[str, type[BaseModel]] = {}

    def convert(kind: Any) -> Any:
        if is_typeddict(kind):
            if kind not in names:  # named before it is built, since it may refer to itself
                names[kind] = f"Model{len(names)}"
                models[names[kind]] = create_model(kind.__name__, __doc__=kind.__doc__, **fields_of(kind))
            return ForwardRef(names[kind])
        origin, arguments = get_origin(kind), get_args(kind)
        if not arguments:
            return kind
        return (Union if origin is UnionType else origin)[tuple(map(convert, arguments))]

    def fields_of(kind: Any) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, hint in get_type_hints(kind, include_extras=True).items():
            inner, settings = _unwrap(hint, is_required=key in kind.__required_keys__)
            # By alias, because a key may be a name that a Pydantic field cannot have.
            fields[f"field{len(fields)}"] = (convert(inner), Field(alias=key, **settings))
        return fields

    convert(typed_dict)
    root = models[names[typed_dict]]
    root.model_rebuild(_types_namespace=models)
    return root.model_json_schema()


def _unwrap(hint: Any, *, is_required: bool) -> tuple[Any, Json]:
    """Return a field's own type, and the settings that its wrappers spell."""
    notes: list[Any] = []
    while (wrapper := get_origin(hint)) in (Annotated, Required, NotRequired, ReadOnly):
        is_required = wrapper is Required or (is_required and wrapper is not NotRequired)
        hint, *more = get_args(hint)
        notes += more
    # A factory makes the key optional without putting a default into the schema.
    settings: Json = {} if is_required else {"default_factory": object}
    match notes:
        case [str(description)]:
            settings["description"] = description
        case [default, str(description)]:
            settings = {**(settings if default is ... else {"default": default}), "description": description}
        case [None | bool() | int() | float() as default]:
            settings = {"default": default}
        case [_, *_]:
            hint = Annotated[hint, *notes]
    return hint, settings
