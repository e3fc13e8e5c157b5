"""Between LangChain's messages and the core's requests and answers."""

from langchain_shannon.messages.annotations import PROVIDER, with_citations, without_citations
from langchain_shannon.messages.answers import (
    answer_from,
    as_documents,
    documents_from,
    holds_answer,
    message_from,
)
from langchain_shannon.messages.chunks import chunk_from

__all__ = [
    "PROVIDER",
    "answer_from",
    "as_documents",
    "chunk_from",
    "documents_from",
    "holds_answer",
    "message_from",
    "with_citations",
    "without_citations",
]
