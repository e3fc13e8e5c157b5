"""`ChatShannon`."""

import json
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import aclosing, closing
from typing import Any, Self, TypeVar, overload

from langchain_core.caches import BaseCache
from langchain_core.callbacks import AsyncCallbackManagerForLLMRun, CallbackManagerForLLMRun
from langchain_core.globals import get_llm_cache
from langchain_core.language_models import BaseChatModel, LangSmithParams, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import Field, model_validator

from langchain_shannon.binding import ShannonBinding
from langchain_shannon.caches import SourcedOnly
from langchain_shannon.errors import as_model_errors
from langchain_shannon.messages import PROVIDER, chunk_from, message_from
from langchain_shannon.messages.chunks import generation_from_text
from langchain_shannon.messages.history import cache_control_of, wire_messages
from langchain_shannon.run_model import RunModel
from langchain_shannon.structured_output.cited import cited_params_and_parser, keep_exact_calls
from langchain_shannon.structured_output.plain import Method, json_schema_format, keep_raw, params_and_parser
from shannon_search import Answer, Extraction
from shannon_search.integration import (
    Call,
    ChatOptions,
    CheckedOptions,
    Delta,
    Json,
    borrow_account,
    cache_scope,
    cache_signature,
    flatten_params,
    function_choice,
    refuse_search_tool,
    refuse_unsearched,
)

_T = TypeVar("_T")


class ChatShannon(ChatOptions, RunModel):
    """Shannon's chat model, with web search that keeps its sources and citations.

    With `web_search=True`, every prompt goes to the search and spends one of the day's searches. That
    suits chat. For RAG use `ShannonRetriever`, and for agents `ShannonSearchTool`.

    It takes the options of `shannon_search.ShannonClient` too. A parameter given for one call, or
    bound, wins over the constructor's. A `shannon_client` in the config's `configurable` lends one run its
    key, store and caps.

    An annotation's indexes are its marker's, and its `extras` hold the `number`, the `claim` and any `page`.
    Reasoning is in a `reasoning` block. When a message is sent back, its sources and citations stay behind.
    If you edit its text, the markers are found again, and unchanged claims keep their verdicts; under
    `output_version="v1"`, rebuild it with `message_from(answer_from(...))`.

    LangChain's LLM cache keeps search on and off apart, and never stores a refusal or an answer whose search
    brought no sources. To load a dumped model, give `load` `allowed_objects=[ChatShannon]`,
    `valid_namespaces=["langchain_shannon"]` and a `secrets_map` with `SHANNON_API_KEY`.

    Example:
        ```python
        from langchain_shannon import ChatShannon

        message = ChatShannon(web_search=True).invoke("When did the Lisbon bridge open?")
        print(message.content)
        print(message.response_metadata["sources"])
        ```
    """

    model_config = CheckedOptions.model_config

    streaming: bool = False
    """Stream under `invoke` too, so that callbacks get each token."""
    model_kwargs: dict[str, Any] = Field(default_factory=dict)
    """Further fields of the request."""
    extra_body: dict[str, Any] | None = None
    """The same, under `ChatOpenAI`'s name. A call's own `extra_body` merges with it."""
    require_finish_signal: bool | None = True
    """A stream that ends before its finish reason raises. Set it to False for a server that sends none."""

    @classmethod
    def is_lc_serializable(cls) -> bool:
        """`dumpd` works; the key is left out."""
        return True

    @property
    def lc_secrets(self) -> dict[str, str]:
        """Where `load` finds the key."""
        return {"api_key": "SHANNON_API_KEY"}

    @model_validator(mode="after")
    def _set_model_profile(self) -> Self:
        """We have no profile. LangChain would assign None, and each assignment runs this validator again."""
        return self

    @property
    def _llm_type(self) -> str:
        return PROVIDER

    @property
    def _identifying_params(self) -> Json:
        holders = {"model_kwargs": self.model_kwargs, "extra_body": self.extra_body}
        return flatten_params(self._request_params() | holders)

    def _get_invocation_params(self, stop: list[str] | None = None, **kwargs: Any) -> Json:
        return {"_type": PROVIDER, "stop": None, **self._params(stop, kwargs)}

    def _get_ls_params(self, stop: list[str] | None = None, **kwargs: Any) -> LangSmithParams:
        params = super()._get_ls_params(
            stop or ([self.stop] if isinstance(self.stop, str) else self.stop), **kwargs
        )
        params["ls_provider"] = PROVIDER  # the default is made from the name of a subclass
        return params

    def _get_llm_string(self, stop: list[str] | None = None, **kwargs: Any) -> str:
        # The default is computed once and survives `model_copy`, so search on and off could share a key.
        params = sorted(self._with_stream_options(self._params(stop, kwargs), stream=False).items())
        key = [self.base_url, self.api, self.output_version, params]
        if client := self._find_run_client():
            key.append(cache_scope(borrow_account(self, client, searching=False)))
        return json.dumps(key, default=str)

    def _with_sourced_cache(self) -> Self:
        cache = self.cache if isinstance(self.cache, BaseCache) else get_llm_cache()
        if cache is None or self.cache is False:
            return self
        return BaseChatModel.model_copy(self, update={"cache": SourcedOnly(cache)})

    def _generate_with_cache(self, *args: Any, **kwargs: Any) -> ChatResult:
        return BaseChatModel._generate_with_cache(self._with_sourced_cache(), *args, **kwargs)

    async def _agenerate_with_cache(self, *args: Any, **kwargs: Any) -> ChatResult:
        return await BaseChatModel._agenerate_with_cache(self._with_sourced_cache(), *args, **kwargs)

    def _params(self, stop: list[str] | None, kwargs: Json) -> Json:
        params = self._identifying_params | flatten_params({"stop": stop, **kwargs})
        params.pop("ls_structured_output_format", None)  # LangChain's own, for tracing
        if isinstance(params.get("response_format"), type):
            params["response_format"] = json_schema_format(params["response_format"])
        return params

    def _call(
        self, messages: list[BaseMessage], stop: list[str] | None, kwargs: Json, *, stream: bool
    ) -> Call:
        params = self._with_stream_options(self._params(stop, kwargs), stream=stream)
        refuse_unsearched(params)
        needs_finish = self.require_finish_signal is not False
        options = borrow_account(self, self._find_run_client(), searching=bool(params.get("web_search")))
        return Call(options, wire_messages(messages), params, stream=stream, needs_finish=needs_finish)

    @cache_signature
    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with as_model_errors():
            answer = self._call(messages, stop, kwargs, stream=False).answer()
        return ChatResult(
            generations=[ChatGeneration(message=keep_exact_calls(message_from(answer), answer))]
        )

    @cache_signature
    async def _agenerate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> ChatResult:
        with as_model_errors():
            answer = await self._call(messages, stop, kwargs, stream=False).aanswer()
        return ChatResult(
            generations=[ChatGeneration(message=keep_exact_calls(message_from(answer), answer))]
        )

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> Iterator[ChatGenerationChunk]:
        with as_model_errors(), closing(self._call(messages, stop, kwargs, stream=True).stream()) as items:
            for item in items:
                chunk = _generation_from(item)
                if run_manager:  # given only where LangChain does not report the tokens itself
                    run_manager.on_llm_new_token(chunk.text, chunk=chunk)
                yield chunk

    async def _astream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: AsyncCallbackManagerForLLMRun | None = None,
        **kwargs: Any,
    ) -> AsyncIterator[ChatGenerationChunk]:
        with as_model_errors():
            async with aclosing(self._call(messages, stop, kwargs, stream=True).astream()) as items:
                async for item in items:
                    chunk = _generation_from(item)
                    if run_manager:
                        await run_manager.on_llm_new_token(chunk.text, chunk=chunk)
                    yield chunk

    def bind(self, **kwargs: Any) -> ShannonBinding:  # type: ignore[override]
        """Return this model with parameters for every call, such as `web_search=True`."""
        return ShannonBinding(bound=self, kwargs=flatten_params(kwargs), config={})

    def with_config(
        self, config: RunnableConfig | None = None, **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Return this model with a config for every call."""
        return self.bind().with_config(config, **kwargs)

    def get_num_tokens_from_messages(
        self, messages: list[BaseMessage], tools: Sequence[Any] | None = None
    ) -> int:
        """Estimate the tokens from the characters, since the vendor publishes no tokenizer."""
        return count_tokens_approximately(messages, tools=list(tools) if tools else None)

    def bind_tools(
        self,
        tools: Sequence[dict[str, Any] | type | Callable[..., Any] | BaseTool],
        *,
        tool_choice: dict[str, Any] | str | bool | None = None,
        strict: bool | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, AIMessage]:
        """Offer functions to the model. One that is named `web_search` is an ordinary function.

        Args:
            tools: Tools, functions, Pydantic classes or schemas.
            tool_choice: `"auto"`, `"none"`, `"any"` (or `"required"`, or True), or a tool's name.
            strict: Ask the model to keep exactly to the schemas.
            **kwargs: Further parameters to bind.

        Raises:
            ValueError: A tool is another vendor's search tool.
        """
        functions = [_convert_tool(tool, strict) for tool in tools]
        return self.bind(tools=functions, tool_choice=function_choice(tool_choice), **kwargs)

    def with_structured_output(
        self,
        schema: dict[str, Any] | type | None = None,
        *,
        method: Method = "function_calling",
        include_raw: bool = False,
        strict: bool | None = None,
        **kwargs: Any,
    ) -> Runnable[LanguageModelInput, Any]:
        """Return a chain whose output follows `schema`.

        Args:
            schema: A Pydantic class, a `TypedDict` or a JSON Schema. JSON mode can do without.
            method: `"function_calling"`, `"json_mode"` (describe the JSON in your prompt) or `"json_schema"`.
                The last two need `api="chat_completions"`.
            include_raw: Return a dict of `raw`, `parsed` and `parsing_error`. The sources are on `raw`.
            strict: Ask the model to keep exactly to the schema.
            **kwargs: Further parameters to bind.
        """
        params, parser = params_and_parser(schema, method, strict)
        return self.bind(**kwargs | params) | (keep_raw(parser) if include_raw else parser)

    @overload
    def with_cited_output(
        self, schema: type[_T], **kwargs: Any
    ) -> Runnable[LanguageModelInput, Extraction[_T]]: ...

    @overload
    def with_cited_output(
        self, schema: Json, **kwargs: Any
    ) -> Runnable[LanguageModelInput, Extraction[Json]]: ...

    def with_cited_output(self, schema: Json | type, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        """Return a chain that fills `schema` from one search: an `Extraction`, with each value's sources.

        Args:
            schema: A Pydantic class; or a `TypedDict` or a JSON Schema, for which the data is plain JSON.
            **kwargs: Further parameters to bind.

        Raises:
            ValueError: Search is off.

        Example:
            ```python
            from pydantic import BaseModel

            from langchain_shannon import ChatShannon


            class Bridge(BaseModel):
                opened: int


            chain = ChatShannon(web_search=True).with_cited_output(Bridge)
            result = chain.invoke("When did the Lisbon bridge open?")
            print(result.data.opened, result.citations[0].url)
            ```
        """
        forced, parser = cited_params_and_parser(schema)
        params = flatten_params(kwargs) | forced
        refuse_unsearched(self._params(None, params))
        return self.bind(**params) | parser


def _generation_from(item: Delta | Answer) -> ChatGenerationChunk:
    if isinstance(item, str):
        return generation_from_text(item)
    return ChatGenerationChunk(message=keep_exact_calls(chunk_from(item), item))


def _convert_tool(tool: Any, strict: bool | None) -> Json:
    """Translate a tool, a function, a Pydantic class or a schema, keeping its `cache_control`."""
    refuse_search_tool(tool)
    fields = tool if isinstance(tool, dict) else {"extras": getattr(tool, "extras", None)}
    return convert_to_openai_tool(tool, strict=strict) | cache_control_of(fields)
