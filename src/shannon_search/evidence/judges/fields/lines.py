"""The places where a page can state a value: a sentence, a line under its label, a table's cell."""

import re
from collections.abc import Iterable, Iterator

from shannon_search.evidence.text.ranking import Page, dehyphenate
from shannon_search.evidence.text.terms import terms_of

_MAX_LABEL_TERMS = 3
_MAX_SENTENCES = 200
_MAX_ROWS = 500
_TABLE_RULE = re.compile(r"[-:| ]+")


class Line:
    """Terms that are read together, from the page's sentences `first` to `last`."""

    def __init__(self, text: str, first: int, last: int, headers: str = "") -> None:
        self.first, self.last = first, last
        self.text = text = dehyphenate(headers + text)
        self.terms = terms_of(text)
        self.start = len(terms_of(headers))
        """The terms before this one are headers, which hold no value."""
        self.gaps: list[str] = []
        """The function words and punctuation before each term, and after the last."""
        end = 0
        for term in self.terms:
            at = text.find(term.text, end)
            self.gaps.append(text[end:at].lower() if at >= 0 else " ")
            end = at + len(term.text) if at >= 0 else end
        self.gaps.append(text[end:].lower())

    def is_joined(self, at: int) -> bool:
        """Whether there is a term at this index, with only a space or a hyphen before it."""
        return 0 < at < len(self.terms) and not self.gaps[at].strip(" -\r\n")

    def series(self, span: range) -> range:
        """Widen a span to the list that it is in: terms of one kind, with only commas and "and" between."""
        start, stop = span.start, span.stop
        while self._continues_series(start):
            start -= 1
        while self._continues_series(stop):
            stop += 1
        return range(start, stop)

    def link(self, at: int) -> str:
        """Return the word that leads to a term's series: "in" for both names of "in Oslo, Norway"."""
        return self.terms[self.series(range(at, at + 1)).start if self.terms[at].kind == "name" else at].link

    def _continues_series(self, at: int) -> bool:
        if not self.start < at < len(self.terms) or self.terms[at - 1].kind != self.terms[at].kind:
            return False
        is_one_name = self.terms[at].kind == "name" and self.is_joined(at)
        return is_one_name or self.gaps[at].strip() in (",", "and", ", and")


def lines_with(keys: Iterable[str], page: Page) -> Iterator[Line]:
    """Yield each reading of the sentences that have the most of the keys."""
    for index in page.best(dict.fromkeys(keys, 1.0), _MAX_SENTENCES):
        text = page.slice(index)
        cells = _cells(text)
        top = _find_header(index, page) if len(cells) > 1 else index
        if top < index and len(headers := _cells(page.slice(top))) == len(cells):
            for column, (header, cell) in enumerate(zip(headers, cells, strict=True)):
                yield Line(cell, top, index, f"{cells[0]} | {header} | " if column else f"{header} | ")
            if len(cells) > 2:  # two columns may as well be labels and values
                continue
        yield Line(text, index, index)
        label = page.terms(index - 1) if index and not page.slice(index - 1).endswith(".") else []
        if 0 < len(label) <= _MAX_LABEL_TERMS and not any(term.is_figure for term in label):
            yield Line(text, index - 1, index, f"{page.slice(index - 1)} | ")


def _cells(row: str) -> list[str]:
    return row.removeprefix("|").removesuffix("|").split("|")


def _find_header(row: int, page: Page) -> int:
    """Return the header of a row's table, or `row` itself if the table has none."""
    top = row
    while top > max(0, row - _MAX_ROWS) and "|" in page.slice(top - 1):
        top -= 1
        if top and _TABLE_RULE.fullmatch(page.slice(top)):
            return top - 1
    return top if len(_cells(page.slice(top))) > 2 else row
