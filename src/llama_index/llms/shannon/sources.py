"""Any retriever's nodes as sources."""

import re
from collections.abc import Iterable

from llama_index.core.schema import BaseNode, MetadataMode, NodeWithScore

from shannon_search import Source
from shannon_search.integration import Passage, make_passage

_LABELLED = re.compile(r"Source \d+:\n(.*)\n", re.DOTALL)
"""How `CitationQueryEngine` wraps the text of each node."""


def sources_from(nodes: Iterable[BaseNode | NodeWithScore]) -> list[Source]:
    """Return a source for each node, numbered by its position from 1, as `CitationQueryEngine` numbers them.

    A source has its node's text, and the title or file name, the page and the web address that are in the
    metadata. A node of `ShannonRetriever` gives a `text` only if it holds the page's own words.

    Example:
        ```python
        from llama_index.core.schema import TextNode

        from llama_index.llms.shannon import sources_from
        from shannon_search import Answer

        nodes = [TextNode(text="We brew at 75 °C.", metadata={"file_name": "tea.pdf", "page_label": "3"})]
        print(Answer.from_text("It is brewed at 75 °C [1].", sources_from(nodes)).to_markdown())
        ```
    """
    return [passage.source for passage in passages_from(nodes)]


def passages_from(nodes: Iterable[BaseNode | NodeWithScore]) -> list[Passage]:
    """Like `sources_from`, with the content that a writer is shown."""
    passages = []
    for number, node in enumerate(nodes, 1):
        if not isinstance(node, BaseNode | NodeWithScore):
            raise TypeError(f"Expected a list of nodes, but item {number} is a {type(node).__name__}.")
        text = node.get_content(MetadataMode.NONE)
        labelled = _LABELLED.fullmatch(text)
        passages.append(make_passage(number, labelled[1] if labelled else text, node.metadata))
    return passages
