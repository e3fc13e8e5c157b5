"""Whether a failed request may have searched, and when to send it again."""

import random
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import openai

from shannon_search.transport.failures import never_connected

MAX_RETRY_AFTER = 60.0
"""A server that asks for a longer wait gets no retry; the caller gets its error."""
MAX_BACKOFF = 8.0


def cannot_have_searched(error: openai.APIError) -> bool:
    """Whether the request was never received, or was turned away."""
    if isinstance(error, openai.APIStatusError):
        return error.status_code == 503 or (error.status_code < 500 and error.status_code not in (408, 499))
    return never_connected(error.__cause__)


def retry_delay(error: openai.APIError, retries_taken: int, *, searching: bool) -> float | None:
    """Return the seconds to wait before sending again, or None if the request must not be resent."""
    backoff = min(0.5 * 2 ** min(retries_taken, 8), MAX_BACKOFF) * random.uniform(0.75, 1)
    if not isinstance(error, openai.APIStatusError):
        return None if searching and not cannot_have_searched(error) else backoff
    status = error.status_code
    if status not in (429, 503) and (searching or (status not in (408, 409) and status < 500)):
        return None
    asked = _retry_after(error.response.headers)
    return backoff if asked is None else asked if asked <= MAX_RETRY_AFTER else None


def _retry_after(headers: Any) -> float | None:
    with suppress(ValueError):
        if (milliseconds := float(headers.get("retry-after-ms", ""))) >= 0:
            return milliseconds / 1000
    value = headers.get("retry-after", "")
    try:
        date = parsedate_tz(value)
        seconds = mktime_tz(date) - time.time() if date else float(value)
    except (ValueError, OverflowError):
        return None
    return seconds if seconds >= 0 else None
