"""A schema, and replies that fill it, for the tests of all three ways to extract."""

from datetime import date
from enum import Enum

from pydantic import BaseModel, Field

from shannon_search.testing import Reply
from tests.replies import SOURCES

QUESTION = "Who founded Nordwind, and when?"


class Sector(Enum):
    ENERGY = "energy"
    SHIPPING = "shipping"


class Founder(BaseModel):
    full_name: str = Field(alias="fullName")
    born: date | None = None


class Company(BaseModel):
    founded: int = Field(description="The year of founding.")
    founders: list[Founder] = []
    sector: Sector | None = None
    listed: bool | None = None


def recorded(data, notes=None, **reply):
    citations = [{"field": field, "sources": numbers} for field, numbers in (notes or {}).items()]
    return called({"data": data, "citations": citations}, **reply)


def called(arguments, **reply):
    call = {"name": "record_cited_data", "arguments": arguments}
    return Reply(**{"sources": SOURCES, "tool_calls": [call], **reply})


def cited(result):
    return [(citation.field, citation.number) for citation in result.citations]


NORDWIND = recorded(
    {
        "founded": 1998,
        "founders": [{"fullName": "Ada Berg [2]", "born": "1970-01-02"}, {"fullName": "Tom Roe"}],
        "sector": "energy",
        "listed": None,
    },
    {"founded": [1], "founders.1.fullName": [1]},
)
NORDWIND_CITED = [("founded", 1), ("founders.0.full_name", 2), ("founders.1.full_name", 1)]
