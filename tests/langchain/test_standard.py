"""LangChain's standard suites, against the emulator.

They skip images, PDFs and audio, which the API is not documented to take, and a benchmark that needs
recorded replies of the live service.
"""

import json

import pytest
from langchain_tests import integration_tests, unit_tests

from langchain_shannon import ChatShannon, ShannonRetriever, ShannonSearchTool
from shannon_search.testing import Reply
from tests.replies import QUESTION

pytestmark = pytest.mark.usefixtures("emulator")


class ChatModel:
    chat_model_class = ChatShannon
    has_tool_choice = True
    supports_json_mode = True
    supports_anthropic_inputs = True
    model_override_value = "shannon-2-pro"


class TestChatModelUnit(ChatModel, unit_tests.ChatModelUnitTests):
    @property
    def init_from_env_params(self):
        env = {"SHANNON_API_KEY": "key", "SHANNON_API_BASE": "http://127.0.0.1:1/v1"}
        return env, {}, {"api_key": "key", "base_url": "http://127.0.0.1:1/v1"}

    @pytest.mark.xfail(reason="It loads first-party classes only; test_chat_models.py tests `load` for ours.")
    def test_serdes(self, model, snapshot):
        super().test_serdes(model, snapshot)


def play_the_model(request):
    """Stand in for the judgement that the suite expects of a model; the emulator does the rest."""
    body, last = request.body, request.body["messages"][-1]
    tools = {tool["function"]["name"] for tool in body.get("tools", ())}
    if isinstance(body.get("tool_choice"), dict):
        tools = {body["tool_choice"]["function"]["name"]}
    if body.get("response_format") == {"type": "json_object"}:
        return Reply(json.dumps({"setup": "Why?", "punchline": "Because."}))
    known = {
        "magic_function": {"input": 3},
        "magic_function_no_args": {},
        "get_weather": {"location": "San Francisco"},
    }
    if "unicode_customer" in tools:
        known["unicode_customer"] = {"customer_name": last["content"], "description": "A company."}
    if last["role"] == "user" and tools & known.keys():
        name = min(tools & known.keys())
        return Reply(tool_calls=[{"name": name, "arguments": known[name]}])
    return None


class TestChatModelIntegration(ChatModel, integration_tests.ChatModelIntegrationTests):
    @pytest.fixture(autouse=True)
    def _scripted(self, emulator):
        emulator.responder = play_the_model


class TestRetriever(integration_tests.RetrieversIntegrationTests):
    retriever_constructor = ShannonRetriever
    retriever_query_example = QUESTION

    @property
    def retriever_constructor_params(self):
        return {"k": 2}


class Tool:
    tool_constructor = ShannonSearchTool

    @property
    def tool_invoke_params_example(self):
        return {"query": QUESTION}


class TestToolUnit(Tool, unit_tests.ToolsUnitTests):
    @property
    def init_from_env_params(self):
        return {"SHANNON_API_KEY": "key"}, {}, {"api_key": "key"}


class TestToolIntegration(Tool, integration_tests.ToolsIntegrationTests):
    pass
