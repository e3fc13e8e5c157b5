"""What is released stays: the public names with their signatures, and everything that users have stored.

Only ever add to `data/public-api.txt` and `data/stored/`.
"""

import importlib
import inspect
import json
import pickle

import pytest
from langchain_core.load import loads
from llama_index.core.llms import ChatMessage
from pydantic import BaseModel

import langchain_shannon
import llama_index.llms.shannon
from shannon_search import Answer, Bibliography
from tests.replies import DATA, QUESTION

PACKAGES = [
    "shannon_search",
    "shannon_search.evidence",
    "shannon_search.testing",
    "langchain_shannon",
    *(f"llama_index.{part}.shannon" for part in ("llms", "retrievers", "query_engine", "tools")),
]


def ours(value):
    return "shannon" in value.__module__


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    plain = [each.replace(annotation=each.empty) for each in parameters if each.name not in ("self", "cls")]
    return f"{inspect.Signature(plain)}{' async' if inspect.iscoroutinefunction(function) else ''}"


def described(name, value):
    if not inspect.isclass(value):
        yield f"{name}{signature(value)}"
        return
    yield name
    for base in filter(ours, value.__mro__):
        for member, found in vars(base).items():
            if isinstance(found, property) and not member.startswith("_"):
                yield f"{name}.{member}"
            elif inspect.isfunction(found) and (
                member == "__init__" or not member.startswith(("_", "model_"))
            ):
                yield f"{name}.{member}{signature(getattr(value, member))}"
        if issubclass(value, BaseModel):
            for member in inspect.get_annotations(base).keys() & value.model_fields.keys():
                field = value.model_fields[member]
                default = field.get_default(call_default_factory=True)
                yield f"{name}.{member}" + (
                    "" if field.is_required() or inspect.isclass(default) else f" = {default!r}"
                )


def public_api():
    modules = map(importlib.import_module, PACKAGES)
    return {
        line
        for m in modules
        for name in m.__all__
        for line in described(f"{m.__name__}.{name}", getattr(m, name))
    }


def test_the_public_names_and_signatures():
    assert public_api() == set((DATA / "public-api.txt").read_text("utf-8").splitlines())


def stored(name):
    return (DATA / "stored" / name).read_bytes()


def from_langchain(name):
    return langchain_shannon.answer_from(loads(stored(name).decode(), allowed_objects="messages"))


ANSWERS = {
    "json": lambda: Answer.model_validate_json(stored("answer-1.json")),
    "pickle": lambda: pickle.loads(stored("answer-1.pickle")),
    "langchain v0": lambda: from_langchain("langchain-message-v0-1.json"),
    "langchain v1": lambda: from_langchain("langchain-message-v1-1.json"),
    "langchain tool": lambda: from_langchain("langchain-tool-message-1.json"),
    "llamaindex": lambda: llama_index.llms.shannon.answer_from(
        ChatMessage.model_validate_json(stored("llama-index-message-1.json"))
    ),
}


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
@pytest.mark.parametrize("form", ANSWERS)
def test_a_stored_answer_opens_whole(form):
    assert ANSWERS[form]().model_dump().items() >= json.loads(stored("answer-1.json")).items()


def test_a_stored_bibliography_opens_whole():
    bibliography = Bibliography.model_validate_json(stored("bibliography-1.json"))
    assert bibliography.sources == ANSWERS["json"]().sources


@pytest.mark.filterwarnings("ignore::langchain_core._api.LangChainBetaWarning")
def test_stored_models_open_and_search(emulator):
    kinds = {"allowed_objects": [langchain_shannon.ChatShannon], "valid_namespaces": ["langchain_shannon"]}
    chat = loads(stored("langchain-model-1.json").decode(), secrets_map=emulator.env, **kinds)
    llm = llama_index.llms.shannon.Shannon.from_json(stored("llama-index-llm-1.json"))
    chat.base_url = llm.base_url = emulator.base_url
    assert "1966 [1]" in chat.invoke(QUESTION).text
    assert "where food is [1]" in llm.complete("How do bees dance?").text
    assert [(request.body["web_search"], request.body["temperature"]) for request in emulator.requests] == [
        (True, 0.5)
    ] * 2
