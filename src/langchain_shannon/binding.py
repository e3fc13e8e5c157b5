"""`bind` that cannot turn search off by accident."""

from typing import Any

from langchain_core.language_models import LanguageModelInput
from langchain_core.messages import AIMessage
from langchain_core.runnables import Runnable, RunnableBinding

from shannon_search.integration import flattened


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
        return super().bind(**flattened(kwargs))

    def bind_tools(self, *args: Any, **kwargs: Any) -> Runnable[LanguageModelInput, AIMessage]:
        """See `ChatShannon.bind_tools`."""
        return self.bind(**self.__getattr__("bind_tools")(*args, **kwargs).kwargs)

    def with_structured_output(self, *args: Any, **kwargs: Any) -> Runnable[LanguageModelInput, Any]:
        """See `ChatShannon.with_structured_output`."""
        chain: Runnable[LanguageModelInput, Any] = self.__getattr__("with_structured_output")(
            *args, **{**self.kwargs, **kwargs}
        )
        return chain.with_config(self.config) if self.config else chain
