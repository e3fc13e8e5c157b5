"""How the middleware says which model call writes the answer, and from which sources."""

from collections.abc import Callable, Iterable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass

from langchain_core.messages import BaseMessage

from shannon_search import Source

CURRENT: ContextVar["Writing | None"] = ContextVar("shannon_writing", default=None)
"""The request that the model calls in a block answer."""


@dataclass
class Writing:
    """A request for a reply. Other middleware may answer it with several model calls, or make its own."""

    messages: Sequence[BaseMessage] = ()
    """Empty if any call is the writer's."""
    list_sources: Callable[[], Iterable[Source]] = list
    """Returns all that the reply may cite. It is called only if someone watches."""
    has_reply: bool = False

    def is_answered_by(self, prompt: Sequence[BaseMessage]) -> bool:
        """Whether a call with this prompt is the writer's, a retry or a fallback, rather than a judge's."""
        if not self.messages:
            return True
        last = self.messages[-1]
        # A reminder may follow the conversation. But once there is a reply, what follows is about that.
        candidates = prompt[-1:] if self.has_reply else prompt
        return any((each.type, each.id) == (last.type, last.id) for each in candidates)
