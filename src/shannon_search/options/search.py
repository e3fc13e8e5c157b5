"""The options of the tools, the retrievers and the query engine."""

from typing import Any

from shannon_search.options.domains import Domains
from shannon_search.options.request import SamplingOptions
from shannon_search.wire.request import Json


class SearchOptions(Domains, SamplingOptions):
    """What goes with each search for a bare query, and which of its sources are kept."""

    extra_body: dict[str, Any] | None = None
    """Further fields of the request."""

    def _search_params(self) -> Json:
        return {**self._sampling_params(), "extra_body": self.extra_body}
