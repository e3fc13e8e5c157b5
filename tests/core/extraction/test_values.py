"""A value arrives as the model wrote it, whichever way it is asked for and stored."""

import asyncio
import json
import pickle
from decimal import Decimal
from fractions import Fraction
from functools import partial
from typing import Annotated, Any, Literal

import pytest
from langchain_core.caches import InMemoryCache
from llama_index.core import PromptTemplate
from pydantic import Base64Bytes, BaseModel, BeforeValidator, Field, PrivateAttr, WithJsonSchema

from langchain_shannon import ChatShannon
from llama_index.llms.shannon import Shannon
from shannon_search import Extraction, ExtractionError, ShannonClient
from shannon_search.testing import RawReply
from tests.core.extraction.companies import QUESTION, Company, called, cited
from tests.replies import SOURCES, chunk, sse


def langchain(**options):
    return ChatShannon(web_search=True, **options)


def twice(ask):
    """Return the second result, which the emulator has no reply left for."""
    ask()
    again = ask()
    assert again.cached
    return again


WAYS = {
    "client": lambda api, kind: ShannonClient(api=api).extract(QUESTION, kind),
    "async client": lambda api, kind: asyncio.run(ShannonClient(api=api).aextract(QUESTION, kind)),
    "cached client": lambda api, kind: twice(
        partial(ShannonClient(api=api, cache_ttl=60).extract, QUESTION, kind)
    ),
    "langchain": lambda api, kind: langchain(api=api).with_cited_output(kind).invoke(QUESTION),
    "async langchain": lambda api, kind: asyncio.run(
        langchain(api=api).with_cited_output(kind).ainvoke(QUESTION)
    ),
    "streamed langchain": lambda api, kind: next(langchain(api=api).with_cited_output(kind).stream(QUESTION)),
    "cached langchain": lambda api, kind: twice(
        partial(langchain(api=api, cache=InMemoryCache()).with_cited_output(kind).invoke, QUESTION)
    ),
    "llamaindex": lambda api, kind: Shannon(web_search=True, api=api).cited_predict(
        kind, PromptTemplate(QUESTION)
    ),
}


def written(arguments, api, *, streamed=False):
    """Return a reply that holds the JSON text `arguments` to the letter."""
    if api == "chat_completions" or streamed:
        return called(arguments)
    call = {"type": "tool_use", "id": "a", "name": "record_cited_data", "input": "ARGUMENTS"}
    body = json.dumps({"content": [call], "stop_reason": "tool_use", "sources": SOURCES})
    return RawReply(body.replace('"ARGUMENTS"', arguments))


class Sample(BaseModel):
    prices: list[Decimal]
    compound: str
    code: str
    seal: Base64Bytes
    towns: dict[str, int]


SAMPLE = r"""{
    "data": {
        "prices": [12345678901234567.89, 1.50, 2.0],
        "compound": "[6]-Gingerol",
        "code": "sys.argv[1]",
        "seal": "/9j/4A==",
        "towns": "{\"St. Louis\": 280000}"
    },
    "citations": "[{\"field\": \"data\", \"sources\": [2]}, {\"field\": \"towns.St. Louis\", \"sources\": [\"1, 3\"]}]"
}"""  # noqa: E501


@pytest.mark.parametrize("way", WAYS)
def test_every_way_keeps_each_value_and_its_sources(emulator, api, way):
    emulator.script(written(SAMPLE, api, streamed="streamed" in way))
    result = WAYS[way](api, Sample)
    for each in (
        result,
        Extraction[Sample].model_validate_json(result.model_dump_json()),
        Extraction[Sample].model_validate(result.model_dump()),
        pickle.loads(pickle.dumps(result)),
    ):
        data = each.data
        assert list(map(str, data.prices)) == ["12345678901234567.89", "1.50", "2.0"]
        assert (data.compound, data.code, data.seal) == ("[6]-Gingerol", "sys.argv[1]", b"\xff\xd8\xff\xe0")
        assert data.towns == {"St. Louis": 280000}
        assert each.uncited == []
        assert [field for field, number in cited(each) if number != 2] == [r"towns.St\. Louis"] * 2
        assert each.citations[0].claim == "prices: 12345678901234567.89"


@pytest.fixture
def value_of(emulator, client):
    def value_of(kind, text):
        emulator.script(called(f'{{"data": {{"value": {text}}}, "citations": []}}'))
        return client.extract(QUESTION, dict[str, kind]).data["value"]

    return value_of


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (Decimal | None, "19.90", Decimal("19.90")),
        (Decimal, "123456789012345678901234567890", Decimal("123456789012345678901234567890")),
        (Annotated[Decimal, Field(strict=True, decimal_places=2)], "0.10", Decimal("0.10")),
        (Annotated[Decimal, WithJsonSchema({"type": "number"})], "0.10", Decimal("0.10")),
        (Fraction, "0.12345678901234567891", Fraction("0.12345678901234567891")),
        (int, "12345678901234567.0", 12345678901234567),
        (float | str, "1.50", 1.5),
        (Any, "1.50", 1.5),
    ],
)
def test_a_number_keeps_every_digit_that_its_type_can_hold(value_of, kind, text, value):
    assert repr(value_of(kind, text)) == repr(value)


def test_digits_survive_a_server_that_streams_the_arguments_as_an_object(emulator):
    call = {"index": 0, "function": {"name": "record_cited_data", "arguments": {"data": ["NUMBER"]}}}
    events = sse(chunk({"tool_calls": [call]}, "tool_calls", sources=SOURCES), "[DONE]")
    emulator.script(RawReply(events.replace(b'"NUMBER"', b"1.50")))
    assert str(WAYS["streamed langchain"]("chat_completions", list[Decimal]).data[0]) == "1.50"


@pytest.mark.parametrize("way", ["client", "langchain", "streamed langchain", "llamaindex"])
def test_every_way_refuses_nan(emulator, api, way):
    emulator.script(written('{"data": {"depth": NaN}, "citations": []}', api, streamed="streamed" in way))
    with pytest.raises(ExtractionError, match="depth: nan is not a finite number"):
        WAYS[way](api, dict[str, float])


@pytest.mark.parametrize(
    ("kind", "text"),
    [(Any, "[Infinity]"), (float, "-1e999"), (float | Literal["none"], '"nan"'), (list[float], '"[NaN]"')],
)
def test_a_number_that_is_not_finite_is_refused_in_any_spelling(value_of, kind, text):
    with pytest.raises(ExtractionError, match="not a finite number"):
        value_of(kind, text)


def test_nan_may_be_a_name(value_of):
    assert value_of(str, '"Nan"') == "Nan"


FOUNDERS = [{"fullName": "Ada [2]"}]
DATA = {"founded": 1998, "founders": FOUNDERS}
NOTE = {"field": "founded", "sources": [1]}


@pytest.mark.parametrize(
    "changed",
    [
        {"data": json.dumps(DATA)},
        {"data": json.dumps(json.dumps(DATA))},
        {"data": {**DATA, "founders": json.dumps(FOUNDERS)}},
        {"data": json.dumps({**DATA, "founders": [json.dumps(FOUNDERS[0])]})},
        {"data": {**DATA, "listed": "null"}},
        {"citations": json.dumps([NOTE])},
        {"citations": [json.dumps(NOTE)]},
        {"citations": NOTE},
    ],
)
def test_json_in_a_string_is_decoded_where_the_schema_wants_no_string(emulator, client, changed):
    emulator.script(called({"data": DATA, "citations": [NOTE], **changed}))
    result = client.extract(QUESTION, Company)
    assert result.data == Company(founded=1998, founders=[{"fullName": "Ada"}])
    assert cited(result) == [("founded", 1), ("founders.0.full_name", 2)]


@pytest.mark.parametrize(
    ("kind", "value"), [(list[int], [1]), (str, "[1]"), (list[int] | str, "[1]"), (Any, "[1]")]
)
def test_json_in_a_string_stays_where_a_string_may_stand(value_of, kind, value):
    assert value_of(kind, '"[1]"') == value


def test_json_in_a_string_is_held_to_the_limit_on_depth(value_of):
    with pytest.raises(ExtractionError, match="200 levels"):
        value_of(list[Any], json.dumps("[" * 200 + "1" + "]" * 200))


def test_binary_data_outside_a_model_is_cited_and_reloads(extract):
    result = extract(list[Base64Bytes], ["/9j/4A=="], {"0": [1]})
    assert [each.claim for each in result.citations] == ["value: /9j/4A=="]
    assert type(result).model_validate_json(result.model_dump_json()).data == [b"\xff\xd8\xff\xe0"]


@pytest.mark.parametrize(
    ("kind", "text", "value"),
    [
        (Annotated[Decimal, BeforeValidator(lambda price: round(price, 1))], "19.90", Decimal("19.9")),
        (Annotated[list[str], BeforeValidator(json.loads)], r'"[\"a\"]"', ["a"]),
        (str | Decimal, "19.90", Decimal("19.9")),
        (Decimal | float, "19.90", 19.9),
        (int | Decimal | None, "19.90", Decimal("19.90")),
    ],
)
def test_a_validator_or_a_union_gets_the_type_that_the_model_sent(value_of, kind, text, value):
    assert repr(value_of(kind, text)) == repr(value)


def test_pydantics_own_code_costs_no_value_its_source(extract):
    class Firm(BaseModel):
        _seen: bool = PrivateAttr(default=False)
        staff: Annotated[int, BeforeValidator(lambda text: text.replace(",", ""))]
        seal: Base64Bytes

    result = extract(Firm, {"staff": "1,200", "seal": "aGk="}, {"staff": [1], "seal": [2]})
    assert [(each.field, each.number) for each in result.citations] == [("staff", 1), ("seal", 2)]


@pytest.mark.parametrize(
    ("text", "value", "numbers"),
    [
        ("a[1] + b[2]", "a[1] + b[2]", [2]),
        ("北京[1]是首都[2]。", "北京是首都。", [2, 1]),
        ("Kiel[^1]", "Kiel", [2, 1]),
        ("[Source 1] Kiel", "Kiel", [2, 1]),
    ],
)
def test_only_brackets_that_could_be_an_index_need_the_notes_consent(extract, text, value, numbers):
    result = extract(dict[str, str], {"name": text}, {"name": [2]})
    assert (result.data["name"], [each.number for each in result.citations]) == (value, numbers)
