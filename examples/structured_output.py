"""A schema filled from one search, with the source of each value."""

from pydantic import BaseModel, Field
from service import use_key_or_emulator

from langchain_shannon import ChatShannon

use_key_or_emulator()


class Prize(BaseModel):
    summary: str
    year: int
    amount: int = Field(description="In Swedish kronor")


extract = ChatShannon(web_search=True).with_cited_output(Prize)
result = extract.invoke("When did Karl von Frisch win his Nobel Prize?")
print(repr(result.data))
for citation in result.citations:
    print(f"{citation.field}: [{citation.number}] {citation.url}")
print("Without a source:", result.uncited)
