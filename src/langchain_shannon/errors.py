"""Each error as both the SDK's exception and LangChain's, which retry middleware goes by."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import openai
from langchain_core import exceptions
from langchain_core.exceptions import ContextOverflowError, ModelError

from shannon_search import IncompleteReplyError, MalformedReplyError

_MATCHES: list[tuple[type[Exception], type[ModelError]]] = [
    (openai.BadRequestError, exceptions.ModelInvalidRequestError),
    (openai.UnprocessableEntityError, exceptions.ModelInvalidRequestError),
    (openai.AuthenticationError, exceptions.ModelAuthenticationError),
    (openai.PermissionDeniedError, exceptions.ModelPermissionDeniedError),
    (openai.NotFoundError, exceptions.ModelNotFoundError),
    (openai.RateLimitError, exceptions.ModelRateLimitError),
    (openai.InternalServerError, exceptions.ModelAPIError),
    (openai.APITimeoutError, exceptions.ModelTimeoutError),
    (openai.APIConnectionError, exceptions.ModelConnectionError),
    (IncompleteReplyError, exceptions.IncompleteStreamError),
    (MalformedReplyError, exceptions.ModelAPIError),
]

# No status or code is common to all servers, and gateways pass on the words of the server behind them.
_PROMPT_TOO_LONG = re.compile(
    r"context[ _]?(length|window|size|limit)[ _]?(is |has been |was )?exceeded"
    r"|(exceed\w*|longer than)[ _][\w' ]{0,40}(context[ _](length|window|size|limit)|model token limit)"
    r"|reduce the length of the (messages|prompt)"
    r"|`inputs` (tokens .{0,30}must be <=|must have less than)"
    r"|maximum (context|prompt|model) length"
    r"|(prompt|input)[ _](is )?too[ _]long"
    r"|input token\w* [\w() ]{0,30}exceed",
    re.IGNORECASE,
)


def _is_overflow(error: openai.OpenAIError) -> bool:
    if isinstance(error, openai.APIStatusError):
        # A rate limit speaks of too many tokens too, and passes with time.
        said = f"{error.code} {error.type} {error}"
        return error.status_code != 429 and bool(_PROMPT_TOO_LONG.search(said))
    sent_after_200 = isinstance(error, IncompleteReplyError | MalformedReplyError)
    return sent_after_200 and bool(_PROMPT_TOO_LONG.search(str(error)))


@cache
def _as_model_error(original: type, overflow: bool) -> type[Exception]:
    # A plain ModelError is not retryable: no sources, the search limit, a spent quota.
    match = next((theirs for ours, theirs in _MATCHES if issubclass(original, ours)), ModelError)

    def reduce(error: Exception) -> tuple[Any, ...]:
        return _rebuild, (original, error.args, overflow), error.__dict__

    body = {"__module__": __name__, "__reduce__": reduce, "raw_message": None}
    if overflow:
        return type(
            original.__name__, (original, ContextOverflowError, match), body | {"is_retryable": False}
        )
    return type(original.__name__, (original, match), body)


def _rebuild(original: type, args: tuple[object, ...], overflow: bool = False) -> Exception:
    return Exception.__new__(_as_model_error(original, overflow), *args)


@contextmanager
def as_model_errors() -> Iterator[None]:
    """Give each error that is raised inside the matching `ModelError` as a second base."""
    try:
        yield
    except openai.OpenAIError as error:
        # A copy, since callers that shared one search also share its error.
        both = _rebuild(type(error), error.args, _is_overflow(error))
        both.__dict__.update(error.__dict__)
        raise both.with_traceback(error.__traceback__) from error.__cause__
