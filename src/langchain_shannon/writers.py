"""Citations on a message that any model wrote, and that message again as its writer knows it.

The content stays as written wherever it can. The citations go in the metadata, and the message names us as
its provider, so that `content_blocks` comes to our translator, which asks the writer's own first.
"""

from typing import Any

from langchain_core.messages import AIMessage

from langchain_shannon.standard_citations import annotated, unannotated
from shannon_search import Answer
from shannon_search.integration import beside_text

PROVIDER = "shannon"
WRITER = "shannon_writer"
"""The key, in the metadata, of the writer's own values for the keys that we set."""

_CITED = {"sources", "citations", "unresolved_numbers", "search_status"}
_OURS = {*_CITED, "text_length", "text_digest", "model_provider", WRITER}


def with_citations(message: AIMessage, answer: Answer) -> AIMessage:
    """Return the message with the citations of `answer`, which has its text."""
    theirs = message.response_metadata
    ours = beside_text(answer, Answer.model_fields.keys() - _CITED)
    ours[WRITER] = {"format": 1, "replaced": {name: theirs[name] for name in _OURS & theirs.keys()}}
    content = message.content
    if _holds_standard_blocks(message):
        content = annotated(content, ours["citations"])  # no translator sees these
    else:
        ours["model_provider"] = PROVIDER
    return message.model_copy(update={"content": content, "response_metadata": theirs | ours})


def as_written(message: AIMessage) -> AIMessage:
    """Return the inverse of `with_citations`."""
    metadata = message.response_metadata
    update: dict[str, Any] = {}
    if WRITER in metadata:
        theirs = {name: value for name, value in metadata.items() if name not in _OURS}
        update["response_metadata"] = theirs | metadata[WRITER]["replaced"]
    if "citations" in metadata and isinstance(message.content, list):
        update["content"] = unannotated(message.content)
    return message.model_copy(update=update) if update else message


def _holds_standard_blocks(message: AIMessage) -> bool:
    return message.response_metadata.get("output_version") == "v1" and isinstance(message.content, list)
