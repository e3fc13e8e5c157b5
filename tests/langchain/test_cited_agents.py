"""`Cited` as the `response_format` of an agent."""

import json
import re

import pytest
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy, ToolStrategy
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import BaseModel

from shannon_search import Bibliography, Cited
from shannon_search.testing import Reply


class Viaduct(BaseModel):
    name: str
    opened: int
    toll: float | None = None


WRITTEN = {
    "data": {"name": "Tagus [1]", "opened": "1966 [2]", "toll": 2.1},
    "citations": [{"field": "toll", "sources": [2]}],
}
THREAD = {"configurable": {"thread_id": "1"}}


def run_agent(emulator, response_format, reply):
    emulator.script(reply)
    model = ChatOpenAI(model="shannon-3", base_url=emulator.base_url, api_key=emulator.env["SHANNON_API_KEY"])
    agent = create_agent(model, [], response_format=response_format, checkpointer=InMemorySaver())
    live = agent.invoke({"messages": "When did it open?"}, THREAD)["structured_response"]
    bibliography = Bibliography()
    bibliography.register([{"url": "https://a.example/"}, {"url": "https://b.example/"}])
    for cited in live, agent.get_state(THREAD).values["structured_response"]:
        result = bibliography.resolve(cited)
        assert result.data == Viaduct(name="Tagus", opened=1966, toll=2.1)
        assert {each.field: each.number for each in result.citations} == {"name": 1, "opened": 2, "toll": 2}
    return emulator.requests[-1].body


def test_under_the_tool_strategy(emulator):
    reply = Reply(tool_calls=[{"name": "CitedViaduct", "arguments": WRITTEN}])
    [tool] = run_agent(emulator, ToolStrategy(Cited[Viaduct]), reply)["tools"]
    assert tool["function"]["name"] == "CitedViaduct"
    assert tool["function"]["description"].startswith("Record the data")


@pytest.mark.parametrize("strict", [None, True])
def test_under_the_provider_strategy(emulator, strict):
    body = run_agent(emulator, ProviderStrategy(Cited[Viaduct], strict=strict), Reply(json.dumps(WRITTEN)))
    asked = body["response_format"]["json_schema"]
    assert re.fullmatch(r"[\w-]+", asked["name"])
    if strict:
        sent = json.dumps(asked["schema"])
        assert sent.count('"additionalProperties": false') == sent.count('"type": "object"') == 3
