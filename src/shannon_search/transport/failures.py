"""The SDK's exception for each failure, with a message that names the cause, and without the API key."""

import json
import ssl
from typing import Any, TypeGuard

import openai

from shannon_search.transport.connections import http
from shannon_search.wire.parser import error_text

_STATUS_ERRORS: dict[int, type[openai.APIStatusError]] = {
    400: openai.BadRequestError,
    401: openai.AuthenticationError,
    403: openai.PermissionDeniedError,
    404: openai.NotFoundError,
    409: openai.ConflictError,
    422: openai.UnprocessableEntityError,
    429: openai.RateLimitError,
}


def is_http_error(error: BaseException | None, *kinds: str) -> bool:
    """Match by class name, since the client in use may be httpx's or httpx2's."""
    return any(cls.__name__ in kinds and cls.__module__.startswith("httpx") for cls in type(error).__mro__)


def is_timeout(error: BaseException | None) -> bool:
    """Whether `error` is that of `timeout` or of `total_timeout`."""
    return isinstance(error, openai.APITimeoutError) or is_http_error(error, "TimeoutException")


def is_connection_failure(error: BaseException | None) -> TypeGuard[Exception]:
    """Whether `error` is the network's doing, and not a program's."""
    # The HTTP library lets two failures of TLS through as they are.
    is_unmapped = isinstance(error, ssl.SSLError) or type(error).__name__ == "EndOfStream"
    return is_unmapped or is_timeout(error) or is_http_error(error, "RequestError")


def never_connected(error: BaseException | None) -> bool:
    """Whether the HTTP library's error came before the server could hear of the request."""
    return is_http_error(error, "ConnectError", "ConnectTimeout", "PoolTimeout", "ProxyError")


def redact(data: bytes, api_key: str) -> bytes:
    """Remove the key from what a server sent. A placeholder such as "test" is no secret, and stays."""
    if len(api_key) >= 8:
        for spelling in api_key, api_key.replace("/", "\\/"):
            data = data.replace(spelling.encode(), b"[API key]")
    return data


def out_of_time(url: str, seconds: float | None) -> openai.APITimeoutError:
    """Return the error for a call that cannot end within its `total_timeout`."""
    error = openai.APITimeoutError(http.Request("POST", url))
    error.message = f"Request timed out: the call cannot end within {seconds:g} s (total_timeout)."
    error.args = (error.message,)
    return error


def connection_error(sent: Any, cause: Exception, api_key: str) -> openai.APIConnectionError:
    """Return the error for a request that got no response, or whose response fell silent."""
    error: openai.APIConnectionError
    if is_timeout(cause):
        error = openai.APITimeoutError(_without_headers(sent))
    else:
        why = f"{type(cause).__name__}: {cause}".removesuffix(": ")
        why = redact(why.encode(errors="replace"), api_key).decode()
        message = f"Connection error to {sent.url.host} ({why})."
        error = openai.APIConnectionError(message=message, request=_without_headers(sent))
    if never_connected(cause):  # the cause may quote the server's reply
        cause.request = error.request  # type: ignore[attr-defined]
        error.__cause__ = cause
    return error


def status_error(sent: Any, received: Any, content: bytes, api_key: str) -> openai.APIStatusError:
    """Return the error for a response whose status is no success."""
    status = received.status_code
    content = redact(content, api_key)
    try:
        body = json.loads(content)
        text = error_text(body)
    except (ValueError, RecursionError):
        body = content.decode(errors="replace")
        text = error_text(body)
    headers = [
        (name, redact(value, api_key))
        for name, value in received.headers.raw
        if not name.lower().startswith((b"content-", b"transfer-"))
    ]
    response = type(received)(status, headers=headers, content=content, request=_without_headers(sent))
    message = f"Error code: {status} - {text or response.reason_phrase or 'no body'}"
    if status == 401:
        message += " (check SHANNON_API_KEY)"
    kind = openai.InternalServerError if status >= 500 else _STATUS_ERRORS.get(status, openai.APIStatusError)
    return kind(message, response=response, body=body.get("error", body) if isinstance(body, dict) else body)


def _without_headers(request: Any) -> Any:
    return type(request)(request.method, request.url)
