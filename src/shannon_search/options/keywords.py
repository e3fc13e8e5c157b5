"""The options as `**keywords`, for editors and type checkers.

The models beside this module hold the defaults, the checks and the meaning. A test keeps the two in step.
"""

from collections.abc import Sequence
from typing import Any, Literal, TypedDict

from pydantic import SecretStr

from shannon_search.options.connection import Api, OnNoSources


class _PerCallKwargs(TypedDict, total=False):
    model: str
    timeout: float | None
    total_timeout: float | None
    on_no_sources: OnNoSources


class ConnectionKwargs(_PerCallKwargs, total=False):
    """The fields of `ConnectionOptions`."""

    api_key: SecretStr | str | None
    base_url: str | None
    api: Api
    max_retries: int
    max_searches_per_day: int | None
    max_empty_searches: int | None
    cache_ttl: float | None
    store_url: SecretStr | str | None
    default_headers: dict[str, str] | None
    http_client: Any
    http_async_client: Any


class _BodyKwargs(TypedDict, total=False):
    temperature: float | None
    top_p: float | None
    max_tokens: int | None
    stop: list[str] | str | None
    frequency_penalty: float | None
    presence_penalty: float | None
    seed: int | None
    extra_body: dict[str, Any] | None


class SearchKwargs(ConnectionKwargs, _BodyKwargs, total=False):
    """The fields of `ConnectionOptions` and of `SearchOptions`."""

    include_domains: Sequence[str] | None
    exclude_domains: Sequence[str] | None


class CallKwargs(_PerCallKwargs, _BodyKwargs, total=False):
    """What one call of `ShannonClient` takes. At run time, any other name goes into the request too."""

    web_search: Literal[True]
