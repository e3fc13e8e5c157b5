"""The places where a page can state a value: a sentence, a line under its label, a table's cell."""

import re
from collections.abc import Iterable, Iterator

from shannon_search.evidence.text.ranking import Page, unhyphenated
from shannon_search.evidence.text.terms import terms_of

_LABEL = 3
"""A line of up to this many terms may be the label of the next line."""
_SENTENCES = 200
"""How many of the sentences with a key are looked at."""
_ROWS = 500
"""How far above a row its table's header may be."""
VERB = re.compile(r"\s+(is|was|are|were|has|had|have)\b|['’]s")
"""The gap after a name that the next words are about."""
_RULE = re.compile(r"[-:| ]+")


class Line:
    """Terms that are read together, and the page's sentences from `first` to `last` that hold them."""

    def __init__(self, text: str, first: int, last: int, heads: str = "") -> None:
        self.first, self.last = first, last
        self.text = text = unhyphenated(heads + text)
        self.terms = terms_of(text)
        self.start = len(terms_of(heads))
        """The terms before this one are a cell's headings, which hold no value."""
        self.gaps: list[str] = []
        """The function words and marks before each term, and after the last."""
        end = 0
        for term in self.terms:
            at = text.find(term.text, end)
            while at > end and text[at - 1 : at + 1].isalpha():  # inside a function word
                at = text.find(term.text, at + 1)
            self.gaps.append(text[end:at].lower() if at >= 0 else " ")
            end = at + len(term.text) if at >= 0 else end
        self.gaps.append(text[end:].lower())

    def joins(self, spot: int) -> bool:
        """Whether there is a term at `spot`, with no word or mark between it and the one before."""
        return 0 < spot < len(self.terms) and not self.gaps[spot].strip(" -\r\n")

    def link(self, spot: int) -> str:
        """Return what leads to the names around `spot`: "in" for each of "in Oslo, Norway"."""
        end = spot + 1
        while self.joins(end) and self.terms[end].kind == "name":
            end += 1
        opens_clause = self.joins(end) or VERB.match(self.gaps[end])  # "Based in Oslo, Sudwind was ..."
        between = ("",) if opens_clause else ("", "and", ",", ", and")
        while (
            spot
            and self.terms[spot - 1].kind == self.terms[spot].kind == "name"
            and self.gaps[spot].strip(" -") in between
        ):
            spot -= 1
        return self.terms[spot].link


def lines_with(keys: Iterable[str], page: Page) -> Iterator[Line]:
    """Yield each reading of the sentences that have one of the keys."""
    for index in page.best(dict.fromkeys(keys, 1.0), _SENTENCES):
        yield from lines_at(index, page)


def lines_at(index: int, page: Page) -> Iterator[Line]:
    """Yield each reading of one sentence."""
    text = page.slice(index)
    cells = _cells(text)
    top = _header(index, page) if len(cells) > 1 else index
    if top < index and len(header := _cells(page.slice(top))) == len(cells):
        for column, (head, cell) in enumerate(zip(header, cells, strict=True)):
            yield Line(cell, top, index, f"{cells[0]} | {head} | " if column else f"{head} | ")
        if len(cells) > 2:  # two columns may as well be labels and values
            return
    yield Line(text, index, index)
    label = page.terms(index - 1) if index and not page.slice(index - 1).endswith(".") else []
    if 0 < len(label) <= _LABEL and not any(term.is_figure for term in label):
        yield Line(f"{page.slice(index - 1)} {text}", index - 1, index)


def _cells(row: str) -> list[str]:
    return row.removeprefix("|").removesuffix("|").split("|")


def _header(row: int, page: Page) -> int:
    """Return the first row of the table, or `row` itself if the table has no header."""
    top = row
    while top > max(0, row - _ROWS) and "|" in page.slice(top - 1):
        top -= 1
        if top and _RULE.fullmatch(page.slice(top)):
            return top - 1
    is_wide = len(_cells(page.slice(top))) > 2
    is_ruled = top < row and _RULE.fullmatch(page.text[page.spans[top][1] : page.spans[top + 1][0]].strip())
    return top if is_wide or is_ruled else row
