"""One search for a bare query: the step that every tool, retriever and query engine begins with."""

from collections.abc import AsyncGenerator, Generator, Iterator
from contextlib import aclosing, closing, contextmanager
from dataclasses import dataclass

from shannon_search.allowance.no_sources import warn_the_caller
from shannon_search.answer import Answer
from shannon_search.call import Call
from shannon_search.citations.rewrite.pipeline import drop_sources
from shannon_search.errors import NoSourcesError, NoSourcesWarning
from shannon_search.options import ConnectionOptions, SearchOptions
from shannon_search.wire.reply import Delta
from shannon_search.wire.request import flatten_params

ALL_FILTERED_OUT = (
    "The search found sources, but the domain filter (include_domains, exclude_domains) left none of them."
)
_OUTCOME = {"search_status", "model", "usage", "finish_reason", "cached", "id"}


@dataclass
class Searcher:
    """Searches, and keeps the sources on the allowed domains. Adapters extend it to tell their framework.

    An answer whose sources were all filtered out has the status `"found"`, no sources and no text.
    """

    connection: ConnectionOptions
    options: SearchOptions

    def search(self, query: str) -> Answer:
        """Return the answer."""
        with self._report_empty_reply(query):
            answer = self._call(query, stream=False).answer()
        return self._filter(query, answer)

    async def asearch(self, query: str) -> Answer:
        """Like `search`, asynchronously."""
        with self._report_empty_reply(query):
            answer = await self._call(query, stream=False).aanswer()
        return self._filter(query, answer)

    def stream(self, query: str) -> Generator[str | Answer]:
        """Yield the text piece by piece, and then the answer. A wrong query raises at once."""
        return self._stream(query, self._call(query, stream=True))

    def astream(self, query: str) -> AsyncGenerator[str | Answer]:
        """Like `stream`, asynchronously."""
        return self._astream(query, self._call(query, stream=True))

    def on_reply(self, query: str, answer: Answer) -> None:
        """Run once for each reply, as it came, even if it then raises for lack of sources."""

    def _call(self, query: str, *, stream: bool) -> Call:
        params = {**flatten_params(self.options._search_params()), "web_search": True}
        messages = [{"role": "user", "content": query}]
        return Call(self.connection, messages, params, stream=stream)

    def _stream(self, query: str, call: Call) -> Generator[str | Answer]:
        with closing(call.stream()) as items:
            with self._report_empty_reply(query):
                for item in items:
                    if self._can_yield_early(item):
                        yield str(item)
            yield from self._finish_stream(query, item)

    async def _astream(self, query: str, call: Call) -> AsyncGenerator[str | Answer]:
        async with aclosing(call.astream()) as items:
            with self._report_empty_reply(query):
                async for item in items:
                    if self._can_yield_early(item):
                        yield str(item)
            for last in self._finish_stream(query, item):
                yield last

    def _can_yield_early(self, item: Delta | Answer) -> bool:
        # A domain filter may remove any sentence, and the sources come last. So it holds back all text.
        return isinstance(item, str) and not self.options._filters

    def _finish_stream(self, query: str, last: Delta | Answer) -> list[str | Answer]:
        assert isinstance(last, Answer)
        answer = self._filter(query, last)
        return [answer.text, answer] if self.options._filters else [answer]

    @contextmanager
    def _report_empty_reply(self, query: str) -> Iterator[None]:
        try:
            yield
        except NoSourcesError as error:
            self.on_reply(query, error.answer)
            raise

    def _filter(self, query: str, answer: Answer) -> Answer:
        self.on_reply(query, answer)
        dropped = {source.number for source in answer.sources if not self.options._allows(source.url)}
        if not dropped:
            return answer
        if (kept := drop_sources(answer, dropped)).sources:
            return kept
        answer = without_text(answer)
        if self.connection.on_no_sources == "raise":
            raise NoSourcesError(ALL_FILTERED_OUT, answer)
        if self.connection.on_no_sources == "warn":
            warn_the_caller(ALL_FILTERED_OUT, NoSourcesWarning)
        return answer


def without_text(answer: Answer) -> Answer:
    """Return how a search ended and what it cost, without anything that the model wrote."""
    return Answer(text="", **answer.model_dump(include=_OUTCOME))


def was_filtered_out(answer: Answer) -> bool:
    """Whether the search found sources and the domain filter left none."""
    return answer.search_status == "found" and not answer.sources
