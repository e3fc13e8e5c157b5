"""One call's access to a store that may be down. No call waits for its timeout more than once."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from shannon_search.allowance.stores.protocol import Store, StoreUnreachableError, WrongStoreError
from shannon_search.errors import ShannonError

logger = logging.getLogger(__name__)

REST_SECONDS = 5.0
"""After a store fails to answer, calls that can do without it skip it for this long."""

_T = TypeVar("_T")

_OUTAGES: dict[Store, tuple[float, str]] = {}
"""When and how each store last failed to answer, unless it has answered since."""


class Access:
    """Runs a call's steps on its store, unless the store has just failed to answer this call or another."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._ignore_outages_before = time.monotonic() - REST_SECONDS
        self._outage: str | None = None
        self.is_settling = False
        """Whether the request is over. From then on even a wrong store is only logged, to keep the answer."""

    def ignore_past_outages(self) -> None:
        """Have the next steps try the store again. An outage that begins after this still stops them."""
        self._ignore_outages_before = time.monotonic()

    def run(self, step: Callable[[], _T]) -> _T:
        """Run a step, or raise the store's failure."""
        if (outage := _OUTAGES.get(self.store)) and outage[0] > self._ignore_outages_before:
            self._outage = outage[1]
        if self._outage:
            raise StoreUnreachableError(self._outage)
        try:
            result = step()
        except StoreUnreachableError as error:
            self._outage = str(error)
            _OUTAGES[self.store] = time.monotonic(), self._outage
            raise
        _OUTAGES.pop(self.store, None)
        return result

    def run_or_log(self, step: Callable[[], _T], otherwise: str) -> _T | None:
        """Run a step, or log the store's failure and what follows from it."""
        try:
            return self.run(step)
        except ShannonError as error:
            if isinstance(error, WrongStoreError) and not self.is_settling:
                raise
            logger.warning("%s; %s.", str(error).removesuffix("."), otherwise)
            return None
