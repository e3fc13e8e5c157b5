# /// script
# dependencies = ["deepagents>=0.7.32", "langchain-openai>=1.8.11"]
# ///
"""A Deep Agents agent whose final message has citations."""

import os

os.environ["LANGSMITH_TRACING_V2"] = "false"  # Of LangSmith's four switches, this one is read first.

from deepagents import create_deep_agent
from langchain_openai import ChatOpenAI

from examples.service import use_key_or_emulator
from langchain_shannon import answer_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import ShannonClient

use_key_or_emulator()
client = ShannonClient()

model = ChatOpenAI(model=client.model, base_url=client.base_url, api_key=os.environ["SHANNON_API_KEY"])
agent = create_deep_agent(
    model,
    system_prompt="Search the web before you answer, and keep the [n] markers.",
    middleware=[ShannonMiddleware(client=client)],
)

state = agent.invoke({"messages": [{"role": "user", "content": "How do bees dance?"}]})
answer = answer_from(state["messages"][-1])
print(answer.text)
print("\nBibliography:")
for source in answer.sources:
    if source.cited:
        print(f"[{source.number}] {source.title} - {source.url}")
