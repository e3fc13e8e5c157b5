"""The options of the tools, the retrievers and the query engine."""

from typing import Any

from pydantic import field_validator

from shannon_search.options.domains import Domains
from shannon_search.options.generation import SamplingOptions
from shannon_search.wire.request import Json


class SearchOptions(Domains, SamplingOptions):
    """What goes with each search for a bare query, and which of its sources are kept."""

    extra_body: dict[str, Any] | None = None
    """Further fields of the request."""

    @field_validator("extra_body")
    @classmethod
    def _keeps_search_on(cls, fields: Json | None) -> Json | None:
        if (fields or {}).get("web_search", True) is not True:
            raise ValueError("A search cannot turn web_search off.")
        return fields

    def _search_params(self) -> Json:
        return {**self._sampling_params(), "extra_body": self.extra_body}
