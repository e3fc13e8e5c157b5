"""`client=`: one client for several tools and retrievers, in place of their own connection options."""

from collections.abc import Iterable, Mapping
from typing import Any, Unpack

from pydantic import Field, model_validator

from shannon_search.allowance.no_sources import warn_the_caller
from shannon_search.allowance.stores import Store, User
from shannon_search.bibliography import Bibliography
from shannon_search.client import ShannonClient
from shannon_search.integration.retrieval import RetrievalOptions
from shannon_search.options import ConnectionOptions, SearchKwargs, SearchOptions
from shannon_search.searcher import Searcher

_CONNECTION = frozenset(ConnectionOptions.model_fields)
_FIXED = frozenset({*SearchOptions.model_fields, *RetrievalOptions.model_fields})


def _refuse_beside_a_client(names: Iterable[str]) -> None:
    if both := sorted(_CONNECTION.intersection(names)):
        raise ValueError(f"Give either client or {', '.join(both)}, not both: set that on the client.")


class HoldsClient:
    """The base of the plain classes that search."""

    _search_options = SearchOptions()  # for pickles from before there were any

    def __setattr__(self, name: str, value: Any) -> None:
        # Only a warning, since a subclass may have an attribute of its own by such a name.
        if name in _CONNECTION:
            warn_the_caller(f"Assigning {name} here changes no search. Assign client.{name}.", UserWarning)
        elif name in _FIXED:
            warn_the_caller(f"Assigning {name} changes no search. Give it to the constructor.", UserWarning)
        super().__setattr__(name, value)

    def _connect(self, client: ShannonClient | None, options: Mapping[str, Any]) -> None:
        connection = {name: value for name, value in options.items() if name in _CONNECTION}
        self._search_options = SearchOptions(**{name: options[name] for name in options.keys() - connection})
        if client is None:
            client = ShannonClient(**connection)
        elif isinstance(client, ShannonClient):
            _refuse_beside_a_client(connection)
        else:
            raise ValueError(f"client must be a ShannonClient, not {type(client).__name__}.")
        self.client = client
        """The client that searches, for `searches_today` and `close`."""


class ClientField(ConnectionOptions):
    """Gives a Pydantic class `client`, beside the connection options that it stands in for."""

    client: ShannonClient | None = Field(default=None, exclude=True, repr=False)
    """A client to search with, in place of the connection options. It stays yours to close.

    Its key and other options stay if you later assign None, so for another user assign that user's client.
    """

    @model_validator(mode="before")
    @classmethod
    def _show_the_clients_options(cls, values: Any) -> Any:
        if not (isinstance(values, dict) and isinstance(client := values.get("client"), ShannonClient)):
            return values
        # LangChain makes a configured copy from all of an object's fields, as Pydantic does on assignment.
        if not values.keys() >= cls.model_fields.keys():
            _refuse_beside_a_client(values)
        return values | {name: getattr(client, name) for name in _CONNECTION}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _CONNECTION and self.client:
            _refuse_beside_a_client([name])
        super().__setattr__(name, value)
        if name == "client" and value:
            vars(self).update({option: getattr(value, option) for option in _CONNECTION})

    @property
    def _connection(self) -> ConnectionOptions:
        return self.client or self

    def _account(self) -> tuple[Store, str, User | None]:
        return ConnectionOptions._account(self._connection)


class SearchFields(SearchOptions, ClientField):
    """The base of the Pydantic classes that search, on which each option is a field."""


class ToolBase(HoldsClient):
    """The base of each form of `search_web` that is a plain class."""

    def __init__(
        self,
        *,
        bibliography: Bibliography | None = None,
        client: ShannonClient | None = None,
        **options: Unpack[SearchKwargs],
    ) -> None:
        if not isinstance(bibliography, Bibliography | None):
            raise ValueError(f"bibliography must be a Bibliography, not {type(bibliography).__name__}.")
        self._connect(client, options)
        self.bibliography = bibliography
        """Where the sources of every search are collected, if anywhere."""

    def _searcher(self) -> Searcher:
        return Searcher(self.client, self._search_options)
