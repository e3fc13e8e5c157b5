"""The core's documents as nodes."""

from llama_index.core.schema import NodeWithScore, TextNode

from shannon_search.integration import SourceDocument

MAX_SHOWN = 500
"""A longer title or URL stays in the metadata but out of prompts, where it could fill a whole chunk."""


def as_nodes(documents: list[SourceDocument]) -> list[NodeWithScore]:
    """Return nodes whose scores fall evenly from 1: the API gives an order, not a relevance."""
    return [
        NodeWithScore(node=_node(document), score=1 - rank / len(documents))
        for rank, document in enumerate(documents)
    ]


def _node(document: SourceDocument) -> TextNode:
    metadata = document.metadata
    # A `number` in the prompt would compete with an engine's own "Source N".
    shown = [name for name in ("title", "url", "page") if 0 < len(metadata.get(name, "")) <= MAX_SHOWN]
    hidden = [name for name in metadata if name not in shown]
    return TextNode(
        id_=document.id,
        text=document.text,
        metadata=metadata,
        excluded_llm_metadata_keys=hidden,
        excluded_embed_metadata_keys=list(hidden),
    )
