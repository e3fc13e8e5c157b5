"""What happens while a cited answer is written, in the same form for every framework."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from shannon_search.answer import Answer, Source


class _Event(BaseModel):
    model_config = ConfigDict(frozen=True)


class SearchEvent(_Event):
    """A search starts."""

    type: Literal["search"] = "search"
    query: str


class SourceEvent(_Event):
    """A source is known. It comes once, under its final number, and without its `text`.

    If agents or chains in one run number apart, a number can come again. It then names the new source.
    """

    type: Literal["source"] = "source"
    source: Source


class TextEvent(_Event):
    """A piece of text, as it was written."""

    type: Literal["text"] = "text"
    text: str


class CitationEvent(_Event):
    """A marker names a source, and no later text can undo that. Its span counts from the last step."""

    type: Literal["citation"] = "citation"
    number: int
    start_index: int
    end_index: int


class StepEvent(_Event):
    """The text so far was not the answer. The agent goes on."""

    type: Literal["step"] = "step"


class AnswerEvent(_Event):
    """The whole answer, with any verdicts and without its sources' `text`. It comes last."""

    type: Literal["answer"] = "answer"
    answer: Answer


Event: TypeAlias = SearchEvent | SourceEvent | TextEvent | CitationEvent | StepEvent | AnswerEvent
"""One of the events above. Tell them apart by their `type`."""
