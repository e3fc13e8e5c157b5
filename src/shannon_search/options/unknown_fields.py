"""Unknown fields go to the API as they are, so a typo or a misplaced option would do nothing, in silence."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher
from functools import lru_cache

from shannon_search.allowance.no_sources import warn_the_caller
from shannon_search.options.domains import Domains


def warn_of_mistaken_fields(fields: Iterable[str]) -> None:
    """Warn of each field of a request that looks like one of our options, and does not act as it."""
    for message in filter(None, map(_describe_mistake, fields)):
        warn_the_caller(message, UserWarning)


@lru_cache(maxsize=256)
def _describe_mistake(name: object) -> str | None:
    if name in Domains.model_fields:
        return (
            f"The field {name!r} is sent as it is, and filters nothing. It is an option of the tools, the "
            "retrievers and the query engine."
        )
    letters = re.sub("[^a-z]", "", str(name).lower())
    is_alike = letters.endswith("websearch") or SequenceMatcher(None, letters, "websearch").ratio() >= 0.75
    if is_alike and name != "web_search":
        return f"Did you mean web_search? The field {name!r} is sent as it is, and starts no search."
    return None
