"""Structured prediction: with the sources of each value, and past a `<think>` block."""

from collections.abc import Callable
from typing import Any, TypeVar

from llama_index.core.base.llms.types import ChatMessage, ChatResponse, TextBlock
from llama_index.core.llms.function_calling import FunctionCallingLLM
from llama_index.core.prompts import BasePromptTemplate, PromptTemplate
from llama_index.core.types import Model, PydanticProgramMode

from llama_index.llms.shannon.responses import answer_from
from shannon_search import Extraction
from shannon_search.integration import (
    Json,
    after_thinking,
    extraction_from,
    flatten_params,
    forcing_params,
    schema_of,
)

_T = TypeVar("_T")

_PARSED_AS_JSON = "parsed_as_json"

View = Callable[[ChatResponse], ChatResponse]


class StructuredPrediction(FunctionCallingLLM):
    """The part of `Shannon` that fills schemas."""

    def cited_predict(
        self,
        output_cls: type[_T],
        prompt: BasePromptTemplate,
        llm_kwargs: Json | None = None,
        **prompt_args: Any,
    ) -> Extraction[_T]:
        """Like `structured_predict`, with the sources of each value. It spends one search.

        Args:
            output_cls: A Pydantic model. The model reads its fields' descriptions.
            prompt: The question. Once formatted, it is what the API searches for.
            llm_kwargs: Parameters for this call, such as `max_tokens`.
            **prompt_args: The prompt's variables.

        Raises:
            ValueError: Search is off. Nothing was sent.
            ExtractionError: The reply holds no valid data. Its `answer` has the sources.

        Example:
            ```python
            from llama_index.core import PromptTemplate
            from pydantic import BaseModel

            from llama_index.llms.shannon import Shannon


            class Bridge(BaseModel):
                opened: int


            prompt = PromptTemplate("When did the {city} bridge open?")
            result = Shannon(web_search=True).cited_predict(Bridge, prompt, city="Lisbon")
            print(result.data.opened, result.citations[0].url)
            ```
        """
        schema = schema_of(output_cls)
        params = flatten_params(llm_kwargs or {}) | forcing_params(schema)
        response = self.chat(self._bare_messages(prompt, prompt_args), **params)
        return extraction_from(answer_from(response), schema)

    async def acited_predict(
        self,
        output_cls: type[_T],
        prompt: BasePromptTemplate,
        llm_kwargs: Json | None = None,
        **prompt_args: Any,
    ) -> Extraction[_T]:
        """Like `cited_predict`, asynchronously."""
        schema = schema_of(output_cls)
        params = flatten_params(llm_kwargs or {}) | forcing_params(schema)
        response = await self.achat(self._bare_messages(prompt, prompt_args), **params)
        return extraction_from(answer_from(response), schema)

    def _bare_messages(self, prompt: BasePromptTemplate | str, prompt_args: Json) -> list[ChatMessage]:
        # `_get_messages` would add the LLM's format instructions to the question, and so to the search.
        template = PromptTemplate(prompt) if isinstance(prompt, str) else prompt
        return self._extend_messages(template.format_messages(llm=self, **prompt_args))

    def structured_predict(
        self,
        output_cls: type[Model],
        prompt: PromptTemplate,
        llm_kwargs: Json | None = None,
        **prompt_args: Any,
    ) -> Model:
        """Return `output_cls` filled in answer to `prompt`. To keep the sources, use `cited_predict`."""
        llm_kwargs = self._for_program(llm_kwargs)
        filled: Model = super().structured_predict(output_cls, prompt, llm_kwargs, **prompt_args)
        return filled

    async def astructured_predict(
        self,
        output_cls: type[Model],
        prompt: PromptTemplate,
        llm_kwargs: Json | None = None,
        **prompt_args: Any,
    ) -> Model:
        """Like `structured_predict`, asynchronously."""
        llm_kwargs = self._for_program(llm_kwargs)
        filled: Model = await super().astructured_predict(output_cls, prompt, llm_kwargs, **prompt_args)
        return filled

    def _structured_stream_call(
        self,
        output_cls: type[Model],
        prompt: PromptTemplate,
        llm_kwargs: Json | None = None,
        **prompt_args: Any,
    ) -> Any:
        return super()._structured_stream_call(
            output_cls, prompt, self._for_program(llm_kwargs), **prompt_args
        )

    async def _structured_astream_call(
        self,
        output_cls: type[Model],
        prompt: PromptTemplate,
        llm_kwargs: Json | None = None,
        **prompt_args: Any,
    ) -> Any:
        llm_kwargs = self._for_program(llm_kwargs)
        return await super()._structured_astream_call(output_cls, prompt, llm_kwargs, **prompt_args)

    def _for_program(self, llm_kwargs: Json | None) -> Json | None:
        """In this mode the framework parses the text from its first brace, even one inside `<think>`."""
        if self.pydantic_program_mode == PydanticProgramMode.LLM:
            return {**(llm_kwargs or {}), _PARSED_AS_JSON: True}
        return llm_kwargs


def take_view(kwargs: Json) -> View:
    """Return what a chat call's responses pass through, and take the sign for it out of `kwargs`."""
    return _without_thinking if kwargs.pop(_PARSED_AS_JSON, False) else unchanged


def unchanged(response: ChatResponse) -> ChatResponse:
    """The view of every other call."""
    return response


def _without_thinking(response: ChatResponse) -> ChatResponse:
    for block in response.message.blocks:
        if isinstance(block, TextBlock):
            block.text = after_thinking(block.text)
    return response
