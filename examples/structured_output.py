"""Structured output that keeps its sources."""

from pydantic import BaseModel
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, answer_from

use_key_or_emulator()


class Fact(BaseModel):
    """What was found, and the year in which it happened."""

    summary: str
    year: int


extract = ChatShannon(web_search=True).with_structured_output(Fact, include_raw=True)
result = extract.invoke("When did Karl von Frisch win his Nobel Prize?")
print(repr(result["parsed"]))
for source in answer_from(result["raw"]).sources:
    print(f"[{source.number}] {source.url}")
