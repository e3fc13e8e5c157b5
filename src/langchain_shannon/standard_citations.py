"""Citations as LangChain's standard annotations on text blocks."""

from collections.abc import Sequence
from typing import Any

_EXTRAS = ("number", "claim", "claim_start", "claim_end", "verdict", "reason")
_OFFSETS = ("start_index", "end_index", "claim_start", "claim_end")


def annotated(blocks: Sequence[Any], citations: Sequence[dict[str, Any]]) -> list[Any]:
    """Put each citation on the text block where its marker starts, with offsets into that block."""
    result, start = [], 0
    for block in blocks:
        if isinstance(block, dict) and block.get("type") == "text":
            end = start + len(block["text"])
            if here := [
                _within(each, start, end) for each in citations if start <= each["start_index"] < end
            ]:
                block = {**block, "annotations": [*(block.get("annotations") or ()), *here]}
            start = end
        result.append(block)
    return result


def unannotated(blocks: Sequence[Any]) -> list[Any]:
    """Return the inverse of `annotated`. Annotations that others made stay."""
    result = []
    for block in blocks:
        if isinstance(block, dict) and any(map(_is_ours, notes := block.get("annotations") or ())):
            block = {name: value for name, value in block.items() if name != "annotations"}
            if theirs := [note for note in notes if not _is_ours(note)]:
                block["annotations"] = theirs
        result.append(block)
    return result


def annotation(citation: dict[str, Any]) -> dict[str, Any]:
    """Return the annotation for a text that is one block."""
    return {
        "type": "citation",
        **{name: citation[name] for name in ("url", "title", "start_index", "end_index")},
        # `cited_text` means the source's own words, so a claim must not stand in for it.
        **({"cited_text": citation["quote"]} if citation.get("quote") else {}),
        "extras": {name: citation[name] for name in _EXTRAS if citation.get(name) is not None},
    }


def _within(citation: dict[str, Any], start: int, end: int) -> dict[str, Any]:
    return annotation(citation | {name: min(max(citation[name], start), end) - start for name in _OFFSETS})


def _is_ours(note: Any) -> bool:
    return isinstance(note, dict) and (note.get("extras") or {}).keys() >= {"number", "claim_start"}
