import asyncio

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessageChunk, ToolMessage
from langgraph.checkpoint.memory import InMemorySaver
from pydantic import ValidationError

from langchain_shannon import ChatShannon, ShannonSearchTool, answer_from, documents_from
from shannon_search import Bibliography, SearchTool
from shannon_search.testing import Reply
from tests.replies import CITED, QUESTION, TEXT


def asking(*queries):
    return Reply(tool_calls=[{"name": "search_web", "arguments": {"query": query}} for query in queries])


def tool_messages(state):
    return [message for message in state["messages"] if isinstance(message, ToolMessage)]


def test_an_agent_searches_once_and_its_checkpoint_keeps_the_sources(emulator):
    emulator.script(asking(QUESTION), CITED, Reply("Done."), CITED)
    agent = create_agent(ChatShannon(), [ShannonSearchTool()], checkpointer=InMemorySaver())
    config = {"configurable": {"thread_id": "1"}}
    streamed = [
        message for message, _ in agent.stream({"messages": "Private words"}, config, stream_mode="messages")
    ]

    assert "".join(each.text for each in streamed if isinstance(each, AIMessageChunk)) == "Done."
    [searching] = [request.body for request in emulator.requests if request.body.get("web_search")]
    assert searching["messages"] == [{"role": "user", "content": QUESTION}]
    [message] = tool_messages(agent.get_state(config).values)
    assert message.content == SearchTool().search_web(QUESTION)
    assert (len(message.artifact["sources"]), len(message.artifact["citations"])) == (3, 3)
    assert (answer_from(message).text, len(documents_from(message))) == (TEXT, 3)


async def test_each_run_has_its_own_numbering(emulator):
    two = asking("How do bees dance?", "How is green tea brewed?")
    emulator.responder = lambda request: (
        two if "tools" in request.body and len(request.body["messages"]) == 1 else None
    )
    agent = create_agent(ChatShannon(), [ShannonSearchTool()])
    bibliographies = [Bibliography(), Bibliography()]
    runs = (
        agent.ainvoke({"messages": "Go"}, {"configurable": {"bibliography": each}}) for each in bibliographies
    )
    for state, bibliography in zip(await asyncio.gather(*runs), bibliographies, strict=True):
        sources = [source for message in tool_messages(state) for source in answer_from(message).sources]
        assert sorted(sources, key=lambda source: source.number) == bibliography.sources
        assert len(sources) == 4


@pytest.mark.parametrize(("query", "cap", "told"), [(" ", 5, "query"), (QUESTION, 0, "No search was made")])
def test_a_blank_query_or_a_reached_cap_does_not_end_the_run(emulator, query, cap, told):
    emulator.script(asking(query), Reply("Sorry."))
    state = create_agent(ChatShannon(), [ShannonSearchTool(max_searches_per_day=cap)]).invoke(
        {"messages": "Go"}
    )
    assert told in tool_messages(state)[0].content
    assert (state["messages"][-1].text, emulator.searches) == ("Sorry.", 0)


async def test_the_tool_runs_without_a_config(emulator):
    assert "1966 [1]" in ShannonSearchTool().run(QUESTION) == await ShannonSearchTool().arun(QUESTION)


def test_the_schema_is_a_plain_string_and_a_blank_query_is_still_refused(emulator):
    ChatShannon().bind_tools([ShannonSearchTool()]).invoke("Hello.")
    [offered] = emulator.requests[0].body["tools"]
    assert offered["function"]["parameters"]["properties"]["query"].keys() == {"type", "description"}
    with pytest.raises(ValidationError, match="blank"):
        ShannonSearchTool().invoke({"query": " \n"})
