"""How a search ended, as an event and a span of LlamaIndex's instrumentation.

Tracers keep only the text of LlamaIndex's own events, and a retriever that finds nothing has no node to
say why. So the outcome gets a span of its own, whose output every tracer records.
"""

from inspect import Parameter, Signature
from uuid import uuid4

from llama_index.core.instrumentation import get_dispatcher  # type: ignore[attr-defined]
from llama_index.core.instrumentation.event_handlers import NullEventHandler
from llama_index.core.instrumentation.events import BaseEvent
from llama_index.core.instrumentation.span import active_span_id
from llama_index.core.instrumentation.span_handlers import NullSpanHandler

from shannon_search import Answer

_dispatcher = get_dispatcher(__name__)
_INPUTS = Signature([Parameter("query", Parameter.KEYWORD_ONLY)])


class ShannonSearchEvent(BaseEvent):
    """A search has been answered."""

    query: str | None
    search_status: str
    cached: bool
    urls: list[str]

    @classmethod
    def class_name(cls) -> str:
        """Name this event for handlers."""
        return "ShannonSearchEvent"


class SearchTrace:
    """Remembers the span in which it was made, since a stream is read after that span's call has returned."""

    def __init__(self) -> None:
        self._parent_id = active_span_id.get()

    def report(self, answer: Answer, urls: list[str], query: str | None = None) -> None:
        """Send the event, inside a span that opens and closes at once.

        A span that stayed open during a stream would become the parent of whatever its reader does.
        """
        if not _is_traced():
            return
        outcome = {"search_status": answer.search_status, "cached": answer.cached, "urls": urls}
        span_id, inputs = f"ShannonSearch-{uuid4()}", _INPUTS.bind(query=query)
        _dispatcher.span_enter(span_id, inputs, parent_id=self._parent_id)
        # OpenInference logs a warning for each event that names a span and is not of a class that it knows.
        _dispatcher.event(ShannonSearchEvent.model_validate({"span_id": None, "query": query, **outcome}))
        _dispatcher.span_exit(span_id, inputs, result=outcome)


def _is_traced() -> bool:
    """Whether a report would reach any handler other than LlamaIndex's defaults, which do nothing."""
    dispatcher = _dispatcher
    while True:
        for handler in *dispatcher.event_handlers, *dispatcher.span_handlers:
            if type(handler) not in (NullEventHandler, NullSpanHandler):
                return True
        if not dispatcher.propagate:
            return False
        dispatcher = dispatcher.parent
