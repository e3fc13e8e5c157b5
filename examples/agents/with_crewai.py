# /// script
# dependencies = ["crewai>=1.15.44"]
# ///
"""A CrewAI crew that searches through `search_web`."""

import os

os.environ["CREWAI_DISABLE_TELEMETRY"] = "true"
os.environ["CREWAI_DISABLE_VERSION_CHECK"] = "true"
os.environ["CREWAI_TRACING_ENABLED"] = "false"

from crewai import LLM, Agent, Crew, Task
from crewai.tools import tool

from examples.service import use_key_or_emulator
from shannon_search import Bibliography, SearchTool

use_key_or_emulator()
bibliography = Bibliography()
search = SearchTool(bibliography=bibliography)

llm = LLM(
    search.client.model,
    custom_openai=True,
    base_url=search.client.base_url,
    api_key=os.environ["SHANNON_API_KEY"],
)
agent = Agent(
    role="Researcher",
    goal="Search the web before you answer, and keep the [n] markers.",
    backstory="You state only what your sources say.",
    llm=llm,
    tools=[tool(search.search_web)],
)
task = Task(description="How do bees dance?", expected_output="A short answer with [n] markers.", agent=agent)

print(Crew(agents=[agent], tasks=[task]).kickoff().raw)
print("\nBibliography:")
for source in bibliography.sources:
    print(f"[{source.number}] {source.title} - {source.url}")
