"""What we use of LlamaIndex's private parts. If one changes, the test of its name fails."""

import inspect

import pytest
from llama_index.core import PromptTemplate
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.base.base_query_engine import BaseQueryEngine
from llama_index.core.base.base_retriever import BaseRetriever
from llama_index.core.llms import ChatMessage
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.tools.tool_spec.base import BaseToolSpec
from llama_index.core.workflow import Context
from pydantic import BaseModel

from llama_index.llms.shannon import Shannon
from llama_index.query_engine.shannon import ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search.testing import Reply
from tests.replies import QUESTION, collected

BASES = {
    Shannon: FunctionCallingLLM,
    ShannonRetriever: BaseRetriever,
    ShannonQueryEngine: BaseQueryEngine,
    ShannonToolSpec: BaseToolSpec,
}


class Bridge(BaseModel):
    opened: int


async def with_tools(llm):
    await llm.achat_with_tools(ShannonToolSpec().to_tool_list(), QUESTION)


async def stream_structured(llm):
    list(llm.stream_structured_predict(Bridge, PromptTemplate(QUESTION)))


async def astream_structured(llm):
    await collected(await llm.astream_structured_predict(Bridge, PromptTemplate(QUESTION)))


STRUCTURED = "self output_cls prompt llm_kwargs prompt_args"
# For each hook: our class, the parameters, and a public call that must reach it.
HOOKS = {
    "_prepare_chat_with_tools": (
        Shannon,
        "self tools user_msg chat_history verbose allow_parallel_tool_calls tool_required kwargs",
        with_tools,
    ),
    "_validate_chat_with_tools_response": (
        Shannon,
        "self response tools allow_parallel_tool_calls kwargs",
        with_tools,
    ),
    "_structured_stream_call": (Shannon, STRUCTURED, stream_structured),
    "_structured_astream_call": (Shannon, STRUCTURED, astream_structured),
    "_retrieve": (ShannonRetriever, "self query_bundle", lambda retriever: retriever.retrieve(QUESTION)),
    "_aretrieve": (ShannonRetriever, "self query_bundle", lambda retriever: retriever.aretrieve(QUESTION)),
    "_query": (ShannonQueryEngine, "self query_bundle", lambda engine: engine.query(QUESTION)),
    "_aquery": (ShannonQueryEngine, "self query_bundle", lambda engine: engine.aquery(QUESTION)),
    "_get_prompt_modules": (ShannonQueryEngine, "self", lambda engine: engine.get_prompts()),
}


def test_every_override_is_listed():
    overridden = {
        name
        for ours, base in BASES.items()
        for each in ours.__mro__
        for name, member in vars(each).items()
        if "shannon" in each.__module__ and name[0] == "_" != name[1] and callable(member)
        if hasattr(base, name)
    }
    assert overridden == HOOKS.keys()


@pytest.mark.parametrize("name", HOOKS)
def test_the_hook_keeps_its_parameters(name):
    ours, parameters, _ = HOOKS[name]
    assert " ".join(inspect.signature(getattr(BASES[ours], name)).parameters) == parameters


@pytest.mark.parametrize("name", HOOKS)
async def test_the_framework_still_calls_the_hook(emulator, monkeypatch, name):
    ours, _, use = HOOKS[name]
    calls, hook = [], inspect.getattr_static(ours, name)

    def spy(self, *args, **kwargs):
        calls.append(name)
        return hook.__get__(self)(*args, **kwargs)

    monkeypatch.setattr(ours, name, spy)
    if inspect.isawaitable(result := use(ours())):
        await result
    assert calls


def test_extend_messages_still_adds_the_system_prompt(emulator):
    messages = Shannon(system_prompt="Be brief.")._extend_messages([ChatMessage(QUESTION)])
    assert [message.content for message in messages] == ["Be brief.", QUESTION]


async def test_a_context_still_holds_its_workflow_and_a_tool_can_read_its_run_so_far(emulator):
    seen = []

    async def look(ctx: Context) -> str:
        calls, scratchpad = await ctx.store.get("current_tool_calls", []), await ctx.store.get("scratchpad")
        seen.append((ctx._face._workflow is agent, len(calls), len(scratchpad), ctx.store))
        return "Seen."

    emulator.script(*[Reply(tool_calls=[{"name": "look", "arguments": {}}])] * 2, Reply("Done."))
    agent = FunctionAgent(tools=[look], llm=Shannon())
    handler = agent.run(QUESTION)
    await handler
    assert handler.ctx._face._workflow is agent
    assert seen == [(True, 0, 1, handler.ctx.store), (True, 1, 3, handler.ctx.store)]


async def test_an_agent_still_keeps_its_memory_and_its_question_under_these_keys(emulator):
    handler = FunctionAgent(llm=Shannon()).run(QUESTION)
    await handler
    memory = await handler.ctx.store.get("memory")
    assert (await memory.aget_all())[0].content == await handler.ctx.store.get("user_msg_str") == QUESTION
