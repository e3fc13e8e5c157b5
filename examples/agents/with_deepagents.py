# /// script
# dependencies = ["deepagents>=0.7.32", "langchain-openai>=1.8.11"]
# ///
"""A Deep Agents agent that searches through `search_web`."""

import os

os.environ["LANGSMITH_TRACING_V2"] = "false"  # Of LangSmith's four switches, this one is read first.

from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI

from examples.service import use_key_or_emulator
from shannon_search import Bibliography, SearchTool

use_key_or_emulator()
bibliography = Bibliography()
search = SearchTool(bibliography=bibliography)

model = ChatOpenAI(
    model=search.client.model, base_url=search.client.base_url, api_key=os.environ["SHANNON_API_KEY"]
)
agent = create_deep_agent(
    model,
    system_prompt="Search the web before you answer, and keep the [n] markers.",
    tools=[search.search_web],
)

state = agent.invoke({"messages": [{"role": "user", "content": "How do bees dance?"}]})
print(state["messages"][-1].text)
print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
