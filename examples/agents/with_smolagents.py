# /// script
# dependencies = ["smolagents[openai]>=1.26.0"]
# ///
"""A smolagents agent that searches through `search_web`."""

import os

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"  # Tracing is off unless you set it up.

from smolagents import LogLevel, OpenAIModel, ToolCallingAgent, tool

from examples.service import use_key_or_emulator
from shannon_search import Bibliography, SearchTool

use_key_or_emulator()
bibliography = Bibliography()
search = SearchTool(bibliography=bibliography)

model = OpenAIModel(
    search.client.model, api_base=search.client.base_url, api_key=os.environ["SHANNON_API_KEY"]
)
agent = ToolCallingAgent(
    model=model,
    instructions="Search the web before you answer, and keep the [n] markers.",
    tools=[tool(search.search_web)],
    verbosity_level=LogLevel.ERROR,
)

print(agent.run("How do bees dance?"))
print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
