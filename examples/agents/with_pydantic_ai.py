# /// script
# dependencies = ["pydantic-ai-slim[openai]>=2.82.0"]
# ///
"""A Pydantic AI agent that searches through the async `search_web`, and another that gives cited data."""

import os

os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"  # Tracing is off unless you set it up.
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"

from pydantic import BaseModel
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from examples.service import use_key_or_emulator
from shannon_search import AsyncSearchTool, Bibliography, Cited


class Finding(BaseModel):
    summary: str


use_key_or_emulator()
bibliography = Bibliography()
search = AsyncSearchTool(bibliography=bibliography)

provider = OpenAIProvider(base_url=search.client.base_url, api_key=os.environ["SHANNON_API_KEY"])
model = OpenAIChatModel(search.client.model, provider=provider)
agent = Agent(
    model,
    instructions="Search the web before you answer, and keep the [n] markers.",
    tools=[search.search_web],
)

research = agent.run_sync("How do bees dance?")
print(research.output)

# An agent with `tools` can have this `output_type` too, and then gives the data in place of a text.
recorder = Agent(model, output_type=Cited[Finding])
finding = bibliography.resolve(
    recorder.run_sync("Record it.", message_history=research.all_messages()).output
)
print("\nData:", finding.data)
for citation in finding.citations:
    print(f"{citation.field} is from {citation.url}")

print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
