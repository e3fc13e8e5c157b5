import json

import pytest
from llama_index.core.agent.workflow import FunctionAgent, ReActAgent, ToolCallResult

from llama_index.llms.shannon import Shannon, answer_from
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search import Bibliography
from shannon_search.testing import Reply
from tests.replies import CITED, QUESTION, TEXT

ARGUMENTS = {"query": QUESTION}
SCRIPTS = {
    FunctionAgent: (Reply(tool_calls=[{"name": "search_web", "arguments": ARGUMENTS}]), Reply("Done.")),
    ReActAgent: (
        Reply(f"Thought: I must search.\nAction: search_web\nAction Input: {json.dumps(ARGUMENTS)}"),
        Reply("Thought: I can answer.\nAnswer: Done."),
    ),
}


@pytest.mark.parametrize("agent", SCRIPTS)
async def test_an_agent_searches_once_and_the_sources_are_reachable(emulator, api, agent):
    asks, answers = SCRIPTS[agent]
    emulator.script(asks, CITED, answers)
    spec = ShannonToolSpec(bibliography=Bibliography(), api=api)
    run = agent(tools=spec.to_tool_list(), llm=Shannon(api=api)).run("Private words")
    [output] = [event.tool_output async for event in run.stream_events() if isinstance(event, ToolCallResult)]

    assert str(await run) == "Done."
    assert [request.body.get("web_search") for request in emulator.requests] == [None, True, None]
    assert emulator.requests[1].body["messages"] == [{"role": "user", "content": QUESTION}]
    assert "[2] Page 2 - https://site.example/2" in str(emulator.requests[2].body["messages"][-1])
    assert output.raw_output.sources == spec.bibliography.sources


def test_the_tool_can_be_called_directly(emulator):
    emulator.script(CITED)
    [tool] = ShannonToolSpec().to_tool_list()
    output = tool(**ARGUMENTS)
    assert (output.tool_name, list(tool.metadata.get_parameters_dict()["properties"])) == (
        "search_web",
        ["query"],
    )
    assert output.content.startswith(TEXT)
    assert len(output.raw_output.citations) == 3
    assert answer_from(output).text == TEXT


def test_a_subclass_can_add_tools_of_its_own(emulator):
    class Spec(ShannonToolSpec):
        spec_functions = (*ShannonToolSpec.spec_functions, "today")

        def today(self) -> str:
            """Tell the day."""

    assert [tool.metadata.name for tool in Spec().to_tool_list()] == ["search_web", "today"]


def test_the_schema_is_a_plain_string_and_a_blank_query_is_still_refused(emulator):
    [tool] = ShannonToolSpec().to_tool_list()
    assert tool.metadata.get_parameters_dict()["properties"]["query"].keys() == {
        "type",
        "title",
        "description",
    }
    with pytest.raises(ValueError, match="blank"):
        tool(query=" \n")
