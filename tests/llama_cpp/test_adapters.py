"""Both adapters on both endpoints, against a real server and a real model."""

import operator
from functools import reduce
from typing import Literal

import openai
import pytest
from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import AIMessage
from langchain_core.tools import tool
from llama_index.core import PromptTemplate
from llama_index.core.llms import ChatMessage
from llama_index.core.tools import FunctionTool
from pydantic import BaseModel

from langchain_shannon import ChatShannon, ShannonSearchTool
from llama_index.llms.shannon import Shannon, answer_from
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search import NoSourcesError, NoSourcesWarning, ShannonClient

pytestmark = pytest.mark.llama_cpp

CAPITAL = "What is the capital of France?"
WEATHER = "What is the weather in Paris?"


class Weather(BaseModel):
    """Get the weather in a city."""

    city: Literal["Lisbon", "Paris"]


def weather(city: Literal["Lisbon", "Paris"]) -> str:
    """Get the weather in a city."""
    return f"It is raining in {city}."


@pytest.fixture
def options(llama_cpp, api):
    return {"base_url": llama_cpp, "api_key": "none", "api": api, "temperature": 0, "max_tokens": 48}


def test_extract_fills_a_schema_and_cites_nothing(llama_cpp, api):
    with ShannonClient(base_url=llama_cpp, api_key="none", api=api, on_no_sources="ignore") as client:
        result = client.extract(WEATHER, Weather, temperature=0, max_tokens=200)
    assert (result.data, result.uncited) == (Weather(city="Paris"), ["city"])
    assert result.search_status == "no_sources"


class TestLangChain:
    @pytest.fixture
    def llm(self, options):
        return ChatShannon(**options)

    def test_a_plain_reply_has_its_id_and_its_tokens_cached_or_not(self, llm):
        first, again = (llm.invoke(CAPITAL, max_tokens=8) for _ in range(2))
        assert "Paris" in first.text
        assert first.response_metadata["finish_reason"] == "length"
        assert first.response_metadata["id"] not in (None, first.id)
        assert first.usage_metadata["output_tokens"] == 8
        assert first.usage_metadata["input_tokens"] == again.usage_metadata["input_tokens"]
        assert again.usage_metadata["input_token_details"]["cache_read"] > 0

    async def test_a_stream_comes_in_pieces_and_ends_at_a_stop(self, llm):
        chunks = [chunk async for chunk in llm.astream(CAPITAL, stop=["."], stream_usage=True)]
        whole = reduce(operator.add, chunks)
        assert len(chunks) > 3
        assert (whole.text[-5:], whole.response_metadata["finish_reason"]) == ("Paris", "stop")
        assert whole.usage_metadata["output_tokens"] > 3

    @pytest.mark.parametrize("streaming", [False, True])
    def test_a_tool_is_called_and_its_result_is_taken(self, options, streaming):
        llm = ChatShannon(**options, streaming=streaming)
        message = llm.bind_tools([weather], tool_choice="any").invoke(WEATHER)
        [call] = message.tool_calls
        assert (call["name"], call["args"]) == ("weather", {"city": "Paris"})
        assert message.response_metadata["finish_reason"] == "tool_calls"
        assert llm.invoke([WEATHER, message, tool(weather).invoke(call)], max_tokens=4).text

    def test_our_search_tool_is_taken_and_gets_a_whole_query(self, llm, options):
        search_web = ShannonSearchTool(api_key="none", base_url=options["base_url"])
        [call] = llm.bind_tools([search_web], tool_choice="any").invoke(WEATHER).tool_calls
        assert call["name"] == "search_web"
        assert "Paris" in call["args"]["query"]

    def test_structured_output(self, llm, api):
        assert llm.with_structured_output(Weather).invoke(WEATHER) == Weather(city="Paris")
        if api == "chat_completions":
            assert llm.with_structured_output(Weather, method="json_schema").invoke(WEATHER).city == "Paris"

    @pytest.mark.parametrize("streaming", [False, True])
    def test_a_search_that_the_server_ignores_is_reported(self, options, streaming):
        with pytest.warns(NoSourcesWarning):
            message = ChatShannon(**options, web_search=True, streaming=streaming).invoke(
                CAPITAL, max_tokens=4
            )
        assert message.response_metadata["search_status"] == "no_sources"

    def test_a_history_with_an_empty_answer_is_taken(self, llm):
        assert llm.invoke(["Hello", AIMessage(""), CAPITAL], max_tokens=4).text

    def test_a_prompt_past_the_context_is_an_overflow(self, llm):
        with pytest.raises(ContextOverflowError) as caught:
            llm.invoke("word " * 3000)
        assert isinstance(caught.value, openai.BadRequestError)


class TestLlamaIndex:
    @pytest.fixture
    def llm(self, options):
        return Shannon(**options)

    async def test_a_plain_reply(self, llm):
        answer = answer_from(await llm.acomplete(CAPITAL, max_tokens=8))
        assert "Paris" in answer.text
        assert (answer.finish_reason, answer.usage.output_tokens) == ("length", 8)

    def test_a_stream_comes_in_pieces(self, llm):
        *pieces, last = llm.stream_chat([ChatMessage(CAPITAL)], max_tokens=8)
        assert len(pieces) > 3
        assert "".join(piece.delta for piece in pieces) == answer_from(last).text
        assert "Paris" in last.message.content

    @pytest.mark.parametrize("streaming", [False, True])
    def test_a_tool_is_called(self, llm, streaming):
        asked = {"tools": [FunctionTool.from_defaults(weather)], "user_msg": WEATHER, "tool_required": True}
        *_, response = llm.stream_chat_with_tools(**asked) if streaming else [llm.chat_with_tools(**asked)]
        [call] = llm.get_tool_calls_from_response(response)
        assert (call.tool_name, call.tool_kwargs) == ("weather", {"city": "Paris"})

    def test_our_search_tool_is_taken_and_gets_a_whole_query(self, llm, options):
        tools = ShannonToolSpec(api_key="none", base_url=options["base_url"]).to_tool_list()
        [call] = llm.get_tool_calls_from_response(llm.chat_with_tools(tools, WEATHER, tool_required=True))
        assert call.tool_name == "search_web"
        assert "Paris" in call.tool_kwargs["query"]

    def test_structured_output(self, llm):
        assert llm.structured_predict(Weather, PromptTemplate(WEATHER)) == Weather(city="Paris")

    def test_a_search_that_the_server_ignores_is_reported(self, options):
        with pytest.raises(NoSourcesError) as caught:
            Shannon(**options, web_search=True, on_no_sources="raise").complete(CAPITAL, max_tokens=4)
        assert caught.value.answer.search_status == "no_sources"
