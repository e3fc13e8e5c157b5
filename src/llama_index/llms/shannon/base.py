"""`Shannon`."""

from collections.abc import Sequence
from contextlib import aclosing, closing
from typing import Any

from llama_index.core.base.llms.generic_utils import prompt_to_messages
from llama_index.core.base.llms.types import (
    ChatMessage,
    ChatResponse,
    ChatResponseAsyncGen,
    ChatResponseGen,
    CompletionResponse,
    CompletionResponseAsyncGen,
    CompletionResponseGen,
    LLMMetadata,
)
from llama_index.core.constants import DEFAULT_NUM_OUTPUTS
from llama_index.core.llms.callbacks import llm_chat_callback, llm_completion_callback
from llama_index.core.llms.llm import ToolSelection
from llama_index.core.tools.types import BaseTool
from pydantic import Field

from llama_index.llms.shannon.history import wire_messages
from llama_index.llms.shannon.responses import RunningResponse, chat_response, completion_response
from llama_index.llms.shannon.searches import AnnouncedCall
from llama_index.llms.shannon.structured import StructuredPrediction, View, take_view, unchanged
from llama_index.llms.shannon.tool_calls import keep_first_call, selections_in
from shannon_search.integration import (
    Call,
    ChatOptions,
    CheckedOptions,
    ClientField,
    Json,
    cache_signature,
    flatten_params,
    function_choice,
    refuse_unsearched,
)


class Shannon(ChatOptions, ClientField, StructuredPrediction):
    """Shannon as an LLM. Each response's `additional_kwargs` has `sources`, `citations` and `search_status`.

    With `web_search=True` every prompt goes to the search and spends one: inside a synthesizer or an
    agent that is each step, private documents included. There, leave it off and use `ShannonRetriever`,
    `ShannonQueryEngine` or `ShannonToolSpec`.

    It takes the options of `shannon_search.ShannonClient` too, or in their place a `client`, such as one
    user's. A parameter given for one call wins over the constructor's.

    Each item of a stream holds all the text so far, so keep the last item rather than a list of them.

    Example:
        ```python
        from llama_index.llms.shannon import Shannon, answer_from

        response = Shannon(web_search=True).complete("When did the Lisbon bridge open?")
        print(response.text, answer_from(response).sources)
        ```
    """

    model_config = CheckedOptions.model_config

    context_window: int = Field(default=32_768, ge=1)
    """How many tokens LlamaIndex may pack into a prompt. The vendor documents none, so this is a guess."""
    additional_kwargs: dict[str, Any] = Field(default_factory=dict)
    """Further fields of the request."""

    @classmethod
    def class_name(cls) -> str:
        """Name this class in serialized form."""
        return "Shannon_LLM"

    @property
    def metadata(self) -> LLMMetadata:
        """What the framework needs to know of the model."""
        return LLMMetadata(
            context_window=self.context_window,
            num_output=self.max_tokens or DEFAULT_NUM_OUTPUTS,
            is_chat_model=True,
            is_function_calling_model=True,
            model_name=self.model,
        )

    def _call(self, messages: Sequence[ChatMessage], kwargs: Json, *, stream: bool) -> Call:
        params = flatten_params(self._request_params() | self.additional_kwargs) | flatten_params(kwargs)
        refuse_unsearched(params)
        params = self._with_stream_options(params, stream=stream)
        return AnnouncedCall(self._connection, wire_messages(messages), params, stream=stream)

    @cache_signature
    @llm_chat_callback()
    def chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        """Answer a conversation."""
        view = take_view(kwargs)
        return view(chat_response(self._call(messages, kwargs, stream=False).answer()))

    @cache_signature
    @llm_chat_callback()
    async def achat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponse:
        """Answer a conversation, asynchronously."""
        view = take_view(kwargs)
        return view(chat_response(await self._call(messages, kwargs, stream=False).aanswer()))

    @llm_chat_callback()
    def stream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseGen:
        """Stream the answer to a conversation. The last item holds the sources."""
        view = take_view(kwargs)
        return _responses(self._call(messages, kwargs, stream=True), view)

    @llm_chat_callback()
    async def astream_chat(self, messages: Sequence[ChatMessage], **kwargs: Any) -> ChatResponseAsyncGen:
        """Like `stream_chat`, asynchronously."""
        view = take_view(kwargs)
        return _aresponses(self._call(messages, kwargs, stream=True), view)

    @llm_completion_callback()
    def complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        """Answer a prompt."""
        answer = self._call(prompt_to_messages(prompt), kwargs, stream=False).answer()
        return completion_response(chat_response(answer))

    @llm_completion_callback()
    async def acomplete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponse:
        """Answer a prompt, asynchronously."""
        answer = await self._call(prompt_to_messages(prompt), kwargs, stream=False).aanswer()
        return completion_response(chat_response(answer))

    @llm_completion_callback()
    def stream_complete(self, prompt: str, formatted: bool = False, **kwargs: Any) -> CompletionResponseGen:
        """Stream the answer to a prompt. The last item holds the sources."""
        responses = _responses(self._call(prompt_to_messages(prompt), kwargs, stream=True))
        return (completion_response(response) for response in responses)

    @llm_completion_callback()
    async def astream_complete(
        self, prompt: str, formatted: bool = False, **kwargs: Any
    ) -> CompletionResponseAsyncGen:
        """Like `stream_complete`, asynchronously."""
        responses = _aresponses(self._call(prompt_to_messages(prompt), kwargs, stream=True))
        return (completion_response(response) async for response in responses)

    def _prepare_chat_with_tools(
        self,
        tools: Sequence[BaseTool],
        user_msg: str | ChatMessage | None = None,
        chat_history: list[ChatMessage] | None = None,
        verbose: bool = False,
        allow_parallel_tool_calls: bool = False,
        tool_required: bool = False,
        **kwargs: Any,
    ) -> Json:
        messages = list(chat_history or ())
        if user_msg:
            messages.append(ChatMessage(user_msg) if isinstance(user_msg, str) else user_msg)
        choice = function_choice(kwargs.pop("tool_choice", None) or tool_required)
        functions = [tool.metadata.to_openai_tool(skip_length_check=True) for tool in tools]
        if kwargs.pop("strict", None):
            for function in functions:
                function["function"]["strict"] = True
        return {"messages": messages, "tools": functions, "tool_choice": choice if tools else None, **kwargs}

    def _validate_chat_with_tools_response(
        self,
        response: ChatResponse,
        tools: Sequence[BaseTool],
        allow_parallel_tool_calls: bool = False,
        **kwargs: Any,
    ) -> ChatResponse:
        if not allow_parallel_tool_calls:
            keep_first_call(response.message)
        return response

    def get_tool_calls_from_response(
        self, response: ChatResponse, error_on_no_tool_call: bool = True, **kwargs: Any
    ) -> list[ToolSelection]:
        """Return the calls in a response; in mid-stream, with their arguments so far."""
        selections = selections_in(response.message)
        if error_on_no_tool_call and not selections:
            raise ValueError("Expected at least one tool call, but got 0 tool calls.")
        return selections


def _responses(call: Call, view: View = unchanged) -> ChatResponseGen:
    with closing(call.stream()) as items:
        yield from map(view, map(RunningResponse().after, items))


async def _aresponses(call: Call, view: View = unchanged) -> ChatResponseAsyncGen:
    running = RunningResponse()
    async with aclosing(call.astream()) as items:
        async for item in items:
            yield view(running.after(item))
