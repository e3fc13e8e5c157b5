"""Between `Usage` and LangChain's `usage_metadata`."""

from langchain_core.messages.ai import InputTokenDetails, UsageMetadata

from shannon_search import Usage


def usage_metadata(usage: Usage) -> UsageMetadata:
    """Return the counts, with details where the server reported some."""
    counts = UsageMetadata(
        input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, total_tokens=usage.total_tokens
    )
    cached = InputTokenDetails()
    if usage.cache_read_tokens:
        cached["cache_read"] = usage.cache_read_tokens
    if usage.cache_creation_tokens:
        cached["cache_creation"] = usage.cache_creation_tokens
    if cached:
        counts["input_token_details"] = cached
    if usage.reasoning_tokens:
        counts["output_token_details"] = {"reasoning": usage.reasoning_tokens}
    return counts


def usage_from(counts: UsageMetadata | None) -> Usage | None:
    """Return the inverse of `usage_metadata`."""
    # LangChain's cache gives a message without usage one that holds only a cost.
    if not counts or "total_tokens" not in counts:
        return None
    cached = counts.get("input_token_details", {})
    return Usage(
        input_tokens=counts["input_tokens"],
        output_tokens=counts["output_tokens"],
        total_tokens=counts["total_tokens"],
        cache_read_tokens=cached.get("cache_read") or 0,
        cache_creation_tokens=cached.get("cache_creation") or 0,
        reasoning_tokens=counts.get("output_token_details", {}).get("reasoning") or 0,
    )
