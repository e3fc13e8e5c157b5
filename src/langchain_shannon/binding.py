"""`bind` that cannot turn search off by accident."""

from typing import Any, TypeVar, overload

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableBinding

from shannon_search import Extraction
from shannon_search.integration import Json, flatten_params

_T = TypeVar("_T")


class ShannonBinding(RunnableBinding[LanguageModelInput, AIMessage]):
    """A model with bound parameters.

    LangChain's own binding lets a later `extra_body` replace an earlier one, and forgets its
    parameters in `bind_tools` and `with_structured_output`.
    """

    @classmethod
    def lc_id(cls) -> list[str]:
        """Serialize as LangChain's own binding, which `load` knows."""
        return [*cls.get_lc_namespace(), "RunnableBinding"]

    def bind(self, **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        """Bind further parameters."""
        return super().bind(**flatten_params(kwargs))

    def bind_tools(self, *args: Any, **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        """See `ChatShannon.bind_tools`."""
        return self.bind(**self.__getattr__("bind_tools")(*args, **kwargs).kwargs)

    def with_structured_output(self, *args: Any, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        """See `ChatShannon.with_structured_output`."""
        return self._chain("with_structured_output", *args, **kwargs)

    @overload
    def with_cited_output(
        self, schema: type[_T], **kwargs: Any
    ) -> Runnable[LanguageModelInput, Extraction[_T]]: ...

    @overload
    def with_cited_output(
        self, schema: Json, **kwargs: Any
    ) -> Runnable[LanguageModelInput, Extraction[Json]]: ...

    def with_cited_output(self, schema: Json | type, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        """See `ChatShannon.with_cited_output`."""
        return self._chain("with_cited_output", schema, **kwargs)

    def _chain(self, method: str, /, *args: Any, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        chain: Runnable[LanguageModelInput, Any] = self.__getattr__(method)(
            *args, **{**self.kwargs, **kwargs}
        )
        return chain.with_config(self.config) if self.config else chain
