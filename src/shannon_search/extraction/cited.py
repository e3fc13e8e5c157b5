"""`Cited`: the structured output of any framework's model, with the sources of its values."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from typing import Any, Generic, Self, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    SerializerFunctionWrapHandler,
    ValidationError,
    model_serializer,
    model_validator,
)
from pydantic_core import to_jsonable_python

from shannon_search.answer import Answer, Source
from shannon_search.extraction.filling import fill_schema
from shannon_search.extraction.forcing import FIELD_DESCRIPTION
from shannon_search.extraction.markers import take_markers
from shannon_search.extraction.result import Extraction, reduce_generic
from shannon_search.extraction.schema import MisfitError, Schema, schema_of
from shannon_search.extraction.shapes import Shape
from shannon_search.extraction.written import Written

T = TypeVar("T")

_INSTRUCTIONS = (
    "Record the data that answers the user's question, from the numbered sources. Where they do not give a "
    "value and the schema allows it, use null. Write no [n] markers in `data`. In `citations`, name for each "
    "value the sources that state it. Name none for a value that comes from your own knowledge."
)
_LONGEST_FUNCTION_NAME = 64


class SourcesOfField(BaseModel):
    """The sources of one value."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    field: str = Field(description=FIELD_DESCRIPTION)
    sources: list[int] = Field(description="The numbers of the sources that state the value: 3 for [3].")


class Cited(BaseModel, Generic[T]):
    """The output type for an agent that is to fill your schema and name the sources of each value.

    Give `Cited[YourModel]` to the framework, and its result to `Bibliography.resolve`. A dump holds what
    the model wrote, since `citations` refers to that and your validators may have reordered it.

    The framework validates the data while its strings still hold any markers, and `resolve` again without
    them. Unlike `extract`, this does not need the service to search while a function call is forced.

    Example:
        ```python
        from shannon_search import Bibliography, Cited

        bibliography = Bibliography()
        bibliography.register([{"url": "https://bridge.example/"}])
        cited = Cited[dict[str, int]](data={"opened": 1966}, citations=[{"field": "opened", "sources": [1]}])
        assert bibliography.resolve(cited).citations[0].url == "https://bridge.example/"
        ```
    """

    # Strict structured output needs `additionalProperties: false`.
    model_config = ConfigDict(frozen=True, extra="forbid")

    data: T
    """The filled schema. Its strings may still hold markers."""
    citations: list[SourcesOfField]
    """Each has a `field`, which is a dotted path in `data`, and the numbers of its `sources`."""

    _as_written: Any = PrivateAttr(default=None)
    _as_validated: Any = PrivateAttr(default=None)
    """A copy of the fields, which shows whether the user has changed them since."""

    @classmethod
    def model_parametrized_name(cls, params: tuple[Any, ...]) -> str:
        """Return a name such as `CitedBridge`. It becomes a function's name, which may hold no brackets."""
        words = re.findall(r"[A-Za-z0-9]+", re.sub(r"\w+\.", "", super().model_parametrized_name(params)))
        return "".join(word[0].upper() + word[1:] for word in words)[:_LONGEST_FUNCTION_NAME]

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        cls.__doc__ = cls.__doc__ or _INSTRUCTIONS  # frameworks give the docstring to the model

    @model_validator(mode="wrap")
    @classmethod
    def _keep_what_was_written(cls, fields: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not isinstance(fields, dict) or "data" not in fields:
            return validate(fields)
        as_written = to_jsonable_python(fields, fallback=str)
        try:
            cited = validate(fields)
        except ValidationError:
            cited = validate({**fields, "data": _repair(as_written["data"], _schema_of_data(cls))})
        cited._as_written, cited._as_validated = as_written, deepcopy(vars(cited))
        return cited

    @model_serializer(mode="wrap")
    def _dump_what_was_written(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        # Without a return annotation, the JSON Schema stays that of the fields.
        return deepcopy(self._as_written) if vars(self) == self._as_validated else dump(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_generic(self)


def resolve_cited(cited: Cited[Any] | Mapping[str, Any], sources: Sequence[Source]) -> Extraction[Any]:
    """Return the data without markers, and with a citation for each number that names one of `sources`.

    `cited` may be a `Cited`'s dump, as a checkpointer can give it back. The data is then plain JSON.
    """
    if isinstance(cited, Cited):
        arguments, schema = cited.model_dump(mode="json", by_alias=True), _schema_of_data(type(cited))
    elif isinstance(cited, Mapping) and cited.keys() == Cited.model_fields.keys():
        arguments, schema = to_jsonable_python(cited, fallback=str), schema_of(Any)
    else:
        raise TypeError(f"Expected a Cited, with `data` and `citations`, not {type(cited).__name__}.")
    answer = Answer(text="", sources=list(sources), search_status="found" if sources else "no_sources")
    return fill_schema(schema, arguments, answer)


def _schema_of_data(kind: type[Cited[Any]]) -> Schema:
    annotation = kind.model_fields["data"].annotation
    return schema_of(Any if isinstance(annotation, TypeVar) else annotation)


def _repair(data: Any, schema: Schema) -> Any:
    """Return the data without the slips that `extract` forgives too, such as "1966 [1]" for a number."""
    try:
        written = Written(data, Shape(schema.guide or schema.json))
        take_markers(written, [])
        return written.to_json()
    except MisfitError:
        return data


def __getattr__(name: str) -> type:
    """Find `CitedBridge` by its name, as LangGraph does when it opens a checkpoint."""
    match [kind for kind in Cited.__subclasses__() if kind.__name__ == name]:
        case [kind]:
            return kind
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
