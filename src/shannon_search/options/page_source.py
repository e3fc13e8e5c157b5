"""`reader=`, which the retrievers and `Verifier` take. Users' own readers need no extra."""

from collections.abc import Mapping
from typing import Protocol, runtime_checkable


@runtime_checkable
class Reader(Protocol):
    """What reads pages: a `PageReader`, or your own browser or scraping service."""

    def read(self, urls: list[str], /) -> Mapping[str, str]:
        """Return the text of each page that could be read, by its URL."""

    async def aread(self, urls: list[str], /) -> Mapping[str, str]:
        """Like `read`, asynchronously."""
