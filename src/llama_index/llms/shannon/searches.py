"""Telling the code around a search that it starts. LlamaIndex's own events do not say which calls search."""

from collections.abc import AsyncGenerator, Callable, Generator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar

from llama_index.llms.shannon.tracing import SearchTrace
from shannon_search import Answer
from shannon_search.integration import Call, ConnectionOptions, Delta, Json, query_of, set_for_block

_LISTENER: ContextVar[Callable[[str], None] | None] = ContextVar("shannon_search_listener", default=None)


def listen_for_searches(listener: Callable[[str], None]) -> AbstractContextManager[None]:
    """Call `listener` with the query of each search in the block, on the thread that searches."""
    return set_for_block(_LISTENER, listener)


def announce_search(query: str) -> None:
    """Tell the innermost listener, if there is one."""
    if listener := _LISTENER.get():
        listener(query)


class AnnouncedCall(Call):
    """An LLM's call. If it searches, it says so when its stream is opened, and traces the outcome."""

    def __init__(
        self, options: ConnectionOptions, messages: Sequence[Json], params: Json, *, stream: bool
    ) -> None:
        super().__init__(options, messages, params, stream=stream)
        self._query = query_of(messages) if stream and params.get("web_search") else None
        # The prompt may hold private passages, and the LLM's own span already shows it.
        self._trace = SearchTrace() if params.get("web_search") else None

    def stream(self) -> Generator[Delta | Answer]:
        """Yield the deltas and then the answer."""
        if self._query:
            announce_search(self._query)
        return super().stream()

    def astream(self) -> AsyncGenerator[Delta | Answer]:
        """Like `stream`, asynchronously."""
        if self._query:
            announce_search(self._query)
        return super().astream()

    def _conclude(self, answer: Answer) -> Answer:
        if self._trace:
            self._trace.report(answer, [source.url for source in answer.sources])
        return super()._conclude(answer)
