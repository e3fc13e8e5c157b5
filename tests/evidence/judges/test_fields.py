"""Extracted values, each checked in the light of its field."""

import asyncio
from datetime import date
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, Field

from shannon_search import Answer, Extraction, FieldCitation
from shannon_search.evidence import Check, Verifier
from shannon_search.extraction.paths import dotted, leaves
from shannon_search.testing import Reply

PAGE = """Nordwind GmbH
Nordwind is a maker of wind turbines. It was founded in 1989 in Hamburg by Anna Berg and Tom Holm.
In 1998 it opened a plant in Aarhus. The company is headquartered in Bremen and employs 1,250 people.
Its chief executive is Lena Ortiz. Revenue reached €3.4 billion in 2023, up 12% on the year.
The firm was listed on 6 August 2004. Its products include rotors, towers and control software.
It is not profitable. Website: https://nordwind.example/en
| Ticker | NWD |
| Share price | $41.50 |
Patents
312"""
MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
READER = SimpleNamespace(read=lambda urls: dict.fromkeys(urls, PAGE))


def verified(data, description=None, **options):
    [(path, _)] = leaves(data)
    cited = FieldCitation(
        field=dotted(path), number=1, url="https://a.example", title="", claim="x", description=description
    )
    return Verifier(reader=READER, **options).verify(Extraction(data=data, citations=[cited])).citations[0]


@pytest.mark.parametrize(
    ("field", "right", "wrong"),
    [
        ("founded", 1989, 1998),
        ("established", 1989, 2004),
        ("yearFounded", "1989", "1998"),
        ("name", "Nordwind GmbH", "Sudwind"),
        ("founder", "Anna Berg", "Anna Bergman"),
        ("founders", ["Tom Holm"], ["Lena Ortiz"]),
        ("ceo", "Lena Ortiz", "Anna Berg"),
        ("headquarters", {"city": "Bremen"}, {"city": "Hamburg"}),
        ("headcount", 1250, 1989),
        ("employees", 1250, 1200),
        ("revenue", 3.4e9, 12),
        ("revenue_in_billions", 3.4, 12),
        ("listed_on", date(2004, 8, 6), date(2004, 6, 8)),
        ("products", ["control software"], ["batteries"]),
        ("website", "https://nordwind.example/en", "https://nordwind.example/de"),
        ("ticker", "NWD", "NWE"),
        ("share_price", 41.5, 41.05),
        ("patents", 312, 12),
        ("summary", "Nordwind is a maker of wind turbines, founded in 1989.", "It sells cheap solar panels."),
    ],
)
def test_a_value_is_supported_only_where_the_page_gives_it_for_its_field(field, right, wrong):
    found, other = verified({field: right}), verified({field: wrong})
    assert (found.verdict, found.reason) == ("supported", None)
    assert found.quote in PAGE
    assert (other.verdict != "supported", other.quote) == (True, None)
    assert other.reason.startswith("the page ")


def verdicts(page, data, description=None, subject="", **options):
    """Gives the verdict on each value, by its path."""
    cited = [
        FieldCitation(
            field=dotted(path), number=1, url="https://a.example", title="", claim="", description=description
        )
        for path, _ in leaves(data)
    ]
    reader = SimpleNamespace(read=lambda urls: dict.fromkeys(urls, page))
    extraction = Extraction(data=data, citations=cited)
    checked = Verifier(reader=reader, **options).verify(extraction, subject=subject).citations
    assert all(each.quote in page if each.verdict == "supported" else each.reason for each in checked)
    return {each.field: each.verdict for each in checked}


TWO_FIRMS = [
    "Nordwind was founded in 1989. Sudwind was founded in 1998.",
    "Nordwind was founded in 1989. Its rival Sudwind was founded in 1998.",
    "Nordwind was founded in 1989, and Sudwind was founded in 1998.",
    "Nordwind makes rotors. It was founded in 1989. Sudwind makes towers. It was founded in 1998.",
    "Nordwind (founded 1989) competes with Sudwind (founded 1998).",
    "Ada Berg founded Nordwind in 1989. Tom Roth founded Sudwind in 1998.",
    "Founded in 1989, Nordwind makes rotors. Founded in 1998, Sudwind makes towers.",
    "Nordwind was founded in 1989. Sudwind, a rival of Nordwind, was founded in 1998.",
    "Nordwind, founded in 1989, bought Sudwind, which was founded in 1998.",
    "Nordwind\nFounded: 1989\n\nSudwind\nFounded: 1998",
    "| Name | Staff | Founded |\n|--|--|--|\n| Nordwind | 12 | 1989 |\n| Sudwind | 30 | 1998 |",
    "| | Nordwind | Sudwind |\n|--|--|--|\n| Staff | 12 | 30 |\n| Founded | 1989 | 1998 |",
]


@pytest.mark.parametrize("page", TWO_FIRMS)
@pytest.mark.parametrize("key", ["name", "maker"])
def test_the_items_of_a_list_cannot_swap_their_values(page, key):
    for years, verdict in ((1989, 1998), "supported"), ((1998, 1989), "not_found"):
        found = verdicts(
            page, [{key: "Nordwind", "founded": years[0]}, {key: "Sudwind", "founded": years[1]}]
        )
        assert (found["0.founded"], found["1.founded"]) == (verdict, verdict)


@pytest.mark.parametrize("page", TWO_FIRMS)
def test_a_value_is_not_taken_from_a_sentence_about_another_name(page):
    assert verdicts(page, {"name": "Nordwind GmbH", "founded": 1989})["founded"] == "supported"
    assert verdicts(page, {"name": "Nordwind GmbH", "founded": 1998})["founded"] != "supported"
    assert verdicts(page, {"Nordwind": {"founded": 1998}})["Nordwind.founded"] != "supported"


@pytest.mark.parametrize(
    "page",
    [
        "Nordwind makes rotors. Sudwind was founded in 1998.",
        "Nordwind makes rotors. Sudwind makes towers. It was founded in 1998.",
        "Nordwind was founded in 1989. The Oslo subsidiary was founded in 1998.",
        "Nordwind was founded in 1989. Its rival was founded in 1998.",
        "Nordwind makes rotors. Its rival was founded in 1998.",
        "Nordwind makes rotors.\nSudwind Power\nIt is big. It is old. It is rich. It was founded in 1998.",
        "Nordwind was founded in 1989. Nordwind Solar was founded in 1998.",
    ],
)
def test_a_value_that_may_be_anothers_is_not_supported(page):
    assert verdicts(page, {"name": "Nordwind", "founded": 1998})["founded"] != "supported"


@pytest.mark.parametrize(
    "page",
    [
        PAGE,
        "Nordwind is a German maker of rotors, founded in Kiel, Germany, by Ada Berg and Tom Roe in 1989.",
        "Nordwind AG competes with Sudwind. It was founded in 1989.",
        "Nordwind\nHistory\nThe company was founded in 1989.",
        "Nordwind\n| Type | Private |\n|--|--|\n| Key people | Lena Ortiz |\n| Founded | 1989 |",
        "About us\nWe were founded in 1989.",
    ],
)
def test_a_page_need_not_repeat_the_subjects_name(page):
    assert verdicts(page, {"name": "Nordwind", "founded": 1989})["founded"] == "supported"


@pytest.mark.parametrize(
    "text",
    [
        "Its main span measures 1,013 metres.",
        "It is often compared to the Golden Gate Bridge. The bridge has a main span of 1,013 metres.",
        "It is red. " * 40 + "Its main span measures 1,013 metres.",
    ],
)
@pytest.mark.parametrize("heading", ["The 25 de Abril Bridge", "The 25 de Abril Bridge | Visit Lisbon"])
def test_a_value_with_no_name_near_it_belongs_to_the_pages_heading(heading, text):
    page = f"{heading}\n\n{text}"
    for name, verdict in ("25 de Abril Bridge", "supported"), ("Golden Gate Bridge", "unchecked"):
        assert verdicts(page, {"name": name, "main_span": 1013})["main_span"] == verdict
        assert verdicts(page, {"main_span": 1013}, subject=name) == {"main_span": verdict}


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("It is red, like the Golden Gate Bridge. The bridge opened in 1966.", "unchecked"),
        ("It is like the Golden Gate Bridge. It opened in 1966.", "unchecked"),
        ("It resembles the Golden Gate Bridge and opened in 1966.", "unchecked"),
        ("The 25 de Abril Bridge looks like the Golden Gate Bridge and opened in 1966.", "unchecked"),
        ("The Golden Gate Bridge opened in 1966.", "supported"),
        ("Its twin, the Golden Gate Bridge, opened in 1966.", "supported"),
        ("The Golden Gate Bridge is its twin. It opened in 1966.", "supported"),
    ],
)
def test_on_a_page_about_something_else_the_subject_must_open_its_clause(text, verdict):
    page = f"25 de Abril Bridge\n\n{text}"
    assert verdicts(page, {"opened": 1966}, subject="Golden Gate Bridge") == {"opened": verdict}


@pytest.mark.parametrize(
    ("page", "verdict"),
    [
        ("The Golden Gate Bridge is red. It opened in 1966.", "supported"),
        ("Golden Gate Bridge\nOpened: 1966", "supported"),
        ("The bridge in Lisbon opened in 1966.", "unchecked"),
        ("A bridge in Lisbon\nOpened: 1966", "unchecked"),
        ("The bridge opened in 1966. It is often compared to the Golden Gate Bridge.", "unchecked"),
        ("It has a gate. It is golden. The bridge opened in 1966.", "unchecked"),
        ("The Golden Gate Bridge opened in 1937.", "not_found"),
    ],
)
def test_the_page_must_name_the_callers_subject_before_the_value(page, verdict):
    assert verdicts(page, {"opened": 1966}, subject="golden gate bridge") == {"opened": verdict}


def test_a_long_value_needs_the_callers_subject_too():
    data = {"summary": "A maker of wind turbines, founded in 1989 in Hamburg by Anna Berg."}
    assert verdicts(PAGE, data, subject="Nordwind") == {"summary": "supported"}
    assert verdicts(PAGE, data, subject="Sudwind") == {"summary": "unchecked"}


def test_the_callers_subject_outranks_the_datas_name_but_not_a_nested_objects():
    page = "Nordwind was founded in 1989. Sudwind was founded in 1998. Ada Berg was born in 1960."
    data = {"company": "Sudwind", "founded": 1989, "founder": {"name": "Ada Berg", "born": 1960}}
    found = verdicts(page, data, subject="Nordwind")
    assert (found["founded"], found["founder.born"]) == ("supported", "supported")


def test_a_subject_is_refused_where_it_would_be_ignored():
    with pytest.raises(ValueError, match="subject is for an Extraction"):
        Verifier().verify(Answer(text="It opened."), subject="Nordwind")
    with pytest.raises(TypeError, match="subject must be a string"):
        Verifier().verify(Extraction(data={}), subject=7)


ARTICLE = """Nordwind - An encyclopedia
| Company type | Public |
|---|---|
| Founded | 12 March 1989; 37 years ago |
| Founders | Ada Berg, Tom Roe |
| Headquarters | Hamburg, Germany |
| Key people | Lena Ortiz (CEO) |
| Revenue | €3.4 billion (2023) |
| Number of employees | 10,133 (2023) |
Nordwind SE is a European company that makes turbines. Production takes place in Rostock and in Spain.
History
The company was founded in 1989. Sudwind Power, founded in 1999, joined it. In 2001 it had 700 employees."""


@pytest.mark.parametrize("subject", [{}, {"name": "Nordwind"}])
@pytest.mark.parametrize(
    ("field", "right", "wrong"),
    [
        ("founded", 1989, 1999),
        ("founder", "Ada Berg", "Lena Ortiz"),
        ("city", "Hamburg", "Rostock"),
        ("country", "Germany", "Spain"),
        ("ceo", "Lena Ortiz", "Tom Roe"),
        ("revenue", 3.4e9, 2023),
        ("employees", 10133, 700),
    ],
)
def test_an_article_with_an_infobox_supports_its_subjects_values(subject, field, right, wrong):
    assert verdicts(ARTICLE, {**subject, field: right})[field] == "supported"
    assert verdicts(ARTICLE, {**subject, field: wrong})[field] != "supported"


def test_each_value_is_tied_to_the_nearest_named_object():
    page = "Nordwind was founded by Ada Berg (born 1960) and Tom Roe (born 1970) in 1989."
    founders = [{"name": "Ada Berg", "born": 1960}, {"name": "Tom Roe", "born": 1960}]
    found = verdicts(page, {"name": "Nordwind", "founders": founders})
    assert (found["founders.0.born"], found["founders.1.born"]) == ("supported", "not_found")


@pytest.mark.parametrize(
    ("page", "field", "right", "wrong"),
    [
        # A neighbour's figure or name
        ("Nordwind has 1,200 employees in 30 countries.", "employees", 1200, 30),
        ("Nordwind has 2000 full-time employees in 30 countries.", "employees", 2000, 30),
        ("It has employees in 30 countries. Its 3 plants employ 900.", "employees", 900, 30),
        ("Nordwind had 1,200 employees in 2023.", "employees", 1200, 2023),
        ("Nordwind's revenue in 2023 was $45 million.", "revenue", 45e6, 2023),
        ("Its 2023 profit was $45 million.", "profit", 45e6, 2023),
        ("Population (2020): 5,300", "population", 5300, 2020),
        ("Nordwind was founded in 1989 with 12 staff.", "founded", 1989, 12),
        ("It has a height of 300 feet (91 m).", "height:In metres", 91, 300),
        ("It has a height of 300 feet (91 m).", "height_ft", 300, 91),
        ("The price is €40 ($45).", "price_usd", 45, 40),
        ("Nordwind was founded by Ada Berg in Oslo.", "founder", "Ada Berg", "Oslo"),
        ("Nordwind was founded in Oslo, Norway by Ada Berg.", "founder", "Ada Berg", "Norway"),
        ("Nordwind was founded by Ada Berg in Oslo.", "founder", "Ada Berg", "Nordwind"),
        ("Nordwind was founded by Ada Berg in Oslo.", "founding_place", "Oslo", "Ada Berg"),
        ("The CEO of Nordwind is Tom Roth.", "ceo", "Tom Roth", "Nordwind"),
        ("| Founded | IPO |\n|--|--|\n| 1989 | 1998 |", "founded", 1989, 1998),
        # A bound or a past state
        ("It has over 500 employees. It has 512 employees.", "employees", 512, 500),
        ("It has 500+ employees. It has about 520 employees.", "employees", 520, 500),
        ("It has 40 employees. Rivals have 500 to 600 employees.", "employees", 40, 600),
        ("The former CEO Anna Berg left. The CEO is Tom Roth.", "ceo", "Tom Roth", "Anna Berg"),
        ("Former CEO Anna Berg left. The CEO is Tom Roth.", "former_ceo", "Anna Berg", "Ada Roe"),
        ("It had 500 employees in 2010. Today it has 900 employees.", "employees", 900, 500),
        # Rivals, and nothing to tell them apart
        ("Year: 1989\nIt moved in 1998.", "year", 1989, 1998),
        ("Nordwind is based in Hamburg. It sells to Berlin.", "city", "Hamburg", "Berlin"),
        ("It has a shop in Berlin. It is located in Kiel, Germany.", "country", "Germany", "Berlin"),
    ],
)
def test_a_value_that_only_stands_near_its_field_is_not_supported(page, field, right, wrong):
    field, _, description = field.partition(":")
    for subject in {}, {"name": "Nordwind"}:
        assert verdicts(page, {**subject, field: right}, description)[field] == "supported"
        assert verdicts(page, {**subject, field: wrong}, description)[field] != "supported"


@pytest.mark.parametrize(
    "page",
    [
        "Nordwind has 300 employees.",
        "Nordwind employs around 300 people in Kiel.",
        "Nordwind, with 300 employees, makes rotors.",
        "Nordwind has 12 plants and 300 employees worldwide.",
        "It has a staff of 300.",
        "Number of employees\n300",
    ],
)
def test_a_count_is_supported_where_the_subject_has_it(page):
    for subject in {}, {"name": "Nordwind"}:
        assert verdicts(page, {**subject, "employees": 300})["employees"] == "supported"


@pytest.mark.parametrize("description", [None, "How many people are employed"])
@pytest.mark.parametrize(
    "page",
    [
        "Nordwind laid off 300 employees.",
        "Nordwind has laid off about 300 of its employees.",
        "It laid off 20 managers and 300 employees.",
        "It announced layoffs of 300 employees.",
        "300 employees were laid off.",
        "Nordwind hired 300 employees in May.",
        "It has 300 new employees.",
        "Its staff grew by 300.",
        "Nordwind will have 300 employees.",
        "It has up to 300 employees.",
        "It has between 200 and 300 employees.",
        "Employees: 300-400",
    ],
)
def test_a_count_of_which_the_page_says_something_else_is_unchecked(page, description):
    for subject in {}, {"name": "Nordwind"}:
        assert verdicts(page, {**subject, "employees": 300}, description)["employees"] == "unchecked"


@pytest.mark.parametrize(
    ("page", "field", "values"),
    [
        ("Nordwind was set up in 1998.", "founded", [1998]),
        ("In 1998 it opened a plant.", "opened", [1998]),
        ("Nordwind was founded, and in 1998 it was sold.", "founded", [1998]),
        ("Nordwind is a maker of wind turbines.", "industry", ["wind turbines"]),
        ("Share price: $41.50", "price", [41.5]),
        ("Height: 194", "height_cm", [194]),
        ("In 2010 it had 500 employees. Its workforce is now 900.", "employees", [900]),
        ("Its price rose from $10 to $15.", "price", [10, 15]),
        ("Anna Berg was CEO until 2019. Tom Roth became CEO in 2019.", "ceo", ["Anna Berg", "Tom Roth"]),
        ("It was formerly based in Kiel and is now based in Oslo.", "headquarters", ["Kiel", "Oslo"]),
        ("The bridge in Lisbon opened in 1966. Its steel was made in Ohio.", "city", ["Lisbon", "Ohio"]),
        ("Nordwind was founded in 1989. Its Oslo subsidiary was founded in 1998.", "founded", [1998]),
        ("Nordwind makes rotors. Ada Berg founded the company in 1989.", "founded", [1989]),
        ("Nordwind makes rotors. The Danish turbine maker was founded in 1989.", "founded", [1989]),
        ("Nordwind makes rotors. Originally, the firm was founded in 1989.", "founded", [1989]),
        ("Nordwind\nIndustry\nWind Power\nFounded\n1989", "founded", [1989]),
        ("Nordwind makes rotors. Ada Berg is the chief engineer. It was founded in 1989.", "founded", [1989]),
    ],
)
def test_a_value_is_unchecked_where_words_cannot_tell(page, field, values):
    for value in values:
        assert verdicts(page, {"name": "Nordwind", field: value})[field] == "unchecked"


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        ({"founder": "Anna Bergman"}, "the page does not state Anna Bergman"),
        ({"listed_on": date(2004, 6, 8)}, "the page does not state 2004-06-08"),
        ({"employees": 1200}, "the page does not state 1200"),
        ({"status": "profitable"}, "the page does not state profitable"),
        ({"share_price_eur": 41.5}, "the page gives 41.5 in another unit"),
        ({"founded": 1998}, "the page says 1989"),
    ],
)
def test_a_value_is_not_found_where_the_page_lacks_it_or_says_otherwise(data, reason):
    citation = verified(data)
    assert (citation.verdict, citation.reason) == ("not_found", reason)


def test_a_name_must_match_beyond_its_stem():
    assert verdicts("The CEO is Tom Roberts.", {"ceo": "Tom Robert"}) == {"ceo": "not_found"}


def test_the_name_of_a_nested_object_needs_the_word_of_the_field_around_it():
    data = {"founder": {"name": "Tom Roth"}}
    assert verdicts("The founder is Tom Roth.", data) == {"founder.name": "supported"}
    assert verdicts("The auditor is Tom Roth.", data) == {"founder.name": "unchecked"}


def test_a_name_needs_no_word_of_its_description():
    assert verified({"name": "Nordwind"}, "The name under which it trades").verdict == "supported"


def test_a_vague_field_is_unchecked_only_if_the_page_has_rivals():
    assert verdicts("Founded in 1989. It moved in 1998.", {"year": 1998}) == {"year": "unchecked"}
    assert verdicts("It moved in 1998 with 12 staff.", {"year": 1998}) == {"year": "supported"}
    films = [{"title": "Alien", "year": 1979}, {"title": "Heat", "year": 1995}]
    assert set(verdicts("Alien came out in 1979. Heat came out in 1995.", films).values()) == {"supported"}


def test_the_description_says_what_a_vague_field_means():
    assert verified({"year": 1989}, "The year it was founded").verdict == "supported"
    assert verified({"year": 1998}, "The year it was founded").reason == "the page says 1989"


@pytest.mark.parametrize("value", [True, False, "", "?"])
def test_a_value_that_cannot_be_looked_for_is_unchecked(value):
    citation = verified({"profitable": value})
    assert citation.verdict == "unchecked"
    assert "look" in citation.reason


@pytest.mark.nli
@pytest.mark.parametrize(("value", "verdict"), [(False, "supported"), (True, "not_found")])
def test_a_model_can_check_a_yes_or_no(value, verdict):
    assert verified({"is_profitable": value}, nli_model=MODEL).verdict == verdict


@pytest.mark.nli
@pytest.mark.parametrize(
    ("page", "field", "value", "verdict"),
    [
        ("Nordwind was set up in 1998.", "founded", 1998, "supported"),
        ("Sudwind was set up in 1998.", "founded", 1998, "unchecked"),
        ("Nordwind laid off 300 employees.", "employees", 300, "unchecked"),
    ],
)
def test_a_model_decides_where_words_cannot_tell(page, field, value, verdict):
    assert verdicts(page, {"name": "Nordwind", field: value}, nli_model=MODEL)[field] == verdict


class Company(BaseModel):
    founded: int = Field(description="The year of founding")
    ceo: str
    employees: int


@pytest.fixture
def extraction(emulator, client, site):
    pages = site.page("/", PAGE), site.page("/gone", status=403)
    notes = [{"field": field, "sources": [1 + (field == "employees")]} for field in Company.model_fields]
    data = {"founded": 1998, "ceo": "Lena Ortiz", "employees": 1250}
    call = {"name": "record_cited_data", "arguments": {"data": data, "citations": notes}}
    emulator.script(Reply(sources=[{"url": url, "title": ""} for url in pages], tool_calls=[call]))
    return client.extract("What is Nordwind?", Company)


def test_an_extraction_keeps_its_type_and_gains_a_verdict_for_each_citation(extraction, reader):
    checked = Verifier(reader=reader).verify(extraction)
    assert [(each.verdict, each.quote or each.reason) for each in checked.citations] == [
        ("not_found", "the page says 1989"),
        ("supported", "Its chief executive is Lena Ortiz."),
        ("unchecked", "HTTP 403"),
    ]
    assert checked.data == extraction.data
    assert Extraction[Company].model_validate_json(checked.model_dump_json()).citations == checked.citations
    assert asyncio.run(Verifier(reader=reader).averify(extraction)) == checked


def test_a_users_judge_gets_the_value_as_a_statement(extraction, reader):
    judge = SimpleNamespace(check=lambda claim, page_text: Check("not_found", None, 0.0, claim))
    citation = Verifier(reader=reader, judge=judge).verify(extraction).citations[0]
    assert citation.reason == "The founded (The year of founding) is 1998."


async def test_a_users_judge_is_told_the_callers_subject(extraction, reader):
    judge = SimpleNamespace(check=lambda claim, page_text: Check("not_found", None, 0.0, claim))
    checked = await Verifier(reader=reader, judge=judge).averify(extraction, subject="Sudwind")
    assert checked.citations[0].reason == "The founded (The year of founding) of Sudwind is 1998."


@pytest.mark.parametrize(
    ("field", "value", "statement"),
    [
        ("revenue", 45, "The revenue of Nordwind is 45."),
        ("is_listed", True, "For Nordwind, it is true that it is listed."),
        ("profitable", False, "For Nordwind, it is not true that it is profitable."),
    ],
)
def test_the_statement_names_the_subject_whatever_claim_was_stored(field, value, statement):
    judge = SimpleNamespace(check=lambda claim, page_text: Check("not_found", None, 0.0, claim))
    cited = FieldCitation(field=field, number=1, url="https://a.example", title="", claim=f"{field}: {value}")
    stored = Extraction(data={"name": "Nordwind", field: value}, citations=[cited])
    assert Verifier(reader=READER, judge=judge).verify(stored).citations[0].reason == statement
