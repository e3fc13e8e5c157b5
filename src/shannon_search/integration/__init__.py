"""All that the adapters share, and their one door into the core beside its public names.

Nothing here is promised to users.
"""

from shannon_search.agents.ledger import Ledger
from shannon_search.agents.marker_memory import MarkerMemory, may_hold_markers, numbers_in
from shannon_search.agents.numbering import (
    Run,
    final_answer,
    new_run_id,
    new_search_id,
    search_status_of,
)
from shannon_search.agents.search_web import (
    TOOL_DESCRIPTION,
    TOOL_NAME,
    SearchInput,
    SearchResult,
    asearch_result,
    in_numbering,
    note_asking,
    report_limit,
    result_for,
    search_result,
)
from shannon_search.agents.team import LOCK as TEAM_LOCK
from shannon_search.agents.team import Team, merge_bibliographies, merge_markers
from shannon_search.agents.tool_scope import Findings, RunLimitError, ToolScope, current_scope
from shannon_search.allowance.no_sources import warn_the_caller
from shannon_search.call import Call
from shannon_search.citations.grading import find_failures
from shannon_search.citations.read.resolve import for_text
from shannon_search.citations.read.thinking import after_thinking
from shannon_search.citations.rewrite.disarming import disarm_markers, translate_markers
from shannon_search.citations.sources import drop_text
from shannon_search.context_variables import set_for_block
from shannon_search.event_stream import EventStream
from shannon_search.extraction.cited import resolve_cited
from shannon_search.extraction.filling import extraction_from
from shannon_search.extraction.forcing import FUNCTION as CITED_FUNCTION
from shannon_search.extraction.forcing import forcing_params, refuse_unsearched
from shannon_search.extraction.schema import Schema, schema_of
from shannon_search.extras import needs_extra
from shannon_search.integration.cited_prompt import HOW_TO_CITE, format_passages, remove_old_markers
from shannon_search.integration.cited_results import check_tool_naming, passages_result, report_result
from shannon_search.integration.context import (
    SEARCHING_WRITER,
    Context,
    Window,
    build_context,
    check_question,
)
from shannon_search.integration.documents import Passage, SourceDocument, documents_by_source, make_passage
from shannon_search.integration.drafts import Drafts, Feedback, check_verifier_and_gate
from shannon_search.integration.evaluation import (
    SEARCHING_JUDGE,
    make_judge,
    report_schema,
    verifier_or_default,
)
from shannon_search.integration.message_form import (
    beside_text,
    dump_result,
    restore_answer,
    restore_result,
    was_edited,
)
from shannon_search.integration.relay import Relay, arelay_events, relay_events
from shannon_search.integration.retrieval import (
    Content,
    OnSearchLimit,
    RetrievalOptions,
    aretrieve,
    count_web_documents,
    retrieve,
)
from shannon_search.integration.run_client import borrow_account, cache_scope
from shannon_search.integration.shared_client import ClientField, HoldsClient, SearchFields, ToolBase
from shannon_search.integration.signatures import cache_signature
from shannon_search.options import (
    ChatOptions,
    CheckedOptions,
    ConnectionOptions,
    SearchKwargs,
    SearchOptions,
)
from shannon_search.options.page_source import Reader
from shannon_search.searcher import ALL_FILTERED_OUT, Searcher, was_filtered_out
from shannon_search.wire.reply import Delta, ReasoningDelta
from shannon_search.wire.request import (
    Json,
    flatten_params,
    function_call,
    function_choice,
    query_of,
    refuse_search_tool,
)
from shannon_search.wire.tool_arguments import arguments_json

__all__ = [
    "ALL_FILTERED_OUT",
    "CITED_FUNCTION",
    "HOW_TO_CITE",
    "SEARCHING_JUDGE",
    "SEARCHING_WRITER",
    "TEAM_LOCK",
    "TOOL_DESCRIPTION",
    "TOOL_NAME",
    "Call",
    "ChatOptions",
    "CheckedOptions",
    "ClientField",
    "ConnectionOptions",
    "Content",
    "Context",
    "Delta",
    "Drafts",
    "EventStream",
    "Feedback",
    "Findings",
    "HoldsClient",
    "Json",
    "Ledger",
    "MarkerMemory",
    "OnSearchLimit",
    "Passage",
    "Reader",
    "ReasoningDelta",
    "Relay",
    "RetrievalOptions",
    "Run",
    "RunLimitError",
    "Schema",
    "SearchFields",
    "SearchInput",
    "SearchKwargs",
    "SearchOptions",
    "SearchResult",
    "Searcher",
    "SourceDocument",
    "Team",
    "ToolBase",
    "ToolScope",
    "Window",
    "after_thinking",
    "arelay_events",
    "aretrieve",
    "arguments_json",
    "asearch_result",
    "beside_text",
    "borrow_account",
    "build_context",
    "cache_scope",
    "cache_signature",
    "check_question",
    "check_tool_naming",
    "check_verifier_and_gate",
    "count_web_documents",
    "current_scope",
    "disarm_markers",
    "documents_by_source",
    "drop_text",
    "dump_result",
    "extraction_from",
    "final_answer",
    "find_failures",
    "flatten_params",
    "for_text",
    "forcing_params",
    "format_passages",
    "function_call",
    "function_choice",
    "in_numbering",
    "make_judge",
    "make_passage",
    "may_hold_markers",
    "merge_bibliographies",
    "merge_markers",
    "needs_extra",
    "new_run_id",
    "new_search_id",
    "note_asking",
    "numbers_in",
    "passages_result",
    "query_of",
    "refuse_search_tool",
    "refuse_unsearched",
    "relay_events",
    "remove_old_markers",
    "report_limit",
    "report_result",
    "report_schema",
    "resolve_cited",
    "restore_answer",
    "restore_result",
    "result_for",
    "retrieve",
    "schema_of",
    "search_result",
    "search_status_of",
    "set_for_block",
    "translate_markers",
    "verifier_or_default",
    "warn_the_caller",
    "was_edited",
    "was_filtered_out",
]
