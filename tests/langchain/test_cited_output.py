"""`with_cited_output`."""

import asyncio
import pickle
from typing import Annotated, Literal, NotRequired, TypedDict

import jsonschema
import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.callbacks import UsageMetadataCallbackHandler
from langchain_core.exceptions import ModelError
from langchain_core.prompts import ChatPromptTemplate
from pydantic import Field

from langchain_shannon import ChatShannon
from shannon_search import Extraction, ExtractionError, NoSourcesError, SearchLimitError
from tests.core.extraction.companies import NORDWIND, QUESTION, Company, called, cited, recorded
from tests.replies import collected


def only(items):
    (item,) = items
    return item


async def by_events(chain):
    events = await collected(chain.astream_events(QUESTION, version="v2"))
    return events[-1]["data"]["output"]


WAYS = {
    "invoke": lambda chain: chain.invoke(QUESTION),
    "ainvoke": lambda chain: asyncio.run(chain.ainvoke(QUESTION)),
    "batch": lambda chain: only(chain.batch([QUESTION])),
    "stream": lambda chain: only(chain.stream(QUESTION)),
    "astream": lambda chain: only(asyncio.run(collected(chain.astream(QUESTION)))),
    "events": lambda chain: asyncio.run(by_events(chain)),
}


@pytest.mark.parametrize("options", [{}, {"streaming": True, "output_version": "v1"}], ids=["plain", "v1"])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_gives_what_the_client_gives(emulator, client, api, way, options):
    emulator.script(NORDWIND, NORDWIND)
    result = WAYS[way](ChatShannon(web_search=True, api=api, **options).with_cited_output(Company))
    assert result == client.extract(QUESTION, Company)
    assert emulator.searches == 2


def test_a_bound_model_keeps_its_parameters_and_its_callbacks_see_the_usage(emulator):
    emulator.script(NORDWIND)
    usage = UsageMetadataCallbackHandler()
    model = ChatShannon().bind(web_search=True, temperature=0.5).with_config(callbacks=[usage])
    chain = ChatPromptTemplate(["Who founded {name}, and when?"]) | model.with_cited_output(Company)
    result = chain.invoke({"name": "Nordwind"})
    body = emulator.requests[0].body
    assert (body["temperature"], body["messages"]) == (0.5, [{"role": "user", "content": QUESTION}])
    assert only(usage.usage_metadata.values())["total_tokens"] == result.usage.total_tokens > 0


def test_with_search_off_it_refuses_before_any_request(emulator):
    searching = ChatShannon(web_search=True)
    for model in ChatShannon(), searching.bind(web_search=False):
        with pytest.raises(ValueError, match="web_search=True"):
            model.with_cited_output(Company)
    with pytest.raises(ValueError, match="web_search=True"):
        searching.with_cited_output(Company).invoke(QUESTION, web_search=False)
    assert emulator.requests == []


@pytest.mark.parametrize("cache", [lambda: {"cache_ttl": 60}, lambda: {"cache": InMemoryCache()}])
def test_the_caches_and_the_cap_apply(emulator, cache):
    emulator.script(NORDWIND)
    chain = ChatShannon(web_search=True, max_searches_per_day=1, **cache()).with_cited_output(Company)
    first, second = chain.invoke(QUESTION), chain.invoke(QUESTION)
    assert (second.cached, second.citations) == (True, first.citations)
    with pytest.raises(SearchLimitError):
        chain.invoke("Who founded Südwind?")


def test_on_no_sources_applies(emulator):
    emulator.daily_searches = 0
    with pytest.raises(NoSourcesError):
        ChatShannon(web_search=True, on_no_sources="raise").with_cited_output(Company).invoke(QUESTION)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (recorded({"founded": "long ago"}), "founded"),
        (called('{"data": {"founded": 19', finish_reason="length"), "max_tokens"),
        (called('{"data": {"founded": 19'), "not valid JSON"),
    ],
)
def test_bad_data_raises_an_error_that_middleware_does_not_retry(emulator, way, reply, cause):
    emulator.script(reply)
    with pytest.raises(ExtractionError, match=cause) as caught:
        WAYS[way](ChatShannon(web_search=True).with_cited_output(Company))
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, ModelError)
    assert (error.is_retryable, len(error.answer.sources), len(emulator.requests)) == (False, 3, 1)


class Owner(TypedDict, total=False):
    name: str
    owners: "list[Owner] | None"


class Firm(TypedDict):
    """A company."""

    founded: Annotated[int, ..., "The year of founding"]
    city: str | None
    _kind: NotRequired[Literal["public", "private"]]
    staff: Annotated[int | None, None, "How many work there"]
    ships: NotRequired[Annotated[int, Field(ge=0)]]
    owner: Owner


OWNER = {"properties": {"name": {"type": "string"}, "owners": {"items": {"$ref": "#/definitions/owner"}}}}
FIRM = {
    "$schema": "http://json-schema.org/draft-07/schema#",
    "type": "object",
    "properties": {
        "founded": {"type": "integer", "description": "The year of founding"},
        "city": {"type": ["string", "null"]},
        "ships": {"$ref": "#/properties/founded", "minimum": 0},
        "owner": {"$ref": "#/definitions/owner"},
    },
    "required": ["founded"],
    "definitions": {"owner": OWNER},
}
FORMS = {
    "TypedDict": Firm,
    "JSON Schema": FIRM,
    "function": {"name": "firm", "parameters": FIRM},
    "tool": {"type": "function", "function": {"name": "firm", "parameters": FIRM}},
    "input_schema": {"name": "firm", "input_schema": FIRM},
}


@pytest.mark.parametrize("form", FORMS)
def test_the_other_forms_of_a_schema_give_validated_json(emulator, form):
    data = {"founded": 1998, "city": None, "ships": 4, "owner": {"owners": [{"name": "Ada"}]}}
    good = recorded(data, {"founded": [1], "owner": [2]})
    emulator.script(good, recorded({**data, "owner": {"owners": [{"name": 7}]}}))
    chain = ChatShannon(web_search=True).with_cited_output(FORMS[form])
    result = chain.invoke(QUESTION)
    assert (result.data, result.uncited) == (data, ["ships"])
    assert cited(result) == [("founded", 1), ("owner.owners.0.name", 2)]
    assert result.citations[0].claim == "founded (The year of founding): 1998"
    assert Extraction.model_validate_json(result.model_dump_json()) == result
    sent = emulator.requests[0].body["tools"][0]["function"]["parameters"]
    jsonschema.validate(good.tool_calls[0]["arguments"], sent)
    with pytest.raises(ExtractionError, match=r"owner\.owners\.0\.name"):
        chain.invoke(QUESTION)


@pytest.mark.filterwarnings("error")
def test_a_json_schema_may_be_a_list_and_describe_a_field_by_reference(emulator):
    pair = {"prefixItems": [{"type": "string"}, {"properties": {"built": {"$ref": "#/$defs/year"}}}]}
    schema = {"type": "array", "items": pair, "$defs": {"year": {"description": "A year"}}}
    emulator.script(recorded([["Aurora", {"built": 1998}]], {"0.1": [1]}))
    result = ChatShannon(web_search=True).with_cited_output(schema).invoke(QUESTION)
    assert [citation.claim for citation in result.citations] == ["built (A year): 1998"]
    assert type(result).model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(
    ("draft", "positive"), [("07", {"exclusiveMinimum": 0}), ("04", {"minimum": 0, "exclusiveMinimum": True})]
)
@pytest.mark.parametrize("more", [False, {"type": "string"}])
def test_a_schema_of_an_earlier_draft_is_sent_as_a_valid_one_that_means_the_same(
    emulator, draft, positive, more
):
    items = [{"type": "string"}, {"type": "integer", "description": "A year", **positive}]
    fields = {
        "ship": {"type": "array", "items": items, "additionalItems": more},
        "sold": {"$ref": "#/properties/ship/items/1"},
    }
    schema = {"$schema": f"http://json-schema.org/draft-{draft}/schema#", "properties": fields}
    emulator.script(recorded({"ship": '["Aurora", 1998]', "sold": 2001}, {"sold": [1]}))
    result = ChatShannon(web_search=True).with_cited_output(schema).invoke(QUESTION)
    assert result.data["ship"] == ["Aurora", 1998]
    assert [citation.claim for citation in result.citations] == ["sold (A year): 2001"]
    sent = emulator.requests[0].body["tools"][0]["function"]["parameters"]
    jsonschema.Draft202012Validator.check_schema(sent)
    as_sent, as_given = (
        jsonschema.Draft202012Validator(sent),
        jsonschema.validators.validator_for(schema)(schema),
    )
    for data in (
        *({"ship": each} for each in (["a", 1], ["a", 0], [1], ["a", 1, "b"], ["a", 1, 2])),
        {"sold": 0},
    ):
        assert as_sent.is_valid({"data": data, "citations": []}) == as_given.is_valid(data)


@pytest.mark.parametrize(
    ("schema", "cause"),
    [
        ({"properties": {"a": {"type": "text"}}}, r"properties\.a\.type"),
        ({"properties": {"a": {"$ref": "#/$defs/gone"}}}, "gone"),
        ({"properties": {"a": {"$ref": "other.json"}}}, r"other\.json"),
        ({"name": "firm"}, "parameters"),
        ({"founded": "int"}, "not a JSON Schema"),
    ],
)
def test_a_broken_json_schema_is_refused_at_once(emulator, schema, cause):
    with pytest.raises(ValueError, match=cause):
        ChatShannon(web_search=True).with_cited_output(schema)
