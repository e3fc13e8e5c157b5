"""A validator may reshape the data. A source follows its value, and never lands on another."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from decimal import Decimal
from typing import Annotated, NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    Field,
    HttpUrl,
    WithJsonSchema,
    field_validator,
    model_validator,
)
from typing_extensions import TypedDict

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


@pytest.mark.parametrize(
    ("kind", "larger", "smaller"),
    [
        (HttpUrl, "https://riga.example", "https://kiel.example"),
        (int, "1998", 1989.0),
        (Decimal, 2.5, "1.50"),
        (bool, "yes", 0),
        (date, "2020-02-01", "2020-01-02T00:00:00"),
        (datetime, "2020-01-02 11:00", "2020-01-02T10:00"),
        (timedelta, "PT48H", "PT24H"),
        (str, "1.10", "1.1"),
        (Annotated[str, AfterValidator(lambda port: port.strip().title())], " riga", "KIEL"),
        (tuple[int, int], [2, 1], [1, 2]),
    ],
)
def test_an_item_that_is_converted_and_moved_keeps_its_source(extract, kind, larger, smaller):
    for holder in set[kind], Annotated[list[kind], AfterValidator(sorted)]:
        result = extract(holder, *each_with_its_own_source([larger, smaller]))
        assert result.uncited == []
        assert {(each.field[0], each.number) for each in result.citations} == {("0", 2), ("1", 1)}


def test_a_rewritten_value_keeps_its_source_where_nothing_can_have_moved_it(extract):
    class Route(BaseModel):
        lengths: list[Annotated[int, AfterValidator(lambda n: 2 * n)]]
        ports: Annotated[list[str], AfterValidator(sorted)]

    result = extract(Route, {"lengths": [1, 2], "ports": []}, {"lengths.0": [1], "lengths.1": [2]})
    assert cited(result) == [("lengths.0", 1), ("lengths.1", 2)]


def test_the_aliases_and_defaults_of_dataclasses_and_typed_dicts_survive_sorting(extract):
    @dataclass(order=True)
    class Berth:
        number: Annotated[int, Field(alias="no")]
        depth: int = 7

    class Port(TypedDict):
        berths: Annotated[list[Berth], AfterValidator(sorted), Field(alias="Berths")]

    berths = [{"no": 9, "depth": 7}, {"no": 7, "remark": "ignored"}]
    result = extract(Port, {"Berths": berths}, {"Berths.0": [1], "berths.1": [2]})
    assert cited(result) == [("berths.0.number", 2), ("berths.1.number", 1), ("berths.1.depth", 1)]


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
        (Annotated[list[int], AfterValidator(lambda numbers: [2 * n for n in numbers])], [1, 2]),
        (Annotated[list[str], AfterValidator(lambda ports: sorted(p[0] for p in ports))], ["Riga", "Kiel"]),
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


class SwappedAfter(BaseModel):
    low: int
    high: int

    @model_validator(mode="after")
    def _in_order(self):
        self.low, self.high = self.high * 10, self.low * 10
        return self


class SwappedByAField(BaseModel):
    low: int
    high: int

    @field_validator("high")
    @classmethod
    def _in_order(cls, high, info):
        info.data["low"], high = high * 10, info.data["low"] * 10
        return high


@dataclass
class SwappedAtInit:
    low: int
    high: int

    def __post_init__(self):
        self.low, self.high = self.high * 10, self.low * 10


@pytest.mark.parametrize("kind", [SwappedAfter, SwappedByAField, SwappedAtInit])
def test_fields_that_are_both_swapped_and_rewritten_are_uncited(extract, kind):
    result = extract(tuple[kind, kind], [{"low": 7, "high": 3}] * 2, {"0.low": [1], "1.high": [2]})
    assert result.citations == []


def test_a_schema_written_by_hand_does_not_hide_a_validator(extract):
    kind = Annotated[list[Annotated[list[int], AfterValidator(sorted)]], WithJsonSchema({"type": "array"})]
    assert cited(extract(kind, [[9, 8]], {"0.0": [1], "0.1": [2]})) == [("0.0", 2), ("0.1", 1)]


def test_a_named_tuples_default_has_no_source(extract):
    class Size(NamedTuple):
        width: int
        height: int = 3

    result = extract(Size, [3], {"data": [1]})
    assert (cited(result), result.uncited) == ([("0", 1)], ["1"])


def test_a_validator_that_only_checks_costs_no_citation(extract):
    kind = Annotated[dict[str, list[int]], AfterValidator(lambda data: data)]
    result = extract(kind, {"a": [5, 5], "b": [5, 5]}, {"a.0": [1], "a.1": [2], "b": [3]})
    assert cited(result) == [("a.0", 1), ("a.1", 2), ("b.0", 3), ("b.1", 3)]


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


@given(st.lists(CALLS, max_size=3), st.permutations(range(3)), st.integers(1, 3))
def test_after_shuffling_and_filtering_a_source_is_that_of_an_equal_item(extract, calls, order, kept):
    shuffle = AfterValidator(lambda items: [items[n] for n in order[:kept] if n < len(items)])
    result = extract(Annotated[list[Call], shuffle], *each_with_its_own_source(calls))
    for each in result.citations:
        assert result.data[int(each.field[0])] == Call(**calls[each.number - 1])
