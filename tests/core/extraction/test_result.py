"""An extraction is frozen, and comes back whole from JSON and from a pickle."""

import copy
import pickle
from datetime import date

import pytest
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from shannon_search.extraction import Extraction
from tests.replies import DATA


class Person(BaseModel):
    model_config = ConfigDict(strict=True)

    name: str = Field(alias="title")
    title: str | None = Field(default=None, alias="jobTitle")
    born: date = Field(alias="bornOn")


class Team(BaseModel):
    people: list[Person] = Field(default=[], alias="Members")


def extraction():
    ada = Person(title="Ada", jobTitle="Chief", bornOn=date(1970, 1, 2))
    return Extraction[Team](data=Team(Members=[ada]), uncited=["people.0.name"])


@pytest.mark.parametrize("by_alias", [False, True])
def test_it_round_trips_with_aliases(by_alias):
    before = extraction()
    assert Extraction[Team].model_validate_json(before.model_dump_json(by_alias=by_alias)) == before
    assert Extraction[Team].model_validate(before.model_dump(by_alias=by_alias)) == before


def test_without_its_type_the_data_opens_as_plain_json():
    opened = Extraction.model_validate_json(extraction().model_dump_json())
    assert opened.data == {"people": [{"name": "Ada", "title": "Chief", "born": "1970-01-02"}]}


def test_stored_data_of_another_shape_is_refused_by_field():
    with pytest.raises(ValidationError, match=r"data\.people\.0\.bornOn"):
        Extraction[Team].model_validate_json('{"data": {"people": [{"name": "Ada"}]}}')


def test_a_pickle_and_a_copy_keep_the_type():
    for after in pickle.loads(pickle.dumps(extraction())), copy.deepcopy(extraction()):
        assert after == extraction()
        assert type(after) is Extraction[Team]


def test_it_is_frozen():
    with pytest.raises(ValidationError, match="frozen"):
        extraction().cached = True


def test_the_stored_samples_open_whole():
    opened = Extraction.model_validate_json((DATA / "stored/extraction-1.json").read_bytes())
    assert opened == pickle.loads((DATA / "stored/extraction-1.pickle").read_bytes())
    assert opened.data == {"founded": 1998, "city": "Kiel"}
    assert [(each.field, each.url, each.verdict) for each in opened.citations] == [
        ("founded", "https://nordwind.example/", "supported")
    ]
    assert (opened.uncited, opened.usage.total_tokens) == (["city"], 30)


def test_a_later_format_is_refused():
    with pytest.raises(ValidationError, match="format"):
        Extraction.model_validate_json('{"format": 2, "data": {}}')
