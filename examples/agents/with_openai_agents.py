# /// script
# dependencies = ["openai-agents>=0.28.0"]
# ///
"""An OpenAI Agents SDK agent that searches through the async `search_web`."""

import os

os.environ["OPENAI_AGENTS_DISABLE_TRACING"] = "true"

from agents import Agent, OpenAIChatCompletionsModel, Runner, function_tool
from openai import AsyncOpenAI

from examples.service import use_key_or_emulator
from shannon_search import AsyncSearchTool, Bibliography

use_key_or_emulator()
bibliography = Bibliography()
search = AsyncSearchTool(bibliography=bibliography)

client = AsyncOpenAI(base_url=search.client.base_url, api_key=os.environ["SHANNON_API_KEY"])
agent = Agent(
    name="Researcher",
    model=OpenAIChatCompletionsModel(search.client.model, client),
    instructions="Search the web before you answer, and keep the [n] markers.",
    tools=[function_tool(search.search_web)],
)

print(Runner.run_sync(agent, "How do bees dance?").final_output)
print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
