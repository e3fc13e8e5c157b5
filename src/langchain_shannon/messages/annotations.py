"""Putting citations on a message that any model wrote, and taking them off again.

The citations go in the metadata, from which `content_blocks` makes LangChain's standard annotations. The
content stays as written, unless it is standard blocks already: LangChain hands those out untranslated.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage

from shannon_search import Answer
from shannon_search.integration import Json, beside_text

PROVIDER = "shannon"
WRITER = "shannon_writer"
"""The key, in the metadata, of the writer's own values for the keys that we set."""

_ANSWER_KEYS = {"sources", "citations", "unresolved_numbers", "search_status"}
_OUR_KEYS = {*_ANSWER_KEYS, "text_length", "text_digest", "model_provider", WRITER}
_EXTRAS = ("number", "page", "claim", "claim_start", "claim_end", "verdict", "reason", "moved_from")
_OFFSETS = ("start_index", "end_index", "claim_start", "claim_end")


def with_citations(message: AIMessage, answer: Answer) -> AIMessage:
    """Return the message with the citations of `answer`, which has its text."""
    theirs = message.response_metadata
    ours = beside_text(answer, Answer.model_fields.keys() - _ANSWER_KEYS)
    ours[WRITER] = {"format": 1, "replaced": {name: theirs[name] for name in _OUR_KEYS & theirs.keys()}}
    content = message.content
    if theirs.get("output_version") == "v1" and isinstance(content, list):
        content = annotate_blocks(content, with_pages(ours))
    elif not theirs.get("model_provider"):
        ours["model_provider"] = PROVIDER  # LangChain translates only a message that names a provider
    return message.model_copy(update={"content": content, "response_metadata": theirs | ours})


def without_citations(message: AIMessage) -> AIMessage:
    """Return the message as its writer wrote it: the inverse of `with_citations`."""
    metadata = message.response_metadata
    update: dict[str, Any] = {}
    if WRITER in metadata:
        theirs = {name: value for name, value in metadata.items() if name not in _OUR_KEYS}
        update["response_metadata"] = theirs | metadata[WRITER]["replaced"]
    if "citations" in metadata and isinstance(message.content, list):
        update["content"] = [_remove_our_annotations(block) for block in message.content]
    return message.model_copy(update=update) if update else message


def with_pages(fields: Mapping[str, Any]) -> list[Json]:
    """Return the citations of a dumped answer, each with the `page` of its source if that has one."""
    pages = {source["number"]: source["page"] for source in fields.get("sources") or () if "page" in source}
    return [{**citation, "page": pages.get(citation["number"])} for citation in fields.get("citations") or ()]


def annotation_for(citation: Json) -> Json:
    """Return LangChain's standard form of a citation."""
    return {
        "type": "citation",
        **({"url": citation["url"]} if citation["url"] else {}),
        **{name: citation[name] for name in ("title", "start_index", "end_index")},
        # `cited_text` means the source's own words, so a claim must not stand in for it.
        **({"cited_text": citation["quote"]} if citation.get("quote") else {}),
        "extras": {name: citation[name] for name in _EXTRAS if citation.get(name) is not None},
    }


def annotate_blocks(blocks: Sequence[Any], citations: Sequence[Json]) -> list[Any]:
    """Put each citation on the text block where its marker starts, with offsets into that block."""
    result, start = [], 0
    for block in blocks:
        if isinstance(block, dict) and block.get("type") == "text":
            end = start + len(block["text"])
            annotations = [
                annotation_for(each | {name: min(max(each[name], start), end) - start for name in _OFFSETS})
                for each in citations
                if start <= each["start_index"] < end
            ]
            if annotations:
                block = {**block, "annotations": [*(block.get("annotations") or ()), *annotations]}
            start = end
        result.append(block)
    return result


def _remove_our_annotations(block: Any) -> Any:
    if not isinstance(block, dict) or not any(map(_is_ours, block.get("annotations") or ())):
        return block
    bare = {name: value for name, value in block.items() if name != "annotations"}
    theirs = [annotation for annotation in block["annotations"] if not _is_ours(annotation)]
    return {**bare, "annotations": theirs} if theirs else bare


def _is_ours(annotation: Any) -> bool:
    return isinstance(annotation, dict) and (annotation.get("extras") or {}).keys() >= {
        "number",
        "claim_start",
    }
