"""All that the adapters share, and their one door into the core beside its public names.

Nothing here is promised to users.
"""

from shannon_search.call import Call
from shannon_search.extras import needs_extra
from shannon_search.integration.documents import SourceDocument, documents_by_source
from shannon_search.integration.message_form import beside_text, restored, was_edited
from shannon_search.integration.retrieval import Content, RetrievalOptions, aretrieve, retrieve
from shannon_search.integration.search_web import (
    TOOL_DESCRIPTION,
    TOOL_NAME,
    SearchInput,
    ToolBase,
    arun_search,
    run_search,
)
from shannon_search.options import ChatOptions, CheckedOptions, ConnectionOptions, Domains
from shannon_search.wire.reply import Delta, ReasoningDelta, arguments_json
from shannon_search.wire.request import (
    Json,
    flattened,
    function_call,
    function_choice,
    query_of,
    refuse_search_tool,
)

__all__ = [
    "TOOL_DESCRIPTION",
    "TOOL_NAME",
    "Call",
    "ChatOptions",
    "CheckedOptions",
    "ConnectionOptions",
    "Content",
    "Delta",
    "Domains",
    "Json",
    "ReasoningDelta",
    "RetrievalOptions",
    "SearchInput",
    "SourceDocument",
    "ToolBase",
    "aretrieve",
    "arguments_json",
    "arun_search",
    "beside_text",
    "documents_by_source",
    "flattened",
    "function_call",
    "function_choice",
    "needs_extra",
    "query_of",
    "refuse_search_tool",
    "restored",
    "retrieve",
    "run_search",
    "was_edited",
]
