"""The options that go into a request's body."""

from typing import Any

from pydantic import Field, model_validator

from shannon_search.options.checked import CheckedOptions
from shannon_search.options.connection import ConnectionOptions
from shannon_search.wire.request import Json, hoist_web_search


class SamplingOptions(CheckedOptions):
    """How the model writes. A value of None is not sent."""

    temperature: float | None = None
    """Sampling temperature."""
    top_p: float | None = None
    """Nucleus sampling."""
    max_tokens: int | None = Field(default=None, ge=1)
    """The most tokens to write."""
    stop: list[str] | str | None = None
    """Text at which to stop."""
    frequency_penalty: float | None = None
    """Not on `api="messages"`."""
    presence_penalty: float | None = None
    """Not on `api="messages"`."""
    seed: int | None = None
    """Not on `api="messages"`."""

    def _sampling_params(self) -> Json:
        return {name: getattr(self, name) for name in _SAMPLING}


_SAMPLING = tuple(SamplingOptions.model_fields)


class ChatOptions(SamplingOptions, ConnectionOptions):
    """The options of both frameworks' chat models."""

    web_search: bool = False
    """Search the web for the last user message of every request."""
    stream_usage: bool | None = None
    """Ask for a stream's token counts, which some servers send only on request."""

    @model_validator(mode="before")
    @classmethod
    def _hoist_web_search(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        hoisted = hoist_web_search(values)
        # An assignment passes every field through here, and none may go missing.
        return values | hoisted if values.keys() >= cls.model_fields.keys() else hoisted

    def _request_params(self) -> Json:
        return {"model": self.model, "web_search": self.web_search, **self._sampling_params()}

    def _with_stream_options(self, params: Json, *, stream: bool) -> Json:
        """Turn `stream_usage` into the field that asks for it. `/messages` always sends the counts."""
        params = dict(params)
        if params.pop("stream_usage", self.stream_usage) and stream and self.api == "chat_completions":
            params["stream_options"] = {"include_usage": True, **params.get("stream_options", {})}
        return params
