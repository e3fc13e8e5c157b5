"""What a failed request means: its message, whether it may have searched, and when to try again."""

import json
import random
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import openai

from shannon_search.wire.parser import error_text

MAX_RETRY_AFTER = 60.0
"""A server that asks for a longer wait gets no retry; the caller gets its error."""
MAX_BACKOFF = 8.0


def is_http_error(error: BaseException | None, *kinds: str) -> bool:
    """Match by class name, since the client in use may be httpx's or httpx2's."""
    return any(cls.__name__ in kinds and cls.__module__.startswith("httpx") for cls in type(error).__mro__)


def _never_connected(error: BaseException) -> bool:
    return is_http_error(error.__cause__, "ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError")


def cannot_have_searched(error: BaseException) -> bool:
    """Whether the request was never received, or was turned away."""
    if isinstance(error, openai.APIStatusError):
        return error.status_code == 503 or (error.status_code < 500 and error.status_code not in (408, 499))
    return _never_connected(error)


def retry_delay(error: openai.APIError, retries_taken: int, *, searching: bool) -> float | None:
    """Return the seconds to wait before sending again, or None if the request must not be resent."""
    backoff = min(0.5 * 2 ** min(retries_taken, 8), MAX_BACKOFF) * random.uniform(0.75, 1)
    if not isinstance(error, openai.APIStatusError):
        return None if searching and not _never_connected(error) else backoff
    status = error.status_code
    if status not in (429, 503) and (searching or (status not in (408, 409) and status < 500)):
        return None
    asked = _retry_after(error.response.headers)
    return backoff if asked is None else asked if asked <= MAX_RETRY_AFTER else None


def _retry_after(headers: Any) -> float | None:
    value = headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else float(value)
    except (ValueError, OverflowError):
        return None
    return seconds if seconds >= 0 else None


def redacted(data: bytes, api_key: str) -> bytes:
    """Remove the key from what a server sent. A placeholder such as "test" is no secret, and stays."""
    if len(api_key) >= 8:
        for spelling in api_key, api_key.replace("/", "\\/"):
            data = data.replace(spelling.encode(), b"[API key]")
    return data


def presentable(error: openai.APIError, api_key: str) -> openai.APIError:
    """Return `error` with a message that names the cause, and without the key anywhere in it."""
    sent = error.request
    request = type(sent)(sent.method, sent.url)
    if isinstance(error, openai.APITimeoutError):
        return openai.APITimeoutError(request)
    if not isinstance(error, openai.APIStatusError):
        cause = f"{type(error.__cause__).__name__}: {error.__cause__}".removesuffix(": ")
        cause = redacted(cause.encode(errors="replace"), api_key).decode()
        return openai.APIConnectionError(
            message=f"Connection error to {sent.url.host} ({cause}).", request=request
        )

    content = redacted(error.response.content, api_key)
    try:
        body = json.loads(content)
    except (ValueError, RecursionError):
        body = content.decode(errors="replace")
    headers = [
        (name, redacted(value, api_key))
        for name, value in error.response.headers.raw
        if not name.lower().startswith((b"content-", b"transfer-"))
    ]
    response = type(error.response)(error.status_code, headers=headers, content=content, request=request)
    message = f"Error code: {error.status_code} - {error_text(body) or response.reason_phrase or 'no body'}"
    if error.status_code == 401:
        message += " (check SHANNON_API_KEY)"
    return type(error)(
        message, response=response, body=body.get("error", body) if isinstance(body, dict) else body
    )
