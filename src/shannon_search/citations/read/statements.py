"""The statements of a text, and the one that each marker backs."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from shannon_search.citations.read.json_data import between_escapes, unescape
from shannon_search.citations.read.layout import Block, mask_spans
from shannon_search.citations.read.literals import OPAQUE
from shannon_search.citations.read.markers import SOURCE_WORDS
from shannon_search.citations.read.reading import Reading
from shannon_search.citations.read.sentences import MAX_SENTENCE, Span, sentence_spans

Statement = tuple[str, int, int]
"""A statement without its markers, and its slice of the text with them."""

_MARK = "\0"
"""Stands for each character of a marker, with whatever merely decorates or joins markers."""

# Each pattern that scans a whole text begins with a fixed character, which `re` can skip ahead to.
_RUN = re.compile(r"\0\0*+(?:[ ,;&]{1,3}\0++|,? and \0++(?! ?\w))*+")
# The splitter sees no markers, so it would miss the ends of "vitamin C [1]. Next", "[1].Next" and
# "etc. [1] Next".
_END_AT_A_RUN = re.compile(
    r"""\0(?<!\0\0)\0*+(?:[*_)"”]*+[.!?](?=[*_)"”]*+(?:\s|[^\W\d_a-z]))|(?= +[*_"“]*+([^\Wa-z])))"""
)
_DOUBTFUL_STOP = re.compile(r"\.(?<!\0\.(?=\s))(?<![0-9]\.(?=[0-9]))(?! ?\0*+\Z| ?\0++ [A-Z])")
_BEYOND_LATIN = re.compile("[^\0-\u036f\u2010-\u201f€]")
_WRAPPERS = {"</sup>": "<sup>", ")": "(", "）": "（", "]": "[", "**": "**", "*": "*", "_": "_", "^": "^"}
# A label such as "Source:" before a marker. In lower case it is a part of the sentence, unless in brackets.
_LABEL = re.compile(rf"\**(?:(?<=\()|(?<![A-Za-z])(?![a-zа-я]))(?i:{SOURCE_WORDS})\** ?[:：]\** ?$")
_CLOSERS = tuple(_WRAPPERS)
_WRAPPER_SIGNS = {":", "：", *(closer[0] for closer in _CLOSERS)}
_TRAILER = re.compile(r"""(?:\s*+\0++[.。]?|[*_~"'”’»」』)）]++(?!\w))*+""")
_BULLET = re.compile(
    r"(?:[•◦▪‣●·・] ?|\[[ xX]\] |\(?(?:\d{1,3}|[a-z])\) |\d{1,3}(?:\. |、|．(?!\d{1,2}\D))|[-–—] )"
)
_OPEN_ENDING = re.compile(r"(?:[,;(，、،]|\b(?:a|an|and|as|at|by|for|from|in|is|of|on|or|the|to|was|with))$")
_WORD = re.compile(r"[^\W_]")
_WRAPPED_LINE = 60
"""An unfinished line of this length was wrapped; a shorter one is a title or an item without a bullet."""


class Statements:
    """The sentences, list items and table rows of a text."""

    def __init__(self, reading: Reading, markers: Sequence[Span]) -> None:
        marked = mask_spans(reading.prose.replace(_MARK, " "), markers, _MARK)
        runs = [run.span() for run in _RUN.finditer(marked)]
        if any(sign in marked for sign in _WRAPPER_SIGNS):
            runs = [with_wrappers(marked, start, end) for start, end in runs]
        if runs != markers:
            marked = mask_spans(marked, runs, _MARK)
        is_all_prose = reading.prose == reading.text
        self._bare = marked if is_all_prose else mask_spans(reading.text.replace(_MARK, " "), runs, _MARK)

        self.spans: list[tuple[int, int, Block]] = []
        """Where each lies, with its markers."""
        for block in reading.blocks:
            is_one_claim = block.cells and block.end - block.start <= MAX_SENTENCE
            spans = block.lines if is_one_claim else _split_sentences(marked, block.lines)
            for start, end in between_escapes(reading.text, spans) if block.kind == "string" else spans:
                has_words = marked[start : start + 1].isalnum() or _WORD.search(marked, start, end)
                if not has_words and _MARK in marked[start:end] and self._closes(end, block):
                    self.spans[-1] = (self.spans[-1][0], end, self.spans[-1][2])
                else:
                    self.spans.append((start, end, block))

    def _closes(self, end: int, block: Block) -> bool:
        """Whether markers that stand alone belong to the statement before them."""
        if not self.spans:
            return False
        start, _, before = self.spans[-1]
        is_in_reach = before.start == block.start or "string" not in (block.kind, before.kind)
        return is_in_reach and end - start <= MAX_SENTENCE

    def words(self, position: int) -> str:
        """Return what a statement says, without its markers and the space before each."""
        start, end, block = self.spans[position]
        statement = self._bare[start:end]
        words, *parts = _RUN.split(unescape(statement) if block.kind == "string" else statement)
        for part in parts:
            words = (words if part[:1].isalnum() else words.rstrip()) + part
        return (_join_lines(words) if "\n" in words or "\r" in words else words).strip("| \t")

    def claims_at(self, offsets: Sequence[int]) -> list[Statement]:
        """Return the claim at each of the sorted `offsets`."""
        starts = [span[0] for span in self.spans]
        claims: list[Statement] = []
        last = -1
        for offset in offsets:
            if (position := bisect_right(starts, offset, 1) - 1) != last:
                claim, last = (self.words(position), starts[position], self.spans[position][1]), position
            claims.append(claim)
        return claims


def with_wrappers(marked: str, start: int, end: int) -> Span:
    """Widen a run of markers by what only decorates it, as in `(Source: [1])` and `<sup>[1]</sup>`."""
    if marked.endswith((":", ": ", "：", "** "), 0, start) and (
        label := _LABEL.search(marked, max(start - 20, 0), start)
    ):
        start = label.start()
    if marked.startswith(_CLOSERS, end):
        for closer, opener in _WRAPPERS.items():
            if marked.startswith(closer, end) and marked.endswith(opener, 0, start):
                start, end = start - len(opener), end + len(closer)
    return start - marked.endswith("^", 0, start), end


def _join_lines(words: str) -> str:
    return " ".join(filter(None, (line.lstrip("> \t").rstrip("\\ \t") for line in words.splitlines())))


def _split_sentences(marked: str, lines: Sequence[Span]) -> list[Span]:
    sentences = []
    for start, end in _unwrap_lines(marked, lines):
        line = marked[start:end]
        done = 0
        for stop in _find_stops(line):
            if stop > done:
                if not line[stop + 1 : stop + 2].isalpha() or line[stop] != " ":
                    stop = _after_trailer(line, done, stop)
                if sentence := line[done:stop].lstrip(" \t\r\n>\u3000\u00a0"):
                    sentences.append((start + stop - len(sentence), start + stop))
                done = stop
    return sentences


def _find_stops(line: str) -> list[int]:
    """Return where sentences end. The splitter is asked only if the markers leave some doubt."""
    stops = [
        found.end()
        for found in _END_AT_A_RUN.finditer(line)
        if not found[1] or (found[1].isupper() and _ends_a_sentence(line, found.start()))
    ]
    if (
        _DOUBTFUL_STOP.search(line)
        or "!" in line
        or "?" in line
        or len(line) > MAX_SENTENCE
        or (not line.isascii() and _BEYOND_LATIN.search(line))
    ):
        stops = sorted({*stops, *_ask_splitter(line)})
    return [*stops, len(line)]


def _ends_a_sentence(line: str, end: int) -> bool:
    return line[max(end - 5, 0) : end].rstrip(' *_)"”').endswith((".", "!", "?"))


def _after_trailer(line: str, start: int, stop: int) -> int:
    """Take in the quotes and markers after a full stop, but not the marker of ". [2] says that"."""
    if line.startswith("**", stop) and line.count("**", start, stop) % 2:
        stop += 2  # in Chinese, the next sentence follows the end of bold without a space
    trailer = _TRAILER.match(line, stop)
    end = trailer.end() if trailer else stop
    opens_the_next = (
        line.startswith(" ", stop) and line.startswith("\0 ", end - 1) and line[end + 1 : end + 3].islower()
    )
    return stop if opens_the_next else end


def _ask_splitter(line: str) -> list[int]:
    for noise in "\0*_~\r\n":
        line = line.replace(noise, " ")
    return [end for _, end in sentence_spans(line, 0, len(line))][:-1]


def _unwrap_lines(marked: str, lines: Sequence[Span]) -> list[Span]:
    """Join the lines over which one sentence runs, and drop bullets that Markdown does not know."""
    joined: list[Span] = []
    before = ""
    for start, end in lines:
        line = marked[start:end]
        if bullet := _BULLET.match(line):
            joined.append((start + bullet.end(), end))
        elif before and (marked[joined[-1][1]] == OPAQUE or _runs_on(before, line)):
            joined[-1] = (joined[-1][0], end)
        else:
            joined.append((start, end))
        before = line
    return joined


def _runs_on(before: str, line: str) -> bool:
    return (
        (line[:1].islower() and line[:2].islower())  # "and so", but not "iPhone"
        or bool(_OPEN_ENDING.search(before[-6:]))
        or (len(before) >= _WRAPPED_LINE and before[-1].isalnum())
    )
