"""One call of our tools. Parallel calls, and the subagents inside them, share their run's ledger."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field

from llama_index.core.workflow import Context
from workflows.errors import ContextStateError
from workflows.events import InternalDispatchEvent

from llama_index.llms.shannon.agents.storage import load_ledger, save_ledger
from llama_index.llms.shannon.agents.transcript import find_numbers_in_memory, read_thread
from llama_index.llms.shannon.searches import listen_for_searches
from shannon_search import Bibliography, Source
from shannon_search.integration import Ledger, SearchResult, drop_text

SEARCH_WAS_ASKED = "The tool had asked for a search of the web."
"""A note on the error of a call, by which the run's answer knows that its search brought nothing."""


class Progress(InternalDispatchEvent):
    """A search starts, or sources are known. As an internal event, it stays out of a user's own stream."""

    query: str | None = None
    sources: list[Source] = []  # noqa: RUF012


class AgentCall:
    """Gives a tool the run's ledger, and reports what the tool does to the run's stream."""

    def __init__(self, ctx: Context | None, ledger: Ledger) -> None:
        self.ledger = ledger
        self._ctx = ctx
        self._loop = asyncio.get_running_loop()
        self._queries: set[str] = set()

    @property
    def has_asked(self) -> bool:
        """Whether anything in this call has asked for a search of the web."""
        return bool(self._queries)

    def report(self, progress: Progress) -> None:
        """Write to the run's stream."""
        if progress.query is not None:
            self._queries.add(progress.query)
        if self._ctx:
            with suppress(ContextStateError):  # a tool may be given a `Context` that no run has started
                self._ctx.write_event_to_stream(progress)

    def report_search(self, query: str) -> None:
        """Like `report`, from any thread: a retriever without an async form searches in one."""
        if query not in self._queries:
            self._queries.add(query)
            self._loop.call_soon_threadsafe(self.report, Progress(query=query))

    def finish(self, result: SearchResult) -> SearchResult:
        """Record and return the tool's result."""
        self.ledger.note_own_result(result)
        self.report(Progress(sources=list(map(drop_text, result.sources))))
        return result


@dataclass
class _SharedLedger:
    """It lives only while calls are under way. Between them, the `Context` holds everything."""

    ledger: Ledger | None = None
    users: int = 0
    loading: asyncio.Lock = field(default_factory=asyncio.Lock)


_LEDGERS_BY_RUN: dict[object, _SharedLedger] = {}


@asynccontextmanager
async def open_call(ctx: Context | None, given: Bibliography | None = None) -> AsyncIterator[AgentCall]:
    """Run a block as a tool call of this `Context`'s run, if any. `given` is the tool's own bibliography."""
    async with _use_ledger(ctx, given) if ctx else nullcontext(Ledger(Bibliography())) as ledger:
        call = AgentCall(ctx, ledger)
        try:
            with ledger.number_privately(), listen_for_searches(call.report_search):
                yield call
        except Exception as error:
            if call.has_asked:
                error.add_note(SEARCH_WAS_ASKED)
            raise


@contextmanager
def lend_ledger(ledger: Ledger, ctx: Context) -> Iterator[None]:
    """Make the tools of a subagent's run, whose `Context` this is, number their sources in `ledger`."""
    with _share_ledger(ctx) as shared:
        shared.ledger = ledger
        yield


@asynccontextmanager
async def _use_ledger(ctx: Context, given: Bibliography | None) -> AsyncIterator[Ledger]:
    with _share_ledger(ctx) as shared:
        async with shared.loading:
            shared.ledger = shared.ledger or await _prepare_ledger(ctx, given)
        try:
            yield shared.ledger
        finally:
            await save_ledger(ctx, shared.ledger)


@contextmanager
def _share_ledger(ctx: Context) -> Iterator[_SharedLedger]:
    # Each step gets a `Context` object of its own. A run's steps share a store, or else a durable one's id.
    run = getattr(ctx.store, "run_id", ctx.store)
    shared = _LEDGERS_BY_RUN.setdefault(run, _SharedLedger())
    shared.users += 1
    try:
        yield shared
    finally:
        shared.users -= 1
        if not shared.users:
            del _LEDGERS_BY_RUN[run]


async def _prepare_ledger(ctx: Context, given: Bibliography | None) -> Ledger:
    ledger = await load_ledger(ctx, given)
    if not ledger.sources():  # the memory may have come without its `Context`, so with unknown sources
        ledger.reserve(await find_numbers_in_memory(ctx))
    await read_thread(ctx, ledger)
    return ledger
