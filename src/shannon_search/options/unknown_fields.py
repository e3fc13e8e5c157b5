"""Unknown fields go to the API as they are, so a typo in `web_search` would turn search off in silence."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from shannon_search.allowance.no_sources import warn_the_caller


def warn_of_misspelt_search(fields: Iterable[str]) -> None:
    """Warn of each field of a request that looks like `web_search` and is not."""
    for name in filter(_is_near_miss, fields):
        message = f"Did you mean web_search? The field {name!r} is sent as it is, and starts no search."
        warn_the_caller(message, UserWarning)


@lru_cache(maxsize=256)
def _is_near_miss(name: object) -> bool:
    letters = re.sub("[^a-z]", "", str(name).lower())
    is_alike = letters.endswith("websearch") or SequenceMatcher(None, letters, "websearch").ratio() >= 0.75
    return name != "web_search" and is_alike
