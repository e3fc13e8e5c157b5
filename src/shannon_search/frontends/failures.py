"""What a user and the log are told of a run that failed.

Neither gets the error's message. A server or a validator may quote the prompt in it, with private passages.
"""

import logging
from traceback import walk_tb

from shannon_search.errors import SearchLimitError

logger = logging.getLogger(__name__)

UNFINISHED = "The answer could not be completed."
# By class name, which covers the errors of other vendors' SDKs and of frameworks that we cannot import.
_ADVICE = {
    "NoSourcesError": "The search found no sources. Reword the question, or try again later.",
    "UnsupportedAnswerError": "The sources did not back the answer. Reword the question.",
    "ContextOverflowError": "The conversation is too long. Start a new one.",
    "RateLimitError": "The service is busy. Try again in a moment.",
    "APITimeoutError": "The answer took too long. Try again.",
    "APIConnectionError": "The service could not be reached. Try again in a moment.",
    "IncompleteReplyError": "The answer broke off. Try again.",
}


def report_failure(error: Exception) -> str:
    """Log where and how a run failed, and return a sentence for its user."""
    errors = _list_causes(error)
    logger.error("The answer failed.\n%s", "\nCaused by ".join(map(_describe, errors)))
    for each in errors:
        if isinstance(each, SearchLimitError):
            whose = "Your" if each.limit == "user" else "The"
            return f"{whose} search limit is reached. Try again after {each.resets_at:%Y-%m-%d %H:%M %Z}."
        for kind in type(each).__mro__:
            if kind.__name__ in _ADVICE:
                return _ADVICE[kind.__name__]
    return UNFINISHED


def _list_causes(error: BaseException) -> list[BaseException]:
    errors = [error]
    while (cause := errors[-1].__cause__) and cause not in errors:
        errors.append(cause)
    return errors


def _describe(error: BaseException) -> str:
    status = getattr(error, "status_code", None)
    frames = (
        f'\n  File "{frame.f_code.co_filename}", line {line}, in {frame.f_code.co_name}'
        for frame, line in walk_tb(error.__traceback__)
    )
    return type(error).__name__ + (f" (HTTP {status})" if status else "") + "".join(frames)
