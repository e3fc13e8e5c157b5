"""The claim that each marker backs."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from shannon_search.citations.markdown import Block
from shannon_search.citations.markers import OPAQUE, masked
from shannon_search.citations.sentences import Span, sentence_spans

_MARK = "\0"
"""Stands for each character of a marker, with whatever merely decorates or joins markers."""

_MARKS = r"\0++(?:(?:[ ,;&]{1,3}|,? and )\0++)*+"
_WRAPPERS = [
    ("<sup>", "</sup>"),
    ("(", ")"),
    ("（", "）"),
    ("[", "]"),
    ("**", "**"),
    ("*", "*"),
    ("_", "_"),
    ("^", "^"),
]
_RUN = re.compile(_MARKS)
_RUN_AND_SPACE = re.compile(r"(?<!\s)\s*+\0++(?!\w)|\0++")
_TRAILER = re.compile(r"""(?:\s*+\0++[.。]?|[*_~"'”’»」』)）]++(?!\w))*+""")
_STOP_AT_MARK = re.compile(r"""\0[*_)"”]*+[.!?](?=[*_)"”]*+\s)|[.!?][*_)"”]*+ ?\0++(?= +[*_"“]*+(\w))""")
_SHORT_WORD = re.compile(r"(?<!\w)\w{1,3}\.$")
_LIKE_A_BULLET = re.compile(r"\(\w{1,3}\)")
_NOT_FOR_THE_SPLITTER = re.compile(r"[\0*_~\r\n]")
_BULLET = re.compile(r"(?:[•◦▪‣●·・] ?|\[[ xX]\] |\(?(?:\d{1,3}|[a-z])\) |\d{1,3}(?:\. |[、．])|[-–—] )")
_OPEN_ENDING = re.compile(r"(?:[,;(，、،]|\b(?:a|an|and|as|at|by|for|from|in|is|of|on|or|the|to|was|with))$")
_LINE_BREAK = re.compile(r"(?<![ \t])[ \t]*+\\?[\r\n][\s>]*+")
_WORD = re.compile(r"[^\W_]")
_WRAPPED_LINE = 60
"""An unfinished line of this length was wrapped; a shorter one is a title or an item without a bullet."""


class Claim(NamedTuple):
    """A statement without its markers, and its slice of the text with them."""

    text: str
    start: int
    end: int


def claims_for(text: str, prose: str, blocks: Sequence[Block], markers: Sequence[Span]) -> list[Claim]:
    """Return the claim of each of `markers`, which are sorted. `prose` is `text` with literals masked."""
    marked = masked(prose.replace(_MARK, " "), markers, _MARK)
    runs = [_with_wrappers(marked, *run.span()) for run in _RUN.finditer(marked)]
    marked = masked(marked, runs, _MARK)
    bare = masked(text.replace(_MARK, " "), runs, _MARK)

    statements: list[Span] = []
    for block in blocks:
        for start, end in block.lines if block.is_table_row else _sentences(marked, block.lines):
            if statements and _MARK in marked[start:end] and not _WORD.search(marked, start, end):
                # Markers that stand alone close what came before them.
                statements[-1] = (statements[-1][0], end)
            else:
                statements.append((start, end))

    starts = [start for start, _ in statements]
    claims: dict[int, Claim] = {}
    places = [max(bisect_right(starts, start) - 1, 0) for start, _ in markers]
    for place in set(places):
        start, end = statements[place]
        words = _LINE_BREAK.sub(" ", _RUN_AND_SPACE.sub("", bare[start:end]))
        claims[place] = Claim(words.strip("| \t"), start, end)
    return [claims[place] for place in places]


def _with_wrappers(marked: str, start: int, end: int) -> Span:
    for opener, closer in _WRAPPERS:
        if marked.startswith(closer, end) and marked.endswith(opener, 0, start):
            start, end = start - len(opener), end + len(closer)
    return start - marked.endswith("^", 0, start), end


def _sentences(marked: str, lines: Sequence[Span]) -> Iterator[Span]:
    for start, end in _unwrapped(marked, lines):
        line = marked[start:end]
        plain = _NOT_FOR_THE_SPLITTER.sub(" ", _LIKE_A_BULLET.sub(lambda found: OPAQUE * len(found[0]), line))
        stops = [
            stop
            for (_, stop), (resume, _) in pairwise(sentence_spans(plain, 0, len(plain)))
            # The splitter knows English abbreviations only; lower case after a short word shows the others.
            if not (
                plain[resume : resume + 2].islower() and _SHORT_WORD.search(line[max(stop - 5, 0) : stop])
            )
        ]
        # The splitter sees no markers, so it cannot know that "etc. [1] Next" ends a sentence.
        stops += (found.end() for found in _STOP_AT_MARK.finditer(line) if (found[1] or "A").isupper())
        done = 0
        for stop in [*sorted(stops), len(line)]:
            if stop > done:
                trailer = _TRAILER.match(line, stop)
                stop = trailer.end() if trailer else stop
                if sentence := line[done:stop].lstrip(" \t\r\n>\u3000\u00a0"):
                    yield start + stop - len(sentence), start + stop
                done = stop


def _unwrapped(marked: str, lines: Sequence[Span]) -> list[Span]:
    """Join the lines over which one sentence runs, and drop bullets that Markdown does not know."""
    joined: list[Span] = []
    before = ""
    for start, end in lines:
        line = marked[start:end]
        if bullet := _BULLET.match(line):
            joined.append((start + bullet.end(), end))
        elif before and _runs_on(before, line):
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
