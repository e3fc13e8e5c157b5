import pickle
import re
from datetime import date

import pytest
from pydantic import BaseModel, Field, ValidationError, field_validator

from shannon_search import Bibliography, Cited, Extraction, ExtractionError
from shannon_search.evidence import Verifier
from shannon_search.integration import resolve_cited


class Bridge(BaseModel):
    name: str = Field(min_length=3)
    opened: int = Field(description="The year of opening")
    toll: float | None = None


class Crew(BaseModel):
    names: list[str] = Field(alias="Names")

    @field_validator("names")
    @classmethod
    def sort(cls, names):
        return sorted(names)


WRITTEN = {
    "data": {"name": "Tagus Bridge [2]", "opened": 1966, "toll": 2.1},
    "citations": [{"field": "opened", "sources": [1, 9]}],
}


@pytest.fixture
def bibliography():
    bibliography = Bibliography()
    bibliography.register({"url": f"https://site{number}.example/"} for number in (1, 2, 3))
    return bibliography


def cited_fields(result):
    return [(each.field, each.number) for each in result.citations]


def test_notes_and_markers_become_citations_and_leave_the_data(bibliography):
    result = bibliography.resolve(Cited[Bridge](**WRITTEN))
    assert type(result) is Extraction[Bridge]
    assert result.data == Bridge(name="Tagus Bridge", opened=1966, toll=2.1)
    assert cited_fields(result) == [("name", 2), ("opened", 1)]
    assert result.citations[1].claim == "opened (The year of opening): 1966"
    assert (result.uncited, result.search_status) == (["toll"], "found")
    assert [source.cited for source in result.sources] == [True, True, False]


def test_a_marker_in_a_number_or_a_date_is_no_validation_error(bibliography):
    cited = Cited[tuple[int, date]](data=["1966 [1]", "1966-08-06 [3]"], citations=[])
    assert cited.data == (1966, date(1966, 8, 6))
    assert cited_fields(bibliography.resolve(cited)) == [("0", 1), ("1", 3)]


def test_a_disarmed_footnote_leaves_the_data_and_cites_nothing(bibliography):
    result = bibliography.resolve(Cited[list[str]](data=["Red [3?]", "[2]-Gingerol"], citations=[]))
    assert (result.data, result.citations) == (["Red", "[2]-Gingerol"], [])


@pytest.mark.parametrize(
    "store",
    [
        lambda cited: cited,
        lambda cited: pickle.loads(pickle.dumps(cited)),
        lambda cited: Cited[Crew](**cited.model_dump()),
        lambda cited: Cited[Crew].model_validate_json(cited.model_dump_json()),
    ],
)
def test_a_value_that_a_validator_moves_keeps_its_source(bibliography, store):
    cited = Cited[Crew](data={"Names": ["Zoe", "Ada"]}, citations=[{"field": "Names.0", "sources": [3]}])
    result = bibliography.resolve(store(cited))
    assert (result.data.names, cited_fields(result)) == (["Ada", "Zoe"], [("names.1", 3)])


def test_data_that_the_user_builds_or_changes_is_taken_as_it_is_now(bibliography):
    cited = Cited[Bridge](data=Bridge(name="Tagus", opened=1966), citations=WRITTEN["citations"])
    cited.data.name = "Salazar"
    assert bibliography.resolve(cited).data == Bridge(name="Salazar", opened=1966)


def test_a_dump_resolves_to_plain_json(bibliography):
    result = bibliography.resolve(Cited[Bridge](**WRITTEN).model_dump())
    assert result.data == {"name": "Tagus Bridge", "opened": 1966, "toll": 2.1}
    assert cited_fields(result) == [("name", 2), ("opened", 1)]


def test_the_verifier_takes_the_result():
    sources = Bibliography().register([{"text": "The Tagus Bridge opened in 1966."}])
    result = Verifier().verify(resolve_cited(Cited[Bridge](**WRITTEN), sources))
    assert [(each.field, each.verdict) for each in result.citations] == [("opened", "supported")]


def test_without_sources_every_value_is_uncited():
    result = Bibliography().resolve(Cited[Bridge](**WRITTEN))
    assert (result.uncited, result.search_status) == (["name", "opened", "toll"], "no_sources")


@pytest.mark.parametrize("kind", [Bridge, list[Bridge], dict[str, Bridge | None]])
def test_the_schema_suits_a_function_and_strict_output(kind):
    schema = Cited[kind].model_json_schema()
    assert re.fullmatch(r"Cited\w{1,59}", schema["title"])
    assert schema["title"] == Cited[kind].__name__
    assert schema["description"].startswith("Record the data")
    for each in schema, schema["$defs"]["SourcesOfField"]:
        assert (each["required"], each["additionalProperties"]) == (list(each["properties"]), False)


def test_bad_input_is_named(bibliography):
    with pytest.raises(ValidationError, match=r"data\.opened"):
        Cited[Bridge](data={"name": "Tagus", "opened": "long ago"}, citations=[])
    with pytest.raises(ExtractionError, match="name: String should have at least 3"):
        bibliography.resolve(Cited[Bridge](data={"name": "A [1]", "opened": 1966}, citations=[]))
    with pytest.raises(TypeError, match="not Bridge"):
        bibliography.resolve(Bridge(name="Tagus", opened=1966))
