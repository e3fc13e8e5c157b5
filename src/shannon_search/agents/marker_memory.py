"""Telling the markers that a thread's models wrote from anyone else's.

A tool can return either kind: a subagent's report, or an encyclopedia's footnotes. A marker is ours if one
of our models wrote the same number after the same words. Only digests are kept, never the words.
"""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from hashlib import blake2b
from typing import Literal

from pydantic import BaseModel

from shannon_search.answer import Source
from shannon_search.citations.read.json_data import unescape
from shannon_search.citations.read.markers import MARKER, Marker, find_markers
from shannon_search.citations.sources import identity

_CONTEXT_WORDS = 8
_CONTEXT_CHARACTERS = 120
_ESCAPED_CONTEXT = 8 * _CONTEXT_CHARACTERS  # JSON spells a letter with up to six, and markers are left out
_TELLING_WORDS = 4
"""Fewer words than these are common endings. They count only where nothing but punctuation precedes them."""
_WORD = re.compile(r"[^\W_]+")
# A tool may return one sentence, line, JSON string or element of a text, or put a number before each line.
_PIECE_START = re.compile(r"""\n|(?:[.!?]\s|[。！？>]|[:,\[] ?")(?=.*\w)""")
_PYTHON_ESCAPE = re.compile(r"\\x[0-9a-f]{2}")  # how the `str` of a dict shows a no-break space
_SOURCE_DIGEST_LENGTH = 6  # 36 bits, to tell apart the sources of one thread
_AMBIGUOUS = ""


class MarkerMemory(BaseModel):
    """What is known of the markers in a thread. It holds in any numbering, so two can simply be merged."""

    format: Literal[1] = 1
    written: dict[str, str] = {}
    """From the digest of a number and the words beside it, to the digest of the source that it named."""
    foreign: list[int] = []
    """The numbers that have also stood for something else than the thread's source."""
    last_read: str | None = None
    """The id of the last message that has been read for markers."""

    @classmethod
    def of(cls, texts: Iterable[str], sources: Mapping[int, Source]) -> "MarkerMemory":
        """Return the memory of texts that our models wrote, in which each number named one of `sources`."""
        memory = cls()
        for text in texts:
            for marker in find_markers(text, [(0, len(text))], sources):
                context = _choose_context(text, marker)
                for number in marker.numbers:
                    if context and number in sources:
                        memory._note(_digest(number, *context), digest_of(sources[number]))
        return memory

    def merge(self, other: "MarkerMemory") -> None:
        """Take in all that `other` knows."""
        for marker, source in other.written.items():
            self._note(marker, source)
        self.foreign = sorted({*self.foreign, *other.foreign})
        self.last_read = other.last_read or self.last_read

    def without(self, known: "MarkerMemory") -> "MarkerMemory":
        """Return what would be news to `known`."""
        written = {marker: each for marker, each in self.written.items() if known.written.get(marker) != each}
        return MarkerMemory(written=written, foreign=sorted({*self.foreign} - {*known.foreign}))

    def recall(self, text: str, marker: Marker, number: int) -> str | None:
        """Return the digest of the source that `number` named when it was written; None if it never was.

        The digest is empty if it was written for several sources.
        """
        for context in (*_list_endings(_text_before(text, marker)), _context_after(text, marker)):
            if (source := self.written.get(_digest(number, *context))) is not None:
                return source
        return None

    def _note(self, marker: str, source: str) -> None:
        if self.written.setdefault(marker, source) != source:
            self.written[marker] = _AMBIGUOUS


def digest_of(source: Source) -> str:
    """Return a short name for the source, which is the same under any number."""
    return _digest(*identity(source))[:_SOURCE_DIGEST_LENGTH]


def digest_of_text(text: str) -> str:
    """Return a short name for a whole text, whatever space is around it."""
    return _digest(text.strip())


def may_hold_markers(text: str) -> bool:
    """Whether anything in the text has a marker's form."""
    return MARKER.search(text) is not None


def numbers_in(texts: Iterable[str], known: Mapping[int, Source]) -> Iterator[int]:
    """Yield each number that stands in a marker's form, even in code."""
    for text in texts:
        for marker in find_markers(text, [(0, len(text))], known):
            yield from marker.numbers


def _text_before(text: str, marker: Marker) -> str:
    return _normalize(text[max(0, marker.start - _ESCAPED_CONTEXT) : marker.start])[-_CONTEXT_CHARACTERS:]


def _choose_context(text: str, marker: Marker) -> list[str]:
    """Return the words by which a marker is known: those before it, or else those after it on its line."""
    before = _text_before(text, marker)
    own_words = _WORD.findall(_PIECE_START.split(before)[-1])[-_CONTEXT_WORDS:]
    return own_words or _context_after(text, marker) or _WORD.findall(before)[-_CONTEXT_WORDS:]


def _list_endings(text: str) -> Iterator[list[str]]:
    """Yield each run of words at the end of the text that may be the context of a marker there."""
    words = list(_WORD.finditer(text))[-_CONTEXT_WORDS:]
    for position, word in enumerate(words):
        follows_a_word = text[: word.start()].rstrip(" ,")[-1:].isalpha()
        if len(words) - position >= _TELLING_WORDS or not follows_a_word:
            yield [each[0] for each in words[position:]]


def _context_after(text: str, marker: Marker) -> list[str]:
    """Return what stands in for the words before a marker that opens its line."""
    after = _normalize(text[marker.end : marker.end + _ESCAPED_CONTEXT])[:_CONTEXT_CHARACTERS]
    line = after.partition("\n")[0]
    words = _WORD.findall(line)[:_CONTEXT_WORDS]
    return ["->", *words] if words else []


def _normalize(text: str) -> str:
    """Remove what differs between a text and a tool's copy of it, such as JSON's escapes."""
    return MARKER.sub(" ", _PYTHON_ESCAPE.sub(" ", unescape(text))).casefold()


def _digest(*parts: object) -> str:
    joined = " ".join(map(str, parts)).encode(errors="surrogatepass")
    return b64encode(blake2b(joined, digest_size=6).digest()).decode()
