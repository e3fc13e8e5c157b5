"""LangChain's parsers of structured output, made to notice a refusal and to skip a `<think>` block."""

from typing import Any

from langchain_core import output_parsers
from langchain_core.exceptions import ModelRefusalError
from langchain_core.outputs import ChatGeneration, Generation

from shannon_search.integration import after_thinking


def _unless_refused(result: list[Generation]) -> list[Generation]:
    first = result[0]
    if (
        isinstance(first, ChatGeneration)
        and first.message.response_metadata.get("finish_reason") == "refusal"
    ):
        raise ModelRefusalError.from_refusal(
            {"type": "refusal", "refusal": first.text}, raw_message=first.message
        )
    return result


def _json_text(result: list[Generation]) -> list[Generation]:
    return [Generation(text=after_thinking(_unless_refused(result)[0].text))]


class JsonOutputParser(output_parsers.JsonOutputParser):
    """Reads the text as JSON."""

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        """Parse the message so far."""
        return super().parse_result(_json_text(result), partial=partial)


class PydanticOutputParser(output_parsers.PydanticOutputParser[Any]):
    """Reads the text as a Pydantic model."""

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        """Parse the message so far."""
        return super().parse_result(_json_text(result), partial=partial)


class JsonOutputKeyToolsParser(output_parsers.JsonOutputKeyToolsParser):
    """Reads a function's arguments as JSON."""

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        """Parse the message so far."""
        return super().parse_result(_unless_refused(result), partial=partial)


class PydanticToolsParser(output_parsers.PydanticToolsParser):
    """Reads a function's arguments as a Pydantic model."""

    def parse_result(self, result: list[Generation], *, partial: bool = False) -> Any:
        """Parse the message so far."""
        return super().parse_result(_unless_refused(result), partial=partial)
