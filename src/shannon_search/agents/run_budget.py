"""`max_searches_per_run`."""

from datetime import UTC, datetime

from cachetools import LRUCache

from shannon_search.agents.numbering import Run
from shannon_search.errors import SearchLimitError
from shannon_search.forks import ProcessLock

_LOCK = ProcessLock()


class RunBudget:
    """The count that a run's parallel tool calls share, since they cannot see each other's state."""

    def __init__(self, limit: int, used: int) -> None:
        self._limit = limit
        self.used = used

    def take(self) -> None:
        """Count a search that is about to be sent, or refuse it."""
        with _LOCK:
            if self.used >= self._limit:
                raise SearchLimitError(
                    f"The limit of {self._limit} searches for one run (max_searches_per_run) is reached.",
                    resets_at=datetime.now(UTC),
                )
            self.used += 1

    def give_back(self) -> None:
        """Undo one `take`."""
        with _LOCK:
            self.used -= 1


# The state has the count between steps, so a budget that drops out of here is rebuilt from that.
_BUDGETS: LRUCache[str, RunBudget] = LRUCache(2**14)


def budget_of(run: Run, limit: int) -> RunBudget:
    """Return the budget of the run's present step, which begins at the count in its state."""
    with _LOCK:
        return _BUDGETS.setdefault(run.id, RunBudget(limit, run.searches))


def end_step(run: Run) -> None:
    """Take the step's count into `run`. A replay from an earlier checkpoint then begins at its own count."""
    with _LOCK:
        if budget := _BUDGETS.pop(run.id, None):
            # The budget also knows of failed requests that may have searched.
            run.searches = max(run.searches, budget.used)
