"""`ShannonClient`: searched answers without a framework."""

import copy
from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from contextlib import aclosing, closing
from typing import Any, Self, TypeVar, Unpack

from shannon_search.allowance.stores import User, hash_name
from shannon_search.answer import Answer
from shannon_search.call import Call
from shannon_search.event_stream import EventStream
from shannon_search.events import Event
from shannon_search.extraction import Extraction
from shannon_search.extraction.filling import extraction_from
from shannon_search.extraction.forcing import forcing_params
from shannon_search.extraction.schema import schema_of
from shannon_search.options import CallKwargs, ConnectionOptions
from shannon_search.transport.connections import BorrowedConnections
from shannon_search.wire.request import flatten_params, query_of

Query = str | Sequence[Mapping[str, Any]]

_T = TypeVar("_T")


class ShannonClient(ConnectionOptions):
    """Asks Shannon with web search on. Each call spends at most one search.

    One client works across threads, event loops and forks.

    Example:
        ```python
        from shannon_search import ShannonClient

        answer = ShannonClient().search("When did the Lisbon bridge open?")
        for citation in answer.citations:
            print(citation.claim, citation.url)
        ```
    """

    def search(self, query: Query, **params: Unpack[CallKwargs]) -> Answer:
        """Search the web and answer.

        Args:
            query: A question, or messages with `role` and `content`. The API searches for the last
                user message.
            **params: Options for this call, such as `max_tokens` or `timeout`. Further fields of the
                request go in `extra_body`.

        Raises:
            ValueError: The query is blank or a parameter is wrong. Nothing was sent.
            openai.OpenAIError: The request failed; `ShannonError` is one of these.
        """
        return search_call(self, query, params, stream=False).answer()

    async def asearch(self, query: Query, **params: Unpack[CallKwargs]) -> Answer:
        """Like `search`, asynchronously."""
        return await search_call(self, query, params, stream=False).aanswer()

    def stream_search(self, query: Query, **params: Unpack[CallKwargs]) -> Generator[str | Answer]:
        """Like `search`, but yield the text piece by piece and then the `Answer`."""
        return _text_and_answer(search_call(self, query, params, stream=True))

    def astream_search(self, query: Query, **params: Unpack[CallKwargs]) -> AsyncGenerator[str | Answer]:
        """Like `stream_search`, asynchronously."""
        return _atext_and_answer(search_call(self, query, params, stream=True))

    def search_events(self, query: Query, **params: Unpack[CallKwargs]) -> Generator[Event]:
        """Like `search`, but yield an `Event` for the search, each piece of text, source and citation.

        The last event holds the answer. Closing the iterator closes the connection.
        """
        return _events(search_call(self, query, params, stream=True), _find_query_text(query))

    def asearch_events(self, query: Query, **params: Unpack[CallKwargs]) -> AsyncGenerator[Event]:
        """Like `search_events`, asynchronously."""
        return _aevents(search_call(self, query, params, stream=True), _find_query_text(query))

    def extract(self, query: Query, schema: type[_T], **params: Unpack[CallKwargs]) -> Extraction[_T]:
        """Fill a schema from one search, with the sources of each value.

        Args:
            query: As for `search`.
            schema: A Pydantic model. The model reads its fields' descriptions.
            **params: As for `search`.

        Raises:
            TypeError: The schema cannot be used. Nothing was sent.
            ExtractionError: The reply holds no valid data. Its `answer` has the sources.

        Example:
            ```python
            from pydantic import BaseModel

            from shannon_search import ShannonClient


            class Bridge(BaseModel):
                opened: int


            result = ShannonClient().extract("When did the Lisbon bridge open?", Bridge)
            print(result.data.opened, result.citations[0].url)
            ```
        """
        wanted = schema_of(schema)
        call = search_call(self, query, flatten_params(params) | forcing_params(wanted), stream=False)
        return extraction_from(call.answer(), wanted)

    async def aextract(self, query: Query, schema: type[_T], **params: Unpack[CallKwargs]) -> Extraction[_T]:
        """Like `extract`, asynchronously."""
        wanted = schema_of(schema)
        call = search_call(self, query, flatten_params(params) | forcing_params(wanted), stream=False)
        return extraction_from(await call.aanswer(), wanted)

    def for_user(self, name: str, max_searches_per_day: int | None = None) -> Self:
        """Return a client with the same key, cache and account cap, and a daily cap for one user.

        It does no I/O, so call it for each request. It borrows this client's connections, and closing it
        leaves them open. A copy or a pickle of it is the same user's. Its `searches_today()` is the user's
        count, while its attribute `max_searches_per_day` stays the account's cap. Users do not nest: on a
        user's client, this method gives another user of the same account.

        Args:
            name: Any text that identifies the user, compared exactly. It is never sent, and only a hash
                of it is kept.
            max_searches_per_day: The user's cap, reset at 00:00 UTC. Without one, searches are only counted.

        Raises:
            ValueError: The name is blank or no string, or the cap is no whole number from 0.

        Example:
            ```python
            from shannon_search import ShannonClient

            alice = ShannonClient(max_searches_per_day=100).for_user("alice", max_searches_per_day=20)
            alice.search("How do bees dance?")
            print(alice.searches_today())
            ```
        """
        if not isinstance(name, str) or not name.strip():
            raise ValueError("The user's name must be a string that is not empty or blank.")
        limit = max_searches_per_day
        if limit is not None and (type(limit) is not int or limit < 0):
            raise ValueError(f"max_searches_per_day must be a whole number from 0, not {limit!r}.")
        client = copy.copy(self)
        client._connections = BorrowedConnections(self._connections)
        client._user = User(hash_name(name), limit)
        return client


def search_call(options: ConnectionOptions, query: Query, params: Mapping[str, Any], *, stream: bool) -> Call:
    """Return the searching call for a bare question or a conversation."""
    messages = [{"role": "user", "content": query}] if isinstance(query, str) else query
    if not isinstance(messages, Sequence) or not all(
        isinstance(m, Mapping) and "role" in m for m in messages
    ):
        raise ValueError("The query must be a string, or a list of dicts with `role` and `content`.")
    params = {"web_search": True, **flatten_params(params)}
    if params["web_search"] is not True:
        raise ValueError(
            "A search cannot turn web_search off. Use ChatShannon or Shannon to chat without it."
        )
    return Call(options, [dict(message) for message in messages], params, stream=stream)


def _text_and_answer(call: Call) -> Generator[str | Answer]:
    with closing(call.stream()) as items:
        yield from (item for item in items if isinstance(item, str | Answer))


async def _atext_and_answer(call: Call) -> AsyncGenerator[str | Answer]:
    async with aclosing(call.astream()) as items:
        async for item in items:
            if isinstance(item, str | Answer):
                yield item


def _find_query_text(query: Query) -> str:
    return query if isinstance(query, str) else query_of(query)


def _events(call: Call, query: str) -> Generator[Event]:
    stream = EventStream()
    yield from stream.start_search(query)
    with closing(_text_and_answer(call)) as items:
        for item in items:
            yield from stream.add_text(item) if isinstance(item, str) else stream.finish(item)


async def _aevents(call: Call, query: str) -> AsyncGenerator[Event]:
    stream = EventStream()
    for event in stream.start_search(query):
        yield event
    async with aclosing(_atext_and_answer(call)) as items:
        async for item in items:
            for event in stream.add_text(item) if isinstance(item, str) else stream.finish(item):
                yield event
