"""The search of a tool, a retriever or a query engine as tracers and token counters see it."""

from dataclasses import dataclass, field
from typing import Any

from llama_index.core.base.llms.types import ChatMessage
from llama_index.core.callbacks import CallbackManager, CBEventType, EventPayload
from llama_index.core.settings import Settings

from llama_index.llms.shannon.responses import chat_response
from llama_index.llms.shannon.searches import announce_search
from llama_index.llms.shannon.tracing import SearchTrace
from shannon_search import Answer
from shannon_search.integration import Searcher


@dataclass
class CountedSearcher(Searcher):
    """Traces each reply, and reports a paid one as an LLM event to these callbacks or the global ones."""

    callbacks: CallbackManager | None = None
    _trace: SearchTrace = field(default_factory=SearchTrace, init=False)

    def search(self, query: str) -> Answer:
        """Announce the search, and return its answer."""
        announce_search(query)
        return super().search(query)

    async def asearch(self, query: str) -> Answer:
        """Like `search`, asynchronously."""
        announce_search(query)
        return await super().asearch(query)

    def on_reply(self, query: str, answer: Answer) -> None:
        """Report the reply."""
        urls = [source.url for source in answer.sources if self.options._allows(source.url)]
        self._trace.report(answer, urls, query)
        callbacks = (
            self.callbacks if self.callbacks and self.callbacks.handlers else Settings.callback_manager
        )
        # For a count of zero, the counter would put in an estimate of its own.
        if answer.cached or not callbacks.handlers:
            return
        asked: dict[str, Any] = {
            EventPayload.MESSAGES: [ChatMessage(query)],
            EventPayload.SERIALIZED: {"model": answer.model},
        }
        with callbacks.event(CBEventType.LLM, payload=asked) as event:
            event.on_end(payload={**asked, EventPayload.RESPONSE: chat_response(answer)})
