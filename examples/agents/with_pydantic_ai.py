# /// script
# dependencies = ["pydantic-ai-slim[openai]>=2.82.0"]
# ///
"""A Pydantic AI agent that searches through the async `search_web`."""

import os

os.environ["PYDANTIC_AI_NO_VERSION_CHECK"] = "1"  # Tracing is off unless you set it up.
os.environ["PYDANTIC_AI_NO_BANNER"] = "1"

from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from examples.service import use_key_or_emulator
from shannon_search import AsyncSearchTool, Bibliography

use_key_or_emulator()
bibliography = Bibliography()
search = AsyncSearchTool(bibliography=bibliography)

provider = OpenAIProvider(base_url=search.client.base_url, api_key=os.environ["SHANNON_API_KEY"])
agent = Agent(
    OpenAIChatModel(search.client.model, provider=provider),
    instructions="Search the web before you answer, and keep the [n] markers.",
    tools=[search.search_web],
)

print(agent.run_sync("How do bees dance?").output)
print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
