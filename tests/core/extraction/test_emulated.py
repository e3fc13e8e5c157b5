"""Unscripted, the emulator fills a schema from its pages, and cites only what it copied."""

from datetime import date

import pytest
from pydantic import BaseModel, Field

from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import ShannonEmulator
from tests.core.extraction.companies import QUESTION, Company, Sector

PAGE = """# Nordwind

Nordwind is a shipping company based in Kiel. It was founded in 1989 by Ada Berg and Tom Roe.

In 1998 it opened an office in Riga. It has 1,250 employees. Its shares were listed on 3 May 2004.
"""


@pytest.fixture
def fill(tmp_path, api):
    (tmp_path / "nordwind.md").write_text(PAGE)
    with ShannonEmulator(tmp_path) as emulator:
        client = ShannonClient(api=api, api_key=emulator.api_key, base_url=emulator.base_url)
        yield lambda schema: client.extract(QUESTION, schema)


def test_values_are_copied_from_the_page_that_they_cite(fill):
    class Firm(Company):
        employees: int
        listed_on: date
        revenue: float | None

    result = Verifier(reader=PageReader(allow_private=True)).verify(fill(Firm))
    firm = result.data
    assert (firm.founded, firm.sector, firm.employees) == (1989, Sector.SHIPPING, 1250)
    assert [founder.full_name for founder in firm.founders] == ["Ada Berg"]
    assert (firm.listed_on, firm.revenue, result.uncited) == (date(2004, 5, 3), None, [])
    assert {citation.field: citation.verdict for citation in result.citations} == {
        "founded": "supported",
        "founders.0.full_name": "supported",
        "sector": "unchecked",  # the page does not call shipping a sector
        "employees": "supported",
        "listed_on": "supported",
    }


def test_a_required_value_that_no_page_gives_is_an_uncited_placeholder(fill):
    class Figures(BaseModel):
        auditor: str
        revenue: int
        margin: float = Field(gt=0, lt=1)
        tonnage: int = Field(ge=1, multiple_of=5)
        draught: int = Field(lt=0)

    result = fill(Figures)
    assert result.data == Figures(auditor="unknown", revenue=0, margin=0.5, tonnage=5, draught=-1)
    assert result.uncited == list(Figures.model_fields)


@pytest.mark.parametrize("pattern", ["^[0-9]+$", r"^\d+$"])
def test_a_value_that_breaks_a_pattern_is_left_out(fill, pattern):
    class Named(BaseModel):
        name: str | None = Field(default=None, pattern=pattern)

    assert fill(Named).data.name is None


class Group(BaseModel):
    founded: int
    parent: "Group | None"
    auditor: "Group | str"
    branches: list["Group"]


def test_a_schema_that_refers_to_itself_is_filled_once(fill):
    assert fill(Group).data == Group(founded=1989, parent=None, auditor="unknown", branches=[])
