"""The options of every class that talks to Shannon."""

import copy
import logging
import os
import re
from collections.abc import Mapping
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    PrivateAttr,
    SecretStr,
    ValidationInfo,
    field_validator,
)

from shannon_search.allowance.stores import (
    Store,
    User,
    account_id,
    anchor_path,
    counter_for_today,
    store_at,
    user_id,
)
from shannon_search.options.checked import CheckedOptions
from shannon_search.transport.connections import Connections

logger = logging.getLogger(__name__)

VENDOR_BASE_URL = "https://api.shannon-ai.com/v1"
Api = Literal["chat_completions", "messages"]
OnNoSources = Literal["warn", "raise", "ignore"]
_HTTP_CLIENTS = ("http_client", "http_async_client")


def reveal(secret: SecretStr | str | None) -> str:
    """Return the text of a secret option."""
    return secret.get_secret_value() if isinstance(secret, SecretStr) else secret or ""


class ConnectionOptions(CheckedOptions):
    """How to reach Shannon and how to spend its searches."""

    api_key: SecretStr | str | None = Field(default=None, validate_default=True, exclude=True, repr=False)
    """The key; by default, `SHANNON_API_KEY`. Space around it is ignored.

    If a server repeats it in a response header, httpcore's own debug log shows it.
    """
    base_url: str | None = Field(default=None, validate_default=True)
    """By default `SHANNON_API_BASE`, else the vendor's."""
    model: str = Field(default="shannon-3", min_length=1)
    """The model's name."""
    api: Api = "chat_completions"
    """The endpoint. Both give the same answers.

    `"messages"` raises for what it cannot carry: `response_format`, `seed`, the two penalties, `logit_bias`,
    `logprobs`, `top_logprobs`, `reasoning_effort`, `stream_options`, `user`, strict tools, and audio or file
    content.
    """
    timeout: float | None = Field(default=300.0, gt=0, allow_inf_nan=False)
    """Seconds of silence to put up with. Nothing is sent until the search is over."""
    total_timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Seconds for a whole call, with its waits, retries and stream.

    A stream's time runs from its first read. If the wait before a retry would outlast it, the error comes at
    once. A caller that has spent three quarters of it waiting for an equal search starts none of its own,
    which would be paid for and cut off.
    """
    max_retries: int = Field(default=2, ge=0)
    """How often to resend. A searching request is resent only where it cannot have searched.

    The wait follows `retry-after-ms` or `Retry-After`. Of an error's body, the first 64 KiB are read.
    """
    on_no_sources: OnNoSources = "warn"
    """What to do when a search was asked for and no sources came."""
    max_searches_per_day: int | None = Field(default=None, ge=0)
    """A local cap for this key and base URL, reset at 00:00 UTC."""
    max_empty_searches: int | None = Field(default=None, ge=1)
    """Stop searching after this many searches in a row without sources, as when the allowance is spent.

    Searches that are already under way are not stopped.
    """
    cache_ttl: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    """Seconds for which a searched answer serves equal requests, plain or streamed.

    Equal requests under way share one search. In one process they share any outcome, provided that their
    `timeout` is the same, except a refusal by one caller's own limit. If the searching caller is cancelled in
    a plain call, the search goes on for the others. If it runs out of its `total_timeout`, so do they, unless
    theirs is longer. Between processes only answers with sources are shared, and a killed worker is replaced
    within 6 s.

    An entry is JSON with `format`, `stored_at` and `answer`. It is at most ten times as long as the reply,
    plus 4 kB if its markers name hundreds of missing sources. An unreadable one is a miss. One past 32 MiB is
    not cached, and that is logged.
    """
    store_url: SecretStr | str | None = Field(default=None, exclude=True, repr=False)
    """A `sqlite:///` or `redis://` URL, to keep the cap and the cache beyond this process.

    Async calls reach the store from a worker thread. SQLite syncs each write to disk, through a journal
    beside the file. A frozen Redis that wakes does not count the searches of calls that gave up on it.
    """
    default_headers: dict[str, str] | None = Field(default=None, exclude=True, repr=False)
    """Headers to send with each request."""
    http_client: Any = Field(default=None, exclude=True, repr=False)
    """Your own `httpx` or `httpx2` client. It stays yours: it is never closed here."""
    http_async_client: Any = Field(default=None, exclude=True, repr=False)
    """The same for async calls."""

    _connections: Connections = PrivateAttr(default_factory=Connections)
    _user: User | None = PrivateAttr(default=None)
    """Set by `for_user`."""

    @field_validator("api_key")
    @classmethod
    def _key_is_usable(cls, value: SecretStr | str | None) -> SecretStr:
        key = (os.environ.get("SHANNON_API_KEY", "") if value is None else reveal(value)).strip()
        if not key:
            raise ValueError("The API key is missing or blank. Set SHANNON_API_KEY, or pass api_key.")
        if not re.fullmatch(r"[!-~]+", key):
            raise ValueError("The API key holds a space or a character outside ASCII. Check SHANNON_API_KEY.")
        return SecretStr(key)

    @field_validator("base_url")
    @classmethod
    def _base_url_is_http(cls, value: str | None) -> str:
        url = (value or os.environ.get("SHANNON_API_BASE", "")).strip().rstrip("/") or VENDOR_BASE_URL
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError(
                f"base_url (or SHANNON_API_BASE) must be an http or https URL like {VENDOR_BASE_URL}."
            )
        if parts.username is not None or parts.query:
            raise ValueError("base_url can hold no user, password or query. Use default_headers.")
        return url

    @field_validator("store_url")
    @classmethod
    def _store_is_known(cls, value: SecretStr | str | None) -> SecretStr | None:
        url = anchor_path(reveal(value).strip())
        store_at(url)
        return SecretStr(url) if url else None

    @field_validator("default_headers")
    @classmethod
    def _headers_can_be_sent(cls, value: dict[str, str] | None) -> dict[str, str] | None:
        for name, text in (value or {}).items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or not re.fullmatch(
                r"[ -~]*", text.strip()
            ):
                raise ValueError(f"The header {name!r} holds a character that HTTP does not allow.")
        return value and {name: text.strip() for name, text in value.items()}

    @field_validator(*_HTTP_CLIENTS)
    @classmethod
    def _client_fits(cls, value: Any, info: ValidationInfo) -> Any:
        is_async = info.field_name == "http_async_client"
        if value is not None and not (
            hasattr(value, "build_request") and hasattr(value, "aclose") == is_async
        ):
            raise ValueError(f"{info.field_name} must be an httpx.{'AsyncClient' if is_async else 'Client'}.")
        return value

    def _account(self) -> tuple[Store, str, User | None]:
        """Return where searches are counted, and the names of the account and the user there."""
        key, user = reveal(self.api_key), self._user
        user = user and User(user_id(key, user.id), user.limit)
        return store_at(reveal(self.store_url)), account_id(key, str(self.base_url)), user

    def _connection_with(self, changes: Mapping[str, Any]) -> "ConnectionOptions":
        """Return the connection options with checked changes, for the same user and on the same pools."""
        own = {name: getattr(self, name) for name in ConnectionOptions.model_fields}
        changed = ConnectionOptions(**{**own, **changes})
        changed._connections, changed._user = self._connections, self._user
        return changed

    def searches_today(self) -> int:
        """Count the searches since 00:00 UTC with this key and base URL, in this process or `store_url`.

        A client from `for_user` counts only that user's.
        Searches made elsewhere on the account, such as in the vendor's chat, are not included.
        """
        store, account, user = self._account()
        return store.count(counter_for_today(account), user)

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self._connections.close()

    async def aclose(self) -> None:
        """Close the connections, asynchronously."""
        await self._connections.aclose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exc_info: object) -> None:
        await self.aclose()

    def __deepcopy__(self, memo: dict[int, Any] | None = None) -> Self:
        memo = {} if memo is None else memo
        memo.update((id(client), client) for name in _HTTP_CLIENTS if (client := getattr(self, name)))
        return super().__deepcopy__(memo)

    def __getstate__(self) -> dict[Any, Any]:
        # LlamaIndex's version deletes what it cannot pickle from the object itself, so it gets a copy.
        stored = copy.copy(self)
        for name in _HTTP_CLIENTS:
            if getattr(self, name):
                logger.warning("%s cannot be pickled; the copy will use a default HTTP client.", name)
                stored.__dict__[name] = None
        return super(ConnectionOptions, stored).__getstate__()
