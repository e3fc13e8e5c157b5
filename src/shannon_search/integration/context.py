"""From the results of several retrievers to one writer's context, and from its text to an answer.

The cited chain of LangChain and the cited query engine of LlamaIndex share it.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from shannon_search.allowance.no_sources import warn_the_caller
from shannon_search.answer import Answer, SearchStatus
from shannon_search.citations.sources import identity
from shannon_search.integration.cited_prompt import NO_PASSAGES, format_passages
from shannon_search.integration.documents import Passage

SEARCHING_WRITER = (
    "The writer must be a model without web_search=True: it would spend a second search, and number that "
    "search's sources from 1 beside the passages. Put ShannonRetriever among the retrievers instead."
)

_SHORTEST_EXCERPT = 80
_LONGEST_WORD = 40
_TOKENS_AROUND_A_PASSAGE = 2


class _Origin(NamedTuple):
    """Where a passage is among the results. Both count from 0."""

    retriever: int
    rank: int


def _estimate_tokens(text: str) -> int:
    """Three bytes a token is about right for Chinese, and leaves a margin in English."""
    return len(text.encode(errors="replace")) // 3 + 1


class Window:
    """The room for passages in a writer's prompt.

    Args:
        size: How many tokens the prompt may have; None if that is not known.
        prompt: The prompt without its passages.
        count: Counts the tokens of a text.

    Raises:
        ValueError: The prompt alone fills it. Make the window first, so that no search is spent on that.
    """

    def __init__(self, size: int | None, prompt: str, count: Callable[[str], int] = _estimate_tokens) -> None:
        self._count = count
        self.room = math.inf if size is None else size - count(prompt)
        if self.room <= 0:
            raise ValueError(
                f"The prompt takes about {count(prompt)} tokens without any passage, and the writer's "
                f"window has room for {size}. Shorten the question or the history."
            )

    def measure(self, passage: Passage) -> int:
        """Return the tokens that a passage takes, or at least more than the room if it cannot fit."""
        if (bare := self._count(passage.content)) > self.room:
            return bare  # formatting reads the text for markers, which is slow for a whole book
        return self._count(format_passages([passage])) + _TOKENS_AROUND_A_PASSAGE


@dataclass(frozen=True)
class Context:
    """The passages that a writer is shown, numbered from 1 in the order of their retrievers."""

    passages: list[Passage]
    origins: list[_Origin]
    search_status: SearchStatus
    """Of the web alone: `"off"` if no retriever searched it."""
    passages_cut: int
    """How many were left out or shortened to fit the window."""

    @property
    def text(self) -> str:
        """What goes into the prompt."""
        return format_passages(self.passages) or NO_PASSAGES

    def cite(self, text: str) -> Answer:
        """Return what the writer wrote, with its citations."""
        answer = Answer.from_text(text, [passage.source for passage in self.passages])
        return answer.model_copy(update={"search_status": self.search_status})


def build_context(results: Sequence[Sequence[Passage]], web_counts: Sequence[int], window: Window) -> Context:
    """Return the context, and warn if the window does not hold it all.

    Args:
        results: What each retriever found, the best first.
        web_counts: What `count_web_documents` collected meanwhile.
        window: The writer's.
    """
    found = dict(_distinct_by_rank(results))
    shown = _fit(found, window)
    if cut := sum(shown.get(origin) != passage for origin, passage in found.items()):
        cause = f"{cut} of {len(found)} passages were cut to fit the writer's window."
        warn_the_caller(f"{cause} Retrieve fewer or shorter ones.", UserWarning)
    # A retriever may call ours in a thread of its own, where nothing is counted. Only ours gives no key.
    counts = web_counts or [1 for passage in found.values() if not passage.source.key]
    status: SearchStatus = "found" if any(counts) else "no_sources" if counts else "off"
    origins = sorted(shown)
    passages = [
        Passage(source.model_copy(update={"number": number}), content)
        for number, (source, content) in enumerate((shown[origin] for origin in origins), 1)
    ]
    return Context(passages, origins, status, cut)


def _distinct_by_rank(results: Sequence[Sequence[Passage]]) -> Iterator[tuple[_Origin, Passage]]:
    """Yield every retriever's best passage, then every second best. Their scores cannot be compared."""
    seen = set()
    for rank in range(max(map(len, results), default=0)):
        for retriever, passages in enumerate(results):
            if rank < len(passages) and (content := passages[rank].content.strip()):
                if (key := (identity(passages[rank].source), content)) not in seen:
                    yield _Origin(retriever, rank), passages[rank]
                seen.add(key)


def _fit(found: dict[_Origin, Passage], window: Window) -> dict[_Origin, Passage]:
    """Keep the best of each retriever's passages, up to its first that does not fit."""
    if window.room == math.inf:
        return found
    kept, left, finished = {}, window.room, set()
    for origin, passage in found.items():
        if origin.retriever in finished:
            continue
        if (size := window.measure(passage)) <= left:
            kept[origin] = passage
            left -= size
        elif size <= window.room:  # one that could never fit must not shut out those below it
            finished.add(origin.retriever)
    return kept or _shorten_the_best(found, window)


def _shorten_the_best(found: dict[_Origin, Passage], window: Window) -> dict[_Origin, Passage]:
    """Where no passage fits whole, the start of the best is better than none."""
    for origin, passage in islice(found.items(), 1):
        while len(passage.content) > _SHORTEST_EXCERPT:
            passage = passage._replace(content=_drop_last_quarter(passage.content))
            if window.measure(passage) <= window.room:
                return {origin: passage}
    return {}


def _drop_last_quarter(content: str) -> str:
    """Also drop the word or number that this would split, unless the script has no spaces."""
    start = content[: len(content) * 3 // 4]
    whole_words = start.rpartition(" ")[0]
    return whole_words if len(start) - len(whole_words) < _LONGEST_WORD else start


def check_question(question: str) -> str:
    """Return the question, or raise before any retriever is asked."""
    if not question.strip():
        raise ValueError("There is no question to retrieve for: the text of the last user message is blank.")
    return question
