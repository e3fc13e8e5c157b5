"""Keeps the `with_structured_output` chains that earlier releases pickled opening."""

from langchain_shannon.structured_output.plain import (
    JsonOutputKeyToolsParser,
    JsonOutputParser,
    PydanticOutputParser,
    PydanticToolsParser,
)

__all__ = ["JsonOutputKeyToolsParser", "JsonOutputParser", "PydanticOutputParser", "PydanticToolsParser"]
