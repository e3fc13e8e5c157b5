"""`extract`: one search with one forced function, and an error for a reply without valid data."""

import asyncio
import pickle
from dataclasses import dataclass
from datetime import date

import jsonschema
import pytest
from pydantic import BaseModel, ConfigDict, Field, HttpUrl, field_validator

from shannon_search import (
    Extraction,
    ExtractionError,
    NoSourcesError,
    NoSourcesWarning,
    SearchLimitError,
    ShannonClient,
)
from shannon_search.testing import Reply
from tests.core.extraction.companies import (
    NORDWIND,
    NORDWIND_CITED,
    QUESTION,
    Company,
    Founder,
    Sector,
    called,
    cited,
    recorded,
)
from tests.replies import SOURCES


@pytest.mark.parametrize("is_async", [False, True])
def test_one_search_gives_each_value_with_its_source(emulator, api, is_async):
    emulator.script(NORDWIND)
    client = ShannonClient(api=api)
    result = (
        asyncio.run(client.aextract(QUESTION, Company)) if is_async else client.extract(QUESTION, Company)
    )
    assert result.data == Company(
        founded=1998,
        founders=[Founder(fullName="Ada Berg", born=date(1970, 1, 2)), Founder(fullName="Tom Roe")],
        sector=Sector.ENERGY,
    )
    assert cited(result) == NORDWIND_CITED
    assert result.uncited == ["founders.0.born", "sector"]
    assert (result.citations[1].url, result.citations[1].title) == ("https://site.example/2", "Page 2")
    assert [source.cited for source in result.sources] == [True, True, False]
    assert (result.search_status, result.cached, emulator.searches) == ("found", False, 1)
    assert result.usage.total_tokens > 0
    assert Extraction[Company].model_validate_json(result.model_dump_json()) == result
    assert pickle.loads(pickle.dumps(result)) == result


def test_the_request_is_the_bare_question_and_one_forced_function(emulator, client):
    emulator.script(NORDWIND)
    client.extract(QUESTION, Company, max_tokens=500, extra_body={"tool_choice": "none", "team": "a"})
    (request,) = emulator.requests
    body, (tool,) = request.body, request.body["tools"]
    assert body["messages"] == [{"role": "user", "content": QUESTION}]
    assert (body["web_search"], body["max_tokens"], body["team"]) == (True, 500, "a")
    assert body["tool_choice"]["function"]["name"] == tool["function"]["name"]
    checker = jsonschema.Draft202012Validator(tool["function"]["parameters"])
    assert checker.is_valid(NORDWIND.tool_calls[0]["arguments"])
    assert not checker.is_valid({"data": {"founded": 1, "founders": [{}]}, "citations": []})


def test_what_a_servers_grammar_cannot_express_is_checked_here_and_not_sent(emulator, extract):
    class Office(BaseModel):
        site: HttpUrl
        postcode: str = Field(pattern=r"^\d{5}$", description="As on a letter.")
        phone: str = Field(pattern="[0-9]")
        pattern: str = Field(pattern="^[A-Z]{2}$", examples=[{"pattern": "a"}])

    data = {"site": "https://a.example/", "postcode": "2410", "phone": "none", "pattern": "DE"}
    with pytest.raises(ExtractionError, match=r"postcode: .*; phone: "):
        extract(Office, data)
    sent = emulator.requests[0].body["tools"][0]["function"]["parameters"]["properties"]["data"]["properties"]
    assert "maxLength" not in sent["site"]
    assert [field.get("pattern") for field in sent.values()] == [None, None, None, "^[A-Z]{2}$"]
    assert sent["postcode"]["description"] == "As on a letter.\nMust match the regular expression ^\\d{5}$"
    assert sent["pattern"]["examples"] == [{"pattern": "a"}]


class Unit(BaseModel):
    name: str
    parts: list["Unit"] = []


def test_a_schema_may_refer_to_itself(extract):
    result = extract(Unit, {"name": "a", "parts": [{"name": "b"}]}, {"parts.0.name": [1]})
    assert (cited(result), result.uncited) == ([("parts.0.name", 1)], ["name"])


def test_a_list_of_dataclasses_is_a_schema_too(extract):
    @dataclass
    class Port:
        name: str

    result = extract(list[Port], [{"name": "Kiel"}, {"name": "Riga"}], {"1": [2]})
    assert (result.data[0], cited(result), result.uncited) == (Port("Kiel"), [("1.name", 2)], ["0.name"])


def test_a_strict_model_takes_dates_and_enums(extract):
    class Listing(BaseModel):
        model_config = ConfigDict(strict=True)
        day: date
        sector: Sector

    assert extract(Listing, {"day": "2001-02-03", "sector": "energy"}).data.day == date(2001, 2, 3)


@pytest.mark.parametrize("schema", ["Company", None, Company(founded=1), type("Plain", (), {})])
def test_what_is_no_schema_is_refused_before_a_search(emulator, client, schema):
    with pytest.raises(TypeError, match=r"(?i)schema"):
        client.extract(QUESTION, schema)
    assert emulator.requests == []


def test_the_cache_and_the_cap_apply(emulator):
    client = ShannonClient(cache_ttl=60, max_searches_per_day=1)
    emulator.script(NORDWIND)
    first, second = client.extract(QUESTION, Company), client.extract(QUESTION, Company)
    assert (second.cached, second.usage.total_tokens, second.citations) == (True, 0, first.citations)
    with pytest.raises(SearchLimitError):
        client.extract(QUESTION, Unit)
    assert len(emulator.requests) == 1


def test_without_sources_every_value_is_uncited_and_the_caller_is_told(emulator, client):
    emulator.script(*[recorded({"founded": 1998}, {"founded": [1]}, sources=())] * 2)
    with pytest.warns(NoSourcesWarning) as caught:
        result = client.extract(QUESTION, Company)
    assert (result.search_status, result.citations, result.uncited) == ("no_sources", [], ["founded"])
    assert caught[0].filename == __file__
    with pytest.raises(NoSourcesError):
        client.extract(QUESTION, Company, on_no_sources="raise")


FAULTS = {
    "founders.0.born: ": recorded({"founded": 1, "founders": [{"fullName": "A", "born": "soon"}]}),
    "founded: Field required": recorded({}),
    "and 2 more": recorded({"founded": 1, "founders": [{}] * 12}),
    "data: Input should be an object": recorded(None),
    "max_tokens": recorded({"founded": 19}, finish_reason="length"),
    "lacks the function call": Reply("In 1998 [1].", sources=SOURCES),
    "record_cited_data": Reply(sources=SOURCES, tool_calls=[{"name": "other", "arguments": {"data": {}}}]),
    "no `data`": called({"founded": 1998}),
    "different data": Reply(sources=SOURCES, tool_calls=[*NORDWIND.tool_calls, *recorded({}).tool_calls]),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_reply_without_valid_data_raises_with_its_sources_and_is_not_retried(emulator, api, cause):
    emulator.script(FAULTS[cause])
    with pytest.raises(ExtractionError, match=cause) as caught:
        ShannonClient(api=api).extract(QUESTION, Company)
    error = pickle.loads(pickle.dumps(caught.value))
    assert [source.url for source in error.answer.sources] == [source["url"] for source in SOURCES]
    assert len(emulator.requests) == 1


def test_arguments_that_are_not_json_are_not_mended(emulator, client):
    emulator.script(called('{"data": {"founded": 19'))
    with pytest.raises(ExtractionError, match="not valid JSON"):
        client.extract(QUESTION, Company)


def test_a_validator_that_crashes_does_not_cost_the_sources(extract):
    class Priced(BaseModel):
        currency: str

        @field_validator("currency")
        @classmethod
        def _sign(cls, code):
            return {"EUR": "€"}[code]

    with pytest.raises(ExtractionError, match="KeyError") as caught:
        extract(Priced, {"currency": "XXX"})
    assert len(caught.value.answer.sources) == 3
