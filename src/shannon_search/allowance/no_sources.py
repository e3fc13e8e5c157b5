"""`on_no_sources`: a search that brought no sources is never silent."""

import logging
import sys
import traceback
import warnings
from itertools import takewhile
from typing import Literal

from shannon_search.answer import Answer
from shannon_search.errors import NoSourcesError, NoSourcesWarning

logger = logging.getLogger(__name__)

_NO_SOURCES = (
    "A web search was asked for, but no sources came: either nothing was found, or the day's search "
    "allowance is spent until 00:00 UTC. The API does not say which. The answer was written without "
    "search results."
)
_REFUSED = "The model refused the request, and no sources came. The text is no search result."
_MAY_LACK_SOURCES = (
    "The stream stopped where its list of sources could still have come, so it may have been cut. "
    "The cited sources were recovered from the annotations; the others are missing."
)
_LIBRARIES = ("shannon_search", "langchain", "llama_index")


def report_missing_sources(answer: Answer, policy: Literal["warn", "raise", "ignore"]) -> None:
    """Report an answer that has no sources, or may lack some."""
    cause = _REFUSED if answer.finish_reason == "refusal" else _NO_SOURCES
    message = _MAY_LACK_SOURCES if answer.sources else cause
    if policy == "raise":
        raise NoSourcesError(message, answer)
    if policy == "warn":
        warn_the_caller(message, NoSourcesWarning)


def warn_the_caller(message: str, category: type[Warning]) -> None:
    """Warn at the user's own line."""
    logger.warning(message)  # Python shows a warning only once
    warnings.warn(message, category, stacklevel=_callers_depth())


def _callers_depth() -> int:
    """Return the `stacklevel` of the first frame outside this package and the frameworks."""
    modules = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(sys._getframe(1)))
    return 1 + sum(1 for _ in takewhile(lambda name: name.startswith(_LIBRARIES), modules))
