"""`cited_tool`."""

from typing import Any, Literal

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.tools import ArgsSchema, BaseTool
from pydantic import Field

from langchain_shannon.documents import passages_from
from langchain_shannon.messages import answer_from
from langchain_shannon.messages.answers import answer_fields
from langchain_shannon.tools import bibliography_in
from langchain_shannon.writers import find_models
from shannon_search.integration import (
    SearchInput,
    check_tool_naming,
    dump_result,
    passages_result,
    report_result,
)


def cited_tool(retriever_or_agent: Runnable[Any, Any], *, name: str, description: str) -> BaseTool:
    """Return a tool whose sources share one numbering with the rest of an agent under `ShannonMiddleware`.

    A passage's text is stored in the tool's message, where a verifier reads it. Once that message is trimmed
    or redacted, new citations of the passage are `"unchecked"`. A subagent's report carries the passages that
    it cites beside its content, where the parent's middleware does not redact them.

    Args:
        retriever_or_agent: Any retriever, whose passages the model is shown after their markers. Or an
            agent with its own `ShannonMiddleware`, or a cited chain, whose answer the model is shown.
        name: The tool's name.
        description: Tells the model when to call the tool. It passes one `query`.

    Example:
        ```python
        from langchain.agents import create_agent
        from langchain_shannon import ChatShannon, ShannonRetriever, cited_tool
        from langchain_shannon.middleware import ShannonMiddleware

        tool = cited_tool(ShannonRetriever(k=2), name="search_pages", description="Search two web pages.")
        agent = create_agent(ChatShannon(), [tool], middleware=[ShannonMiddleware()])
        ```
    """
    if not isinstance(retriever_or_agent, Runnable):
        raise TypeError(f"cited_tool takes a retriever or an agent, not {type(retriever_or_agent).__name__}.")
    check_tool_naming(name, description)
    first, _ = next(find_models(retriever_or_agent, {}, None))  # from under `with_retry` and the like
    takes_messages = (
        isinstance(first, Runnable)
        and not isinstance(first, BaseRetriever)
        and "messages" in first.get_input_jsonschema().get("properties", ())
    )
    return CitedTool(
        name=name, description=description, target=retriever_or_agent, takes_messages=takes_messages
    )


class CitedTool(BaseTool):
    """What `cited_tool` returns."""

    args_schema: ArgsSchema | None = SearchInput
    response_format: Literal["content_and_artifact"] = "content_and_artifact"
    target: Runnable[Any, Any] = Field(exclude=True, repr=False)
    takes_messages: bool

    def _run(self, query: str, config: RunnableConfig) -> tuple[str, dict[str, Any] | None]:
        return self._read(self.target.invoke(self._input(query)), config)

    async def _arun(self, query: str, config: RunnableConfig) -> tuple[str, dict[str, Any] | None]:
        return self._read(await self.target.ainvoke(self._input(query)), config)

    def _input(self, query: str) -> Any:
        return {"messages": [HumanMessage(query)]} if self.takes_messages else query

    def _read(self, output: Any, config: RunnableConfig) -> tuple[str, dict[str, Any] | None]:
        match output:
            case list():
                result = passages_result(passages_from(output), bibliography_in(config))
            case {"messages": [*_, BaseMessage() as message]} | (BaseMessage() as message):
                fields = answer_fields(message)
                if not fields.get("sources") and fields.get("search_status") != "no_sources":
                    return str(message.text), None  # its markers count if a model of the team wrote them
                result = report_result(answer_from(message), bibliography_in(config))
            case _:
                raise TypeError(
                    f"The tool {self.name} needs Documents, a message or an agent's state from what it "
                    f"wraps, but got {type(output).__name__}."
                )
        return str(result), dump_result(result, str(result))
