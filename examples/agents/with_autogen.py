# /// script
# dependencies = ["autogen-agentchat>=0.7.5", "autogen-ext[openai]>=0.7.5"]
# ///
"""An AutoGen agent that searches through the async `search_web`."""

import asyncio
import os

os.environ["AUTOGEN_DISABLE_RUNTIME_TRACING"] = "true"

from autogen_agentchat.agents import AssistantAgent
from autogen_core.models import ModelInfo
from autogen_ext.models.openai import OpenAIChatCompletionClient

from examples.service import use_key_or_emulator
from shannon_search import AsyncSearchTool, Bibliography

use_key_or_emulator()
bibliography = Bibliography()
search = AsyncSearchTool(bibliography=bibliography)

model = OpenAIChatCompletionClient(
    model=search.client.model,
    base_url=search.client.base_url,
    api_key=os.environ["SHANNON_API_KEY"],
    model_info=ModelInfo(
        family="unknown", function_calling=True, json_output=False, structured_output=False, vision=False
    ),
)
agent = AssistantAgent(
    "researcher",
    model_client=model,
    system_message="Search the web before you answer, and keep the [n] markers.",
    tools=[search.search_web],
    reflect_on_tool_use=True,  # Otherwise the tool's text is the answer, and the model never reads it.
)

print(asyncio.run(agent.run(task="How do bees dance?")).messages[-1].to_text())
print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
