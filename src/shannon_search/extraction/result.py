"""`Extraction`, its citations and its error."""

from contextlib import suppress
from functools import partial
from typing import Any, Generic, Literal, TypeVar

from pydantic import BaseModel, Field, TypeAdapter, ValidationError, ValidationInfo, field_validator
from pydantic_core import to_json

from shannon_search.answer import Answer, SearchStatus, Source, Usage, Verdict, _Frozen, _Text
from shannon_search.errors import ShannonError
from shannon_search.render.quote_links import link_to_quote

T = TypeVar("T")


class ExtractionError(ShannonError):
    """The reply does not hold valid data. The search is spent, and is not repeated.

    The message names the field that failed validation, or says that the reply was cut at `max_tokens` or
    lacks the data. With `cache_ttl`, the same request gets the same reply, and so the same error.
    """

    def __init__(self, message: str, answer: Answer) -> None:
        super().__init__(message)
        self.answer = answer
        """The reply, with its sources and whatever arguments the model wrote."""


class FieldCitation(_Frozen):
    """One source of one value."""

    field: _Text
    """The value's dotted path in Python names, such as `founders.0.name`.

    A dot or a backslash inside a key is escaped with a backslash.
    """
    number: int
    """The number of the source."""
    url: _Text
    """The source's address."""
    title: _Text
    """The source's title."""
    claim: _Text
    """The value as a statement, built from the field's name and description, and a list item's name."""
    description: _Text | None = None
    """What the schema says of the field. An item of a list has the description of the list."""
    verdict: Verdict | None = None
    """Whether the cited page backs the value; None until a `Verifier` has checked it."""
    quote: _Text | None = None
    """The page's own words that back the value."""
    reason: _Text | None = None
    """One short sentence on why the verdict is not `"supported"`."""

    @property
    def quote_url(self) -> str:
        """The address that opens the page at `quote`, like `Citation.quote_url`."""
        return link_to_quote(self.url, self.quote)


class Extraction(_Frozen, Generic[T]):
    """Data from one search. Each value either has a citation or is listed in `uncited`.

    The cap, the cache and `on_no_sources` apply as to any search.

    - **Schemas** may have nesting, lists, dicts, unions, enums, dates, aliases, generics and recursion, and
      may be a list, such as `list[Bridge]`. A field with a nested `AliasPath` cannot be filled, since
      Pydantic leaves that path out of the schema. Patterns and length limits that self-hosted servers cannot
      compile are checked on the reply alone. LangChain's `with_cited_output` also takes a `TypedDict` or a
      JSON Schema; the data is then plain JSON, checked against it.
    - **Values.** A `Decimal` keeps every digit, though a `TypedDict` or a JSON Schema gives floats. `NaN` is
      an error. A list or an object that comes as a JSON string is decoded.
    - **Paths.** A citation's `field` and `uncited` name single values, as in `founders.0.name`. `None`, an
      empty list and a computed field are in neither.
    - **Sources.** The model names sources in `citations`, where a list or an object stands for all that it
      holds. A marker inside a string counts too, and is removed from the value, as is a `[3?]`. An unknown
      field or number cites nothing. Brackets stay where they are likely data: at a value's start
      (`[6]-Gingerol`), inside a word, when they name no source, or joined to a word whose entry in
      `citations` names other sources (`sys.argv[1]`).
    - **Validators.** A value that its own validator rewrites keeps its source. Under a validator of a whole
      list or object, or one that takes `info`, it may move within that, but must stay as written, apart from
      case, outer spaces and Pydantic's conversions. Anything else is uncited.
    - **Storing.** `Extraction[YourModel].model_validate_json` reads what `model_dump_json` wrote, provided
      that your model reads what it dumps; its validators run again. Plain `Extraction` opens the data as
      JSON. Pickle works too.
    """

    format: Literal[1] = 1
    """The version of the stored form."""
    data: T
    """The filled schema."""
    sources: list[Source] = Field(default_factory=list)
    """Every result that the model was given."""
    citations: list[FieldCitation] = Field(default_factory=list)
    """One for each value and source, in the order of the data."""
    uncited: list[_Text] = Field(default_factory=list)
    """The paths of the values that have no source: the model's memory, or a default. None is not a value."""
    search_status: SearchStatus = "off"
    """`"no_sources"` means that the data was written without search results."""
    usage: Usage | None = None
    """The tokens billed, if the API reported them."""
    cached: bool = False
    """Whether another request paid for this one, so that it cost no search and no tokens."""

    @field_validator("data", mode="wrap")
    @classmethod
    def _read_dumped_data(cls, data: Any, validate: Any, info: ValidationInfo) -> Any:
        """Read Python names too: Pydantic writes those, but reads only aliases."""
        if not isinstance(data, dict | list):
            return validate(data)
        kind: Any = cls.model_fields["data"].annotation
        schema, text = TypeAdapter(kind), to_json(data, fallback=str)
        read = (
            partial(schema.validate_json, text)
            if info.mode == "json"
            else partial(schema.validate_python, data)
        )
        # Names alone come first, since one field's alias may be another's name.
        with suppress(ValidationError):
            by_name = read(by_alias=False, by_name=True)
            if schema.dump_json(by_name, by_alias=False, fallback=str, warnings=False) == text:
                return by_name
        return read(by_alias=True, by_name=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduce_generic(self)


def reduce_generic(model: BaseModel) -> tuple[Any, ...]:
    """Pickle finds a class by its name, and `Extraction[Company]` has none that can be imported."""
    generic = model.__pydantic_generic_metadata__
    return _blank, (generic["origin"] or type(model), *generic["args"]), model.__getstate__()


def _blank(kind: Any, *schema: Any) -> Any:
    return object.__new__(kind[schema] if schema else kind)
