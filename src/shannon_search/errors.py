"""The project's own errors and its warning. HTTP failures are the `openai` SDK's exceptions.

```text
openai.OpenAIError
└── ShannonError
    ├── NoSourcesError
    ├── IncompleteReplyError
    ├── MalformedReplyError
    ├── SearchLimitError
    ├── UnsupportedAnswerError
    └── ExtractionError (defined beside `Extraction`)
UserWarning
└── NoSourcesWarning
```
"""

from __future__ import annotations

from datetime import datetime
from typing import Any, Literal

from openai import OpenAIError

from shannon_search.answer import Answer

Limit = Literal["account", "user", "empty_searches", "run", "team"]


class ShannonError(OpenAIError):
    """The base of this project's errors. A failure of the store at `store_url` is caught as this."""

    def __reduce__(self) -> tuple[Any, ...]:
        # The default calls `cls(*args)`, which lacks what the subclasses' constructors need.
        return Exception.__new__, (type(self), *self.args), self.__dict__


class NoSourcesError(ShannonError):
    """A search was asked for and no sources came, under `on_no_sources="raise"`."""

    def __init__(self, message: str, answer: Answer) -> None:
        super().__init__(message)
        self.answer = answer
        """What the model wrote all the same."""


class IncompleteReplyError(ShannonError):
    """The reply broke off before its end."""

    def __init__(self, message: str, text: str = "") -> None:
        super().__init__(message)
        self.text = text
        """The text that had arrived."""


class MalformedReplyError(ShannonError):
    """The server reported success, but what it sent is not an answer."""


class SearchLimitError(ShannonError):
    """A limit such as `max_searches_per_day` or `max_empty_searches` is reached. No request was sent."""

    limit: Limit = "account"
    """Which one: the `"account"`'s or the `"user"`'s `max_searches_per_day`; `"empty_searches"`; or an
    agent's, for one `"run"` or `"team"`. If both daily caps are reached, it is the user's."""

    def __init__(self, message: str, resets_at: datetime, limit: Limit = "account") -> None:
        super().__init__(message)
        self.limit = limit
        self.resets_at = resets_at
        """When searches are allowed again: for the daily limits, the next 00:00 UTC."""


class UnsupportedAnswerError(ShannonError):
    """A `Gate` has stopped an answer: under `on_failure="raise"`, or since `"remove"` would leave nothing."""

    def __init__(self, message: str, answer: Answer) -> None:
        super().__init__(message)
        self.answer = answer
        """The whole answer, with its verdicts."""


class NoSourcesWarning(UserWarning):
    """A search was asked for and no sources came, under `on_no_sources="warn"`."""
