"""Checking the cache and the limits before a search is sent, and updating them after it."""

import asyncio
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, Protocol, TypeVar

from shannon_search.allowance.outages import Access
from shannon_search.allowance.reuse import Reuse
from shannon_search.allowance.stores.names import counter_for_today, end_of_day
from shannon_search.allowance.stores.protocol import PROBE_SECONDS, Cap, User, WrongStoreError
from shannon_search.answer import Answer
from shannon_search.errors import Limit, SearchLimitError, ShannonError
from shannon_search.transport.deadline import Deadline

SETTLING_SECONDS = 0.25
"""After a timeout, wait this long for the store to record the search. Then record it in the background."""

_T = TypeVar("_T")


class Budget(Protocol):
    """A further limit on searches, such as one agent run's. Its methods may be called from any thread."""

    def take(self) -> None:
        """Count a request that is about to be sent, or raise `SearchLimitError`. A cache hit takes none."""

    def give_back(self) -> None:
        """Undo one `take`, for a request that was not sent or was turned away. An empty search counts."""


class Ending(NamedTuple):
    """How a request ended."""

    outcome: Answer | Exception | None
    """None if the caller gave up."""
    may_have_searched: bool
    """Whether a search of the allowance may have been used."""
    is_whole: bool
    """Whether an answer is known to have its end and all its sources."""


@dataclass
class Ticket:
    """Call `admit`, and then always `settle`; or else their async forms."""

    access: Access
    account: str
    user: User | None
    max_searches: int | None
    max_empty: int | None
    budget: Budget | None
    reuse: Reuse | None
    deadline: Deadline
    _taken_from: Budget | None = None
    _counter: str | None = None
    """Where the search is counted, once it is."""
    _admitted: bool = False
    # A caller that is cancelled or out of time settles while another thread may still be admitting it.
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def admit(self) -> Answer | None:
        """Return an answer that costs nothing, or None once the request may be sent."""
        while isinstance(step := self._run(self._prepare_attempt(), self.deadline), float):
            time.sleep(min(step, self.deadline.left))
        return step

    async def aadmit(self) -> Answer | None:
        """Like `admit`, asynchronously."""
        while isinstance(step := await self._arun(self._prepare_attempt(), self.deadline), float):  # noqa: ASYNC110
            await asyncio.sleep(min(step, self.deadline.left))
        return step

    def settle(self, ending: Ending) -> None:
        """Record how the request ended. A failure of the store never costs the caller an answer."""
        with suppress(TimeoutError):
            self._run(*self._prepare_settling(ending))

    async def asettle(self, ending: Ending) -> None:
        """Like `settle`, asynchronously."""
        with suppress(TimeoutError):
            await self._arun(*self._prepare_settling(ending))

    @property
    def _user_limit(self) -> int | None:
        return self.user.limit if self.user else None

    @property
    def _has_cap(self) -> bool:
        return self.max_searches is not None or self._user_limit is not None

    def _run(self, step: Callable[[], _T], deadline: Deadline) -> _T:
        return deadline.result_of(step) if self.access.store.blocks else step()

    async def _arun(self, step: Callable[[], _T], deadline: Deadline) -> _T:
        """Run a step off the loop, and to its end even if the caller is cancelled."""
        if not self.access.store.blocks:
            return step()
        return await deadline.await_result_of(
            asyncio.shield(asyncio.get_running_loop().run_in_executor(None, step))
        )

    def _prepare_attempt(self) -> Callable[[], Answer | float | None]:
        self.deadline.check()
        if self._has_cap:
            self.access.ignore_past_outages()
        return self._try_to_admit

    def _prepare_settling(self, ending: Ending) -> tuple[Callable[[], None], Deadline]:
        self.access.ignore_past_outages()
        return partial(self._settle, ending), Deadline(max(self.deadline.left, SETTLING_SECONDS))

    def _try_to_admit(self) -> Answer | float | None:
        with self._lock:
            if self.access.is_settling:
                return None
            if self.reuse and (found := self.reuse.find_answer()):
                return found
            counter = counter_for_today(self.account)
            self._check_empty_run(counter)
            if self.budget is not None:
                self.budget.take()
                self._taken_from = self.budget
            self._reserve(counter)
            self._admitted = True
            return None

    def _check_empty_run(self, counter: str) -> None:
        if self.max_empty is None:
            return
        may_search = partial(self._passes_empty_run, counter, self.max_empty)
        if self.access.run_or_log(may_search, "max_empty_searches is not checked") is False:
            raise _limit_error(
                f"The limit of {self.max_empty} searches in a row without sources (max_empty_searches) is "
                "reached, so the account's search allowance is probably spent. In case it is not, one search "
                f"is let through every {PROBE_SECONDS // 60} minutes.",
                "empty_searches",
                counter,
            )

    def _passes_empty_run(self, counter: str, max_empty: int) -> bool:
        store = self.access.store
        if self._user_limit is not None and store.count(counter, self.user) >= self._user_limit:
            return True  # `_reserve` will refuse, so leave the probe to a user who can search
        return store.may_search(counter, max_empty)

    def _reserve(self, counter: str) -> None:
        def reserve() -> Cap | None:
            reached = self.access.store.reserve(counter, self.max_searches, self.user)
            self._counter = None if reached else counter
            return reached

        if not self._has_cap:
            self.access.run_or_log(reserve, "this search is not counted")
            return
        try:
            reached = self.access.run(reserve)
        except WrongStoreError:
            raise
        except ShannonError as error:
            message = f"max_searches_per_day cannot be checked, so nothing was sent. {error}"
            raise ShannonError(message) from error
        if reached:
            limit = self._user_limit if reached == "user" else self.max_searches
            reason = f"The limit of {limit} searches a day (max_searches_per_day) is reached"
            raise _limit_error(f"{reason} for this {reached}.", reached, counter)

    def _settle(self, ending: Ending) -> None:
        outcome = ending.outcome
        with self._lock:
            self.access.is_settling = True
            try:
                # The refund goes first. A frozen server gets only our first command, and runs it on waking.
                if self._counter and not ending.may_have_searched:
                    give_back = partial(self.access.store.give_back, self._counter, self.user)
                    self.access.run_or_log(give_back, "an unused search stays counted")
                if self._admitted and isinstance(outcome, Answer):
                    self._record(outcome, ending.is_whole)
                elif self._taken_from is not None and not ending.may_have_searched:
                    self._taken_from.give_back()
            finally:
                if self.reuse:
                    # Waiting callers share neither an incomplete answer nor an error from our own limits.
                    is_shared = ending.is_whole if isinstance(outcome, Answer) else self._admitted
                    self.reuse.end(outcome if is_shared else None)

    def _record(self, answer: Answer, is_whole: bool) -> None:
        refused = answer.finish_reason == "refusal"
        if self.reuse and answer.sources and is_whole and not refused:
            self.reuse.keep(answer)
        # A refusal without sources says nothing of the allowance.
        if self._counter and (answer.sources or not refused):
            note = partial(self.access.store.note_search, self._counter, found=bool(answer.sources))
            self.access.run_or_log(note, "max_empty_searches misses this search")


def _limit_error(reason: str, limit: Limit, counter: str) -> SearchLimitError:
    resets_at = end_of_day(counter)
    return SearchLimitError(f"{reason} It resets at 00:00 UTC on {resets_at.date()}.", resets_at, limit)
