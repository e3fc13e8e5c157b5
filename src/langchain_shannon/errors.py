"""Each error as both the SDK's exception and LangChain's, which retry middleware goes by."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import openai
from langchain_core import exceptions
from langchain_core.exceptions import ModelError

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


@cache
def _as_model_error(original: type) -> type[Exception]:
    # A plain ModelError is not retryable: no sources, the search limit, a spent quota.
    match = next((theirs for ours, theirs in _MATCHES if issubclass(original, ours)), ModelError)

    def reduce(error: Exception) -> tuple[Any, ...]:
        return _rebuilt, (original, error.args), error.__dict__

    body = {"__module__": __name__, "__reduce__": reduce, "raw_message": None}
    return type(original.__name__, (original, match), body)


def _rebuilt(original: type, args: tuple[object, ...]) -> Exception:
    return Exception.__new__(_as_model_error(original), *args)


@contextmanager
def as_model_errors() -> Iterator[None]:
    """Give each error that is raised inside the matching `ModelError` as a second base."""
    try:
        yield
    except openai.OpenAIError as error:
        # A copy, since callers that shared one search also share its error.
        both = _rebuilt(type(error), error.args)
        both.__dict__.update(error.__dict__)
        raise both.with_traceback(error.__traceback__) from error.__cause__
