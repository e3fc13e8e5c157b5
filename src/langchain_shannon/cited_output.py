"""Keeps the `with_cited_output` chains that earlier releases pickled working."""

from typing import Any

from langchain_core.messages import AIMessage

from langchain_shannon.structured_output.cited import read_extraction
from shannon_search import Extraction
from shannon_search.integration import Schema, schema_of


def _extraction(schema: Schema, message: AIMessage) -> Extraction[Any]:
    # The pickled schema has no `guide`, so it is built again from its type.
    return read_extraction(schema if schema.kind is Any else schema_of(schema.kind), message)
