"""Extracted values, each checked in the light of its field."""

import asyncio
from datetime import date
from types import SimpleNamespace

import pytest
from pydantic import BaseModel, Field

from shannon_search import Extraction, FieldCitation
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
        ("industry", "Wind Turbines", "profitable"),
        ("website", "https://nordwind.example/en", "https://nordwind.example/de"),
        ("ticker", "NWD", "NWE"),
        ("price", 41.5, 41.05),
        ("patents", 312, 12),
        ("summary", "Nordwind is a maker of wind turbines, founded in 1989.", "It sells cheap solar panels."),
    ],
)
def test_a_value_is_supported_only_where_the_page_gives_it_for_its_field(field, right, wrong):
    found, other = verified({field: right}), verified({field: wrong})
    assert (found.verdict, found.reason) == ("supported", None)
    assert found.quote in PAGE
    assert (other.verdict, other.quote) == ("not_found", None)
    assert other.reason.startswith("the page ")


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
    model = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
    assert verified({"is_profitable": value}, nli_model=model).verdict == verdict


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
    assert citation.reason == "founded (The year of founding): 1998"
