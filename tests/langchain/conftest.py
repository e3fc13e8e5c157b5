import asyncio
from contextvars import copy_context

import pytest
from langgraph.types import Command


@pytest.fixture(params=["sync", "async"])
def run(request, emulator):
    """Invoke an agent with messages or a `Command`, in each of the two ways."""

    def run(agent, messages, config=None):
        given = messages if isinstance(messages, Command | None) else {"messages": messages}
        if request.param == "sync":
            return agent.invoke(given, config)
        return loop.run(agent.ainvoke(given, config), context=copy_context())

    with asyncio.Runner() as loop:
        yield run
