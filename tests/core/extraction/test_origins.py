"""A validator may reshape the data. A source follows its value, and never lands on another."""

from datetime import date
from typing import Annotated

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, HttpUrl, model_validator

from tests.core.extraction.companies import cited


@pytest.mark.parametrize(
    ("kind", "sources"),
    [
        (Annotated[list[str], AfterValidator(sorted)], {"Bergen": 3, "Kiel": 2, "Riga": 1}),
        (Annotated[list[str], AfterValidator(lambda ports: ports[1:])], {"Kiel": 2, "Bergen": 3}),
        (list[Annotated[str, AfterValidator(lambda port: port[0])]], {"R": 1, "K": 2, "B": 3}),
        (set[str], {"Bergen": 3, "Kiel": 2, "Riga": 1}),
    ],
)
def test_a_source_follows_its_item_when_validation_changes_a_list(extract, kind, sources):
    result = extract(
        dict[str, kind], {"ports": ["Riga", "Kiel [2]", "Bergen"]}, {"ports.0": [1], "ports.2": [3]}
    )
    assert {each.claim.removeprefix("ports: "): each.number for each in result.citations} == sources


def test_a_string_that_validation_splits_cites_each_part(extract):
    result = extract(dict[str, Annotated[list[str], BeforeValidator(str.split)]], {"ports": "Riga Kiel [2]"})
    assert cited(result) == [("ports.0", 2), ("ports.1", 2)]


def each_with_its_own_source(items):
    return items, {str(n): [n + 1] for n in range(len(items))}


def test_an_item_that_is_both_rewritten_and_moved_keeps_its_source(extract):
    urls = each_with_its_own_source(["https://riga.example", "https://kiel.example"])
    assert cited(extract(set[HttpUrl], *urls)) == [("0", 2), ("1", 1)]
    lengths = Annotated[list[Annotated[int, BeforeValidator(lambda text: text[:-3])]], AfterValidator(sorted)]
    assert cited(extract(lengths, *each_with_its_own_source(["17 km", "2 km"]))) == [("0", 2), ("1", 1)]


class Leg(BaseModel):
    start: str = Field(alias="from")
    end: str = Field(alias="to")
    mode: str = "ferry"


def test_sorted_objects_are_told_apart_by_which_field_holds_which_value(extract):
    legs = each_with_its_own_source([{"from": "Riga", "to": "Kiel"}, {"from": "Kiel", "to": "Riga"}])
    result = extract(Annotated[list[Leg], AfterValidator(lambda legs: legs[::-1])], *legs)
    assert cited(result) == [("0.start", 2), ("0.end", 2), ("1.start", 1), ("1.end", 1)]


def test_an_item_that_a_validator_adds_has_no_source(extract):
    back = Leg.model_validate({"from": "Kiel", "to": "Oslo"})
    legs = Annotated[list[Leg], AfterValidator(lambda legs: [back, *legs])]
    result = extract(legs, [{"from": "Riga", "to": "Kiel"}], {"0": [1]})
    assert cited(result) == [("1.start", 1), ("1.end", 1)]


@pytest.mark.parametrize(
    ("kind", "items"),
    [
        (list[Annotated[int, AfterValidator(lambda n: 2 * n)]], [1, 2]),
        (set[Annotated[str, AfterValidator(lambda port: port[0])]], ["Riga", "Kiel"]),
    ],
)
def test_items_that_cannot_be_traced_are_uncited(extract, kind, items):
    assert extract(kind, *each_with_its_own_source(items)).uncited == ["0", "1"]


def test_swapped_fields_swap_their_sources_and_keep_their_descriptions(extract):
    class Term(BaseModel):
        start: date = Field(description="The first day")
        end: date

        @model_validator(mode="after")
        def _in_order(self):
            self.start, self.end = sorted([self.start, self.end])
            return self

    result = extract(Term, {"start": "2020-02-01", "end": "2020-01-02"}, {"start": [1], "end": [2]})
    assert [(each.claim, each.number) for each in result.citations] == [
        ("start (The first day): 2020-01-02", 2),
        ("end: 2020-02-01", 1),
    ]


def test_a_source_follows_a_key_that_validation_rewrites(extract):
    staff = dict[Annotated[str, AfterValidator(str.lower)], int]
    result = extract(staff, {"Kiel": 40, "Riga": 7}, {"Kiel": [1], "Riga": [2]})
    assert cited(result) == [("kiel", 1), ("riga", 2)]


def test_a_default_has_no_source_in_an_object_that_is_made_of_a_string(extract):
    parsed = BeforeValidator(lambda text: dict(zip(["from", "to"], text.split("-"), strict=True)))
    result = extract(list[Annotated[Leg, parsed]], ["Riga-Kiel [2]"])
    assert (cited(result), result.uncited) == ([("0.start", 2), ("0.end", 2)], ["0.mode"])


class Call(BaseModel):
    day: date
    berth: float | None = None
    cargo: list[str] = []


CALLS = st.fixed_dictionaries(
    {"day": st.sampled_from(["2020-01-02", "2020-02-01"])},
    optional={
        "berth": st.sampled_from([1, 2, "1", "2.0", None]),
        "cargo": st.lists(st.sampled_from(["oil", "Oil", "crude oil", "", "+"]), max_size=2),
    },
)


@given(st.lists(CALLS, max_size=3))
def test_without_validators_each_item_keeps_its_own_source(extract, calls):
    result = extract(list[Call], *each_with_its_own_source(calls))
    assert result.uncited == []
    assert all(each.number == int(each.field[0]) + 1 for each in result.citations)
