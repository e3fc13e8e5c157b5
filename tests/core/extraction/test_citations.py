"""Which value gets which source. Every value has a citation or is listed as uncited."""

from typing import Annotated, Any, Literal

import pytest
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, RootModel

from tests.core.extraction.companies import QUESTION, Company, called, cited

TWO_FOUNDERS = {"founded": 1998, "founders": [{"fullName": "Ada"}, {"fullName": "Tom"}]}
ADA, TOM = "founders.0.full_name", "founders.1.full_name"


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("founders", [ADA, TOM]),
        ("founders.1", [TOM]),
        ("founders.1.fullName", [TOM]),
        ("founders.1.full_name", [TOM]),
        ("founders[1].fullName", [TOM]),
        ("data.founded", ["founded"]),
        ("data", ["founded", ADA, TOM]),
        *((unknown, []) for unknown in ("", "found", "founded.year", "founders.2", "founders.-1")),
        ("listed", []),
    ],
)
def test_a_note_covers_the_leaves_under_its_path(extract, path, fields):
    result = extract(Company, TWO_FOUNDERS, {path: [2]})
    assert cited(result) == [(field, 2) for field in fields]
    assert result.uncited == [field for field in ("founded", ADA, TOM) if field not in fields]


@pytest.mark.parametrize(
    ("given", "numbers"),
    [([3, 9, 1, 3], [3, 1]), (["2", "[3]", 1.0], [2, 3, 1]), (2, [2]), ([True, 1.5, None, -1, 0, "x"], [])],
)
def test_only_a_number_of_a_source_cites(extract, given, numbers):
    result = extract(Company, {"founded": 1998}, {"founded": given})
    assert cited(result) == [("founded", number) for number in numbers]
    assert result.uncited == ([] if numbers else ["founded"])


@pytest.mark.parametrize(
    "given", [["1, 2"], "1,2", "[1, 2]", '["1", "2"]', "[1][2]", ["1-2"], "1 and 2", [[1], "Source 2"]]
)
def test_numbers_may_be_written_as_in_a_marker(extract, given):
    assert cited(extract(Company, {"founded": 1998}, {"founded": given})) == [("founded", 1), ("founded", 2)]


def test_a_number_means_the_source_with_that_index(extract):
    sources = [{"index": 7, "url": "https://seven.example/"}]
    result = extract(Company, {"founded": 1998}, {"founded": [1, 7]}, sources=sources)
    assert [citation.url for citation in result.citations] == ["https://seven.example/"]


@pytest.mark.parametrize("notes", [None, "founded", {"founded": [1]}, [None, {"field": 1, "sources": [1]}]])
def test_notes_of_another_shape_cite_nothing_and_the_data_stays(emulator, client, notes):
    emulator.script(called({"data": {"founded": 1998}, "citations": notes}))
    assert client.extract(QUESTION, Company).uncited == ["founded"]


class Said(BaseModel):
    text: str


@pytest.mark.parametrize(
    ("written", "value", "numbers"),
    [
        ("Kiel [1]", "Kiel", [1]),
        ("It is old [1][3]. It is tall [1], [2].", "It is old. It is tall.", [1, 3, 2]),
        ("Kiel [1, 2] and Riga", "Kiel and Riga", [1, 2]),
        ("基尔【2】", "基尔", [2]),
        ("One [1]\n\nTwo", "One\n\nTwo", [1]),
        ("Kiel [1, 9]", "Kiel", [1]),
        ("Kiel[1][2]", "Kiel", [1, 2]),
        ("[6]-Gingerol [2]", "[6]-Gingerol", [2]),
        ("a[10] [1]", "a[10]", [1]),
        ("Kiel ([1])", "Kiel", [1]),
        ("Kiel (Source: [1])", "Kiel", [1]),
        ("Kiel [1] and [2]", "Kiel", [1, 2]),
        ("calix[2]arene [1]", "calix[2]arene", [1]),
        *((text, text, []) for text in ("[18]annulene", "sizes [8-12]", "x [12, 24]", "a[10]")),
        *((text, text, []) for text in ("Report [2024]", "`a[1]`", "[1, 2]", " spaced ", "")),
    ],
)
def test_a_marker_in_a_string_cites_and_is_removed(extract, written, value, numbers):
    result = extract(Said, {"text": written})
    assert (result.data.text, [citation.number for citation in result.citations]) == (value, numbers)


@pytest.mark.parametrize(
    "text",
    [
        *("[6]-Gingerol", "[60]Fullerene", "[2]-Gingerol", "[2] Kiel", " [1], [2] Kiel"),
        *("Kiel [9]", "sizes [2-12]", "grid[1][10]", "pure [2]-Gingerol", "a [2]Catenane", "rows[1].name"),
    ],
)
def test_a_bracket_that_opens_a_value_or_a_word_or_names_no_source_is_data(extract, text):
    result = extract(Said, {"text": text})
    assert (result.data.text, result.uncited) == (text, ["text"])


class Snippet(BaseModel):
    code: str = Field(alias="expression")


@pytest.mark.parametrize("path", ["0.expression", "0.code", "0", "data"])
@pytest.mark.parametrize(
    ("written", "noted", "value", "numbers"),
    [
        ("sys.argv[1]", [2], "sys.argv[1]", [2]),
        ("split()[1] [3]", [2], "split()[1]", [2, 3]),
        ("grid[2][1]", [2], "grid[2][1]", [2]),
        ("sys.argv[1]", [], "sys.argv[1]", []),
        ("Kiel[1]", [1, 2], "Kiel", [1, 2]),
        ("基尔【1】", [2], "基尔", [2, 1]),
    ],
)
def test_a_bracket_joined_to_a_word_is_data_if_the_note_disagrees(
    extract, path, written, noted, value, numbers
):
    result = extract(list[Snippet], [{"expression": written}], {path: noted})
    assert (result.data[0].code, [citation.number for citation in result.citations]) == (value, numbers)


def test_where_no_bracket_can_be_data_every_marker_is_removed(extract):
    founders = [{"fullName": "A", "born": "[2] 1970-01-02"}]
    data = {"founded": "1998[1]", "founders": founders, "sector": "energy [9]"}
    result = extract(Company, data, {"founded": [2]})
    assert cited(result) == [("founded", 2), ("founded", 1), ("founders.0.born", 2)]
    assert result.data.sector.value == "energy"


def test_a_marker_does_not_spoil_a_number_a_date_or_an_enum(extract):
    data = {
        "founded": "1998 [1]",
        "founders": [{"fullName": "A", "born": "1970-01-02 [2]"}],
        "sector": "energy [3]",
    }
    assert cited(extract(Company, data)) == [("founded", 1), ("founders.0.born", 2), ("sector", 3)]


def test_brackets_in_a_choice_and_lists_of_numbers_are_data(extract):
    class Ranked(BaseModel):
        tier: Literal["Tier [1]", "Tier [2]"]
        ranks: list[int]

    result = extract(Ranked, {"tier": "Tier [2]", "ranks": [1, 2]})
    assert result.data == Ranked(tier="Tier [2]", ranks=[1, 2])
    assert result.uncited == ["tier", "ranks.0", "ranks.1"]


def test_half_a_character_does_not_cost_the_data(extract):
    assert extract(Said, {"text": "a\ud83d"}).data.text == "a\ufffd"


def test_dots_and_backslashes_in_keys_are_escaped(extract):
    data = {"a.b": 1, "a": {"b": 2}, "c\\": {"d": 3}}
    result = extract(RootModel[dict[str, Any]], data, {r"a\.b": [1], r"c\\.d": [2]})
    assert (cited(result), result.uncited) == ([(r"a\.b", 1), (r"c\\.d", 2)], ["a.b"])


@pytest.mark.parametrize(
    "path", ["pop.St. Louis", "data.pop.St. Louis", 'pop["St. Louis"]', "pop[St. Louis]", r"pop.St\. Louis"]
)
def test_a_key_with_a_dot_needs_no_backslash_where_one_reading_is_possible(extract, path):
    result = extract(dict[str, Any], {"pop": {"St. Louis": 1, "St": 2}}, {path: [1]})
    assert (cited(result), result.uncited) == ([(r"pop.St\. Louis", 1)], ["pop.St"])


@pytest.mark.parametrize(
    ("data", "path", "fields"),
    [
        ({"a.b": {"c": 1}, "a": {"b.c": 2}}, "a.b.c", []),
        ({"a.b": 1, "a": {"b": 2}}, "a.b", ["a.b"]),
        ({"data": 1, "other": 2}, "data", ["data"]),
        ({"data": 1, "other": 2}, "data.other", ["other"]),
    ],
)
def test_of_two_readings_only_an_exact_one_cites(extract, data, path, fields):
    assert cited(extract(dict[str, Any], data, {path: [1]})) == [(field, 1) for field in fields]


def test_a_key_that_looks_like_an_index_means_that_key_alone(extract):
    result = extract(dict[str, Any], {"a[0]": 2, "a": [5]}, {"a[0]": [2]})
    assert (cited(result), result.uncited) == ([("a[0]", 2)], ["a.0"])


@pytest.mark.parametrize("path", ["", "data", "0", "[0]", "data[0]", "data.0"])
def test_a_note_may_name_a_list_at_the_root(extract, path):
    assert cited(extract(RootModel[list[int]], [7], {path: [2]})) == [("0", 2)]


def test_false_zero_and_empty_text_are_values_and_none_is_not(extract):
    result = extract(dict[str, Any], {"a": False, "b": 0, "c": "", "d": None, "e": []}, {"d": [1]})
    assert (result.citations, result.uncited) == ([], ["a", "b", "c"])


def test_a_default_has_no_source_even_under_a_note(extract):
    class Office(BaseModel):
        city: str
        country: str = "Germany"

    result = extract(list[Office], [{"city": "Kiel"}], {"0": [1], "0.country": [2]})
    assert (cited(result), result.uncited) == ([("0.city", 1)], ["0.country"])


def test_an_alias_wins_over_another_fields_name(extract):
    class Person(BaseModel):
        model_config = ConfigDict(extra="allow")
        name: str = Field(alias="title")
        title: str = Field(validation_alias=AliasChoices("job", "role"))

    result = extract(Person, {"title": "Ada", "role": "Chief", "age": 50}, {"title": [1], "age": [3]})
    assert (cited(result), result.uncited) == ([("name", 1), ("age", 3)], ["title"])


def test_a_claim_states_the_value_with_the_fields_name_and_description(extract):
    class Firm(Company):
        home_ports: list[str] | None = Field(description="Where its ships\n are registered")

    data = {**TWO_FOUNDERS, "sector": "energy", "listed": False, "home_ports": ["Kiel"]}
    result = extract(Firm, data, dict.fromkeys(data.keys() - {"founders"} | {"founders.0"}, (1,)))
    assert [citation.claim for citation in result.citations] == [
        "founded (The year of founding): 1998",
        "founders full name: Ada",
        "sector: energy",
        "listed: no",
        "home ports (Where its ships are registered): Kiel",
    ]


def test_a_claim_names_the_item_of_a_list_that_its_value_belongs_to(extract):
    class Yard(BaseModel):
        name: str
        founded: int = Field(description="The year")

    yards = [{"name": "Nordwind", "founded": 1989}, {"name": "Sudwind", "founded": 1998}]
    assert [each.claim for each in extract(list[Yard], yards, {"0": [1], "1": [1]}).citations] == [
        "name: Nordwind",
        "founded of Nordwind (The year): 1989",
        "name: Sudwind",
        "founded of Sudwind (The year): 1998",
    ]
    assert extract(Yard, yards[0], {"founded": [1]}).citations[0].claim == "founded (The year): 1989"


def test_a_description_is_found_on_a_unions_member_and_inside_an_optional_type(extract):
    class Ship(BaseModel):
        size: int = Field(description="In tonnes")
        flag: Literal["DE"]

    class Crane(BaseModel):
        size: int = Field(description="In metres")
        built: Annotated[int, Field(description="The year")] | None

    result = extract(list[Ship | Crane], [{"size": 40, "built": 1998}], {"0": [1]})
    assert [each.claim for each in result.citations] == ["size (In metres): 40", "built (The year): 1998"]


def test_a_field_written_by_its_python_name_keeps_its_description_and_a_note_on_its_alias(extract):
    class Person(BaseModel):
        model_config = ConfigDict(populate_by_name=True)
        full_name: str = Field(alias="fullName", description="As in the passport")

    result = extract(Person, {"full_name": "Ada"}, {"fullName": [1]})
    assert [each.claim for each in result.citations] == ["full name (As in the passport): Ada"]
