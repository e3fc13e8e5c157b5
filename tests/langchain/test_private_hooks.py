"""The private methods of LangChain that we override. If one changes, the test of its name fails."""

import inspect

import pytest
from langchain_core.caches import InMemoryCache
from langchain_core.language_models import BaseChatModel
from langchain_core.retrievers import BaseRetriever
from langchain_core.tools import BaseTool
from pydantic import model_validator

from langchain_shannon import ChatShannon, ShannonRetriever, ShannonSearchTool
from tests.replies import QUESTION, collected

GENERATE = "self messages stop run_manager kwargs"
HOOKS = {
    "_generate": (BaseChatModel, GENERATE),
    "_agenerate": (BaseChatModel, GENERATE),
    "_stream": (BaseChatModel, GENERATE),
    "_astream": (BaseChatModel, GENERATE),
    "_generate_with_cache": (BaseChatModel, GENERATE),
    "_agenerate_with_cache": (BaseChatModel, GENERATE),
    "_get_invocation_params": (BaseChatModel, "self stop kwargs"),
    "_get_ls_params": (BaseChatModel, "self stop kwargs"),
    "_get_llm_string": (BaseChatModel, "self stop kwargs"),
    "_llm_type": (BaseChatModel, "self"),
    "_identifying_params": (BaseChatModel, "self"),
    "_get_relevant_documents": (BaseRetriever, "self query run_manager"),
    "_aget_relevant_documents": (BaseRetriever, "self query run_manager"),
    "_run": (BaseTool, "self args kwargs"),
    "_arun": (BaseTool, "self args kwargs"),
}
OURS = {BaseChatModel: ChatShannon, BaseRetriever: ShannonRetriever, BaseTool: ShannonSearchTool}


def function_in(member):
    return member.fget if isinstance(member, property) else member


def test_every_override_is_listed():
    overridden = {
        name
        for base, ours in OURS.items()
        for name, member in vars(ours).items()
        if name[0] == "_" != name[1] and inspect.isfunction(function_in(member)) and hasattr(base, name)
    }
    assert overridden == {*HOOKS, "_set_model_profile"}


def test_a_model_is_validated_once_as_it_is_made(emulator):
    validated = []

    class Counted(ChatShannon):
        @model_validator(mode="after")
        def count(self):
            validated.append(self.profile)
            return self

    Counted()
    assert validated == [None]


@pytest.mark.parametrize("name", HOOKS)
def test_the_hook_keeps_its_parameters(name):
    base, parameters = HOOKS[name]
    assert " ".join(inspect.signature(function_in(getattr(base, name))).parameters) == parameters


@pytest.mark.parametrize("name", [name for name, (base, _) in HOOKS.items() if base is BaseChatModel])
async def test_the_chat_model_still_calls_the_hook(emulator, name):
    calls, member = [], vars(ChatShannon)[name]

    def spy(*args, **kwargs):
        calls.append(name)
        return function_in(member)(*args, **kwargs)

    spying = type("Spying", (ChatShannon,), {name: property(spy) if isinstance(member, property) else spy})
    llm = spying(cache=InMemoryCache())
    llm.invoke("One.")
    await llm.ainvoke("Two.")
    list(llm.stream(QUESTION))
    await collected(llm.astream(QUESTION))
    llm.asdict() if hasattr(llm, "asdict") else llm.dict()
    assert calls
