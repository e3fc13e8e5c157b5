"""The lists of references that a model writes. An entry such as `[3] https://... - Title` is not a claim.

To take a statement for an entry loses a citation, so each entry needs evidence: an address that is no part of
a sentence, its source's exact title, or a heading such as "References".
"""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from shannon_search.answer import Source
from shannon_search.citations.read.layout import Block
from shannon_search.citations.read.markers import MARKER, SOURCE_WORDS, Marker
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.urls import page_key

_MAX_HEADING = 40
_HEADING = re.compile(
    r"(?i)[\W\d_]*+(?:(?:[一二三四五六七八九十]+、|key|main|cited|web|list of|список|主要) ?)?"
    rf"(?:{SOURCE_WORDS}|bibliogra\w+|works cited|footnotes|literatur(?:verzeichnis)?|quellen\w+"
    r"|tài liệu tham khảo|daftar pustaka|referensi|referenties|referenzen|riferimenti"
    r"|литератур[аы]|источников|[参參]考\w{0,4}|\w{2}[来來]源|引用\w{2}|참고 ?\w{2})"
    r"(?: (?:used|cited|consulted|list|(?:and|&) [\w ]{1,20}))?[\W_]*"
)
_URL = re.compile(r"""(?:https?://|www\.)(?:[^\s<>()\[\]"|，。；（）]|\([^\s()]*\))+(?<![.,;:!?*_'])""")
_LINK = re.compile(rf"\[[^\[\]]*+\]\(<?{_URL.pattern}[^()]{{0,200}}\)|{_URL.pattern}")
_ONLY_AN_ADDRESS = re.compile(rf"(?:\w{{1,12}}(?: \w{{1,8}})?[:：])?\W*+(?>{_URL.pattern})\W*")
_COLON = re.compile("[:：]")
_BEFORE_THE_LABEL = "•◦▪‣●·・–— *_"
_DECORATION = ' \t*_:：.-–—|<>()（）"“”'
_SENTENCE_END = re.compile(r"[.!?。！？؟।][\W_]*$")
_DASHES = (" - ", " – ", " — ", " | ")
_AFTER_A_TITLE = re.compile(r" [-–—|] | \(|\. |, (?=pp?\. ?\d)")
_SETS_OFF = re.compile(r" [-–—|] |\. |。|[:：(（,，]\W*$")
_WORDS = re.compile(r"[\u3040-\u9fff]|[^\W_\u3040-\u9fff]+")  # Chinese and Japanese have no spaces
# Labels that are no markers: "Source 1:", "(1)", "1、" and the link "[[1]](https://...)".
_NUMBER = re.compile(
    rf"(?i)[{_BEFORE_THE_LABEL}]*+(?:(?P<word>{SOURCE_WORDS}) ?#?|[(（]|\[\[?)?(?P<number>\d{{1,6}}+)"
    r"(?P<doubt>\?)?(?:[*_]*+ ?[:：)）、.–—-](?!\d)|\]\]?(?=\())"
)


class Entry(NamedTuple):
    """One written reference."""

    start: int
    end: int
    labels: list[Marker]
    """Its number: `[3]`, or the `3.` of a list item. Any other marker in it is here too."""
    source: int | None
    """The number of the source that it describes, if there is one."""


class References(NamedTuple):
    """Entries that follow one another, and the line that announces them."""

    heading: Span | None
    entries: list[Entry]


@dataclass(slots=True)
class _Line:
    start: int
    end: int
    block: Block
    markers: Sequence[Marker]
    label: Marker | None
    """The marker that opens it."""
    number: Marker | None
    """Or else a number that opens it and cites nothing, such as a list item's."""
    rest: str
    """Its words after that."""
    is_sentence: bool


def find_references(
    text: str,
    blocks: Sequence[Block],
    markers: Sequence[Marker],
    sources: Sequence[Source],
    used_above: Collection[int],
) -> list[References]:
    """Find the lists in `blocks`. `used_above` are the numbers in markers before `text`."""
    if not _may_hold_a_list(text, blocks, markers):
        return []
    return list(_Finder(text, markers, sources, used_above).find_lists(blocks))


def find_unfinished_list(
    text: str, blocks: Sequence[Block], markers: Sequence[Marker], sources: Sequence[Source]
) -> int:
    """Return where the last lines start that more text could show to be entries, or else the length."""
    if not _may_hold_a_list(text, blocks, markers):
        return len(text)
    return _Finder(text, markers, sources, ()).find_unfinished_run(blocks)


def _may_hold_a_list(text: str, blocks: Sequence[Block], markers: Sequence[Marker]) -> bool:
    """A quick test that most texts fail."""
    starts = {marker.start for marker in markers}
    has_colon = ":" in text or "：" in text
    for block in blocks:
        for start, end in block.lines:
            is_numbered = has_colon and (
                (block.container and text.find("://", start, end) >= 0) or _NUMBER.match(text, start, end)
            )
            if is_numbered or _label_start(text, start, end) in starts or _is_list_heading(text, start, end):
                return True
    return False


def _label_start(text: str, start: int, end: int) -> int:
    """Skip a bullet, or a heading on the same line."""
    colon = _COLON.search(text, start, min(end, start + _MAX_HEADING))
    if colon and _is_list_heading(text, start, colon.end()):
        start = colon.end()
    return end - len(text[start:end].lstrip(_BEFORE_THE_LABEL))


def _is_list_heading(text: str, start: int, end: int) -> bool:
    return end - start <= _MAX_HEADING and bool(_HEADING.fullmatch(text, start, end))


def _normalize_words(text: str) -> str:
    """Return the words alone, in lower case, for comparing titles."""
    return " ".join(_WORDS.findall(MARKER.sub("", text).casefold()))


def _normalize_address(url: str) -> str:
    """Models copy an address loosely: with or without its scheme, `www.` and its last slash."""
    key = page_key(url if "://" in url else f"https://{url}")
    return key.partition("://")[2].removeprefix("www.").replace("/?", "?", 1)


class _Finder:
    """Tells entries from statements, line by line."""

    def __init__(
        self, text: str, markers: Sequence[Marker], sources: Sequence[Source], used_above: Collection[int]
    ) -> None:
        self.text = text
        self.markers = markers
        self.titles = {source.number: _normalize_words(source.title) for source in sources}
        self.by_title = {title: number for number, title in self.titles.items() if title}
        self.pages = {source.number: _normalize_address(source.url) for source in sources if source.url}
        self.by_page = {page: number for number, page in self.pages.items()}
        self.first_use = {number: marker.start for marker in reversed(markers) for number in marker.numbers}
        self.first_use |= dict.fromkeys(used_above, -1)

    def find_lists(self, blocks: Sequence[Block]) -> Iterator[References]:
        """Gather each run of lines that may be entries, and keep those of them that are."""
        above = None
        is_announced = False
        run: list[_Line] = []
        for line in self._split_lines(blocks):
            if self._may_be_entry(line, is_announced):
                run.append(line)
            else:
                yield from self._keep_entries(run, above, is_announced)
                above, run = line, []
                is_announced = self._announces_a_list(line)
        yield from self._keep_entries(run, above, is_announced)

    def find_unfinished_run(self, blocks: Sequence[Block]) -> int:
        """Return where the run starts that reaches the last line. Each of its lines bears on the rest."""
        *lines, last = self._split_lines(blocks)
        start, is_announced = None, False
        for line in lines:
            may_be_entry = self._may_be_entry(line, is_announced)
            # A bare label becomes an entry if its address follows on the next line.
            if not (may_be_entry or line.label):
                start = None
            elif start is None:
                start = line.start
            is_announced = is_announced if may_be_entry else self._announces_a_list(line)
        if last.markers and not last.label and not (is_announced and _is_item(last)):
            return len(self.text)
        return last.start if start is None else start

    def _announces_a_list(self, line: _Line) -> bool:
        return not line.markers and _is_list_heading(self.text, line.start, line.end)

    def _keep_entries(
        self, run: list[_Line], above: _Line | None, is_announced: bool
    ) -> Iterator[References]:
        heading = (above.start, above.end) if above and (is_announced or self._is_heading(above)) else None
        opens_with_entry = bool(run) and self._is_entry_anywhere(run[0])
        is_list = len(run) > 1 and all(
            self._is_entry_anywhere(line) or _ends_in_address(line) for line in run
        )

        def is_entry(line: _Line) -> bool:
            if is_list or self._is_entry_anywhere(line):
                return True
            if _is_statement(line):
                return False
            # Below certain entries, a new paragraph is prose again, unless it begins with an address.
            if opens_with_entry and _opens_a_paragraph(line):
                return bool(_LINK.match(line.rest))
            return is_announced or (opens_with_entry and bool(_LINK.search(line.rest)))

        if entries := [self._make_entry(line, is_announced) for line in run if is_entry(line)]:
            yield References(heading if len(entries) == len(run) else None, entries)

    def _split_lines(self, blocks: Sequence[Block]) -> list[_Line]:
        starts = [marker.start for marker in self.markers]
        lines: list[_Line] = []
        for block in blocks:
            for start, end in block.lines:
                if lines and self._continues(lines[-1], block, start, end):
                    lines[-1].end = end
                    lines[-1].rest += f" - {self.text[start:end]}"
                    continue
                markers = self.markers[bisect_left(starts, start) : bisect_left(starts, end)]
                opens = markers and markers[0].start == _label_start(self.text, start, end)
                label = markers[0] if opens else None
                number, after = (None, label.end) if label else _read_number(self.text, block, start, end)
                rest = self.text[after:end]
                is_sentence = bool(_SENTENCE_END.search(rest[-8:]))
                rest = rest.strip(_DECORATION)
                lines.append(_Line(start, end, block, markers, label, number, rest, is_sentence))
        return lines

    def _continues(self, line: _Line, block: Block, start: int, end: int) -> bool:
        """Whether an entry has its address on a line of its own."""
        if _NUMBER.match(self.text, start, end):
            return False
        is_below = block is line.block or bool(block.container and block.container.parent)
        return bool(line.label and is_below and _ONLY_AN_ADDRESS.fullmatch(self.text, start, end))

    def _may_be_entry(self, line: _Line, is_announced: bool) -> bool:
        if line.block.kind in ("heading", "header"):
            return False
        if line.label:
            return bool(_normalize_words(line.rest))
        # Without a label, only an address or a source's exact title tells it from "Sources: 1. Coal [2]".
        if is_announced and _is_item(line):
            return bool(_URL.search(line.rest)) or _normalize_words(line.rest) in self.by_title
        return not line.markers and self._is_numbered_entry(line)

    def _is_heading(self, line: _Line) -> bool:
        written = self.text[line.start : line.end]
        is_marked = line.block.kind in ("heading", "header") or written.endswith((":", "：", "**"))
        return is_marked and len(written) <= _MAX_HEADING and not line.markers

    def _is_entry_anywhere(self, line: _Line) -> bool:
        """Whether a line that may be an entry is one, with or without a heading or other entries."""
        if not line.label or line.block.kind == "definition":
            return True
        if self.text.startswith("[^", line.label.start) and self.text.startswith(":", line.label.end):
            return True  # a footnote
        if not (link := _LINK.search(line.rest)):
            return self._names_source(line.rest, line.label) or self._is_list_on_one_line(line)
        before, after = line.rest[: link.start()], line.rest[link.end() :]
        pages = {_normalize_address(url) for url in _URL.findall(line.rest)}
        own_pages = {self.pages[number] for number in line.label.numbers if number in self.pages}
        # In a sentence, words lead up to the address or go on after it.
        leads_up = before and not _SETS_OFF.search(before) and (before[:2].islower() or before[-2:].islower())
        is_in_a_sentence = leads_up or (_continues_sentence(after) and " - " not in before)
        if not own_pages or own_pages & pages:
            return not (line.is_sentence and is_in_a_sentence)
        # A statement may well give another address than its source's.
        is_another_source = pages <= self.by_page.keys() and _ends_in_address(line)
        return not is_in_a_sentence and (
            not before or is_another_source or self._names_source(before, line.label)
        )

    def _names_source(self, words: str, label: Marker) -> bool:
        """Whether `words` are the exact title, host or bare address of a source of `label`.

        A site, a page or a year may follow.
        """
        titles = {self.titles.get(number) for number in label.numbers} - {""}
        pages = [self.pages[number] for number in label.numbers if number in self.pages]
        addresses = {*pages, *(_normalize_address(page.partition("/")[0]) for page in pages)}
        names = words, _AFTER_A_TITLE.split(words)[0]
        return any(
            _normalize_words(name) in titles or _normalize_address(name) in addresses for name in names
        )

    def _is_list_on_one_line(self, line: _Line) -> bool:
        """Whether the line is like "Sources: [1] A title, [2] Another", and no source's only citation."""
        is_announced = line.label and _is_list_heading(self.text, line.start, line.label.start)
        if not is_announced and (len(line.markers) < 2 or line.is_sentence):
            return False
        ends = [marker.start for marker in line.markers[1:]] + [line.end]
        for marker, end in zip(line.markers, ends, strict=True):
            words = self.text[marker.end : end].strip(_DECORATION + ",;，；、")
            is_cited_above = all(self.first_use[n] < line.start for n in marker.numbers if n in self.titles)
            could_be_a_title = is_announced and _normalize_words(words) and not words[0].islower()
            if not (self._names_source(words, marker) or (is_cited_above and could_be_a_title)):
                return False
        return True

    def _is_numbered_entry(self, line: _Line) -> bool:
        """Whether a line that opens with a number such as "2." or "Source 2:" only names that source."""
        if not line.number:
            return False
        address, words = _URL.search(line.rest), _URL.sub("", line.rest)
        is_title = _normalize_words(words) in ("", *map(self.titles.get, line.number.numbers))
        after = line.rest[address.end() :] if address and not address.start() else None
        is_led_by_address = (
            after is not None
            and not _continues_sentence(after)
            and (not line.is_sentence or after.startswith(_DASHES))
        )
        if (label := _NUMBER.match(self.text, line.start, line.end)) and label["word"]:
            return bool(line.rest) and (is_title or is_led_by_address or _ends_in_address(line))
        is_its_address = address and _normalize_address(address[0]) in map(
            self.pages.get, line.number.numbers
        )
        is_below_a_marker = self.markers and self.markers[0].start < line.start
        return bool(is_its_address and is_below_a_marker and (is_title or is_led_by_address))

    def _make_entry(self, line: _Line, is_announced: bool) -> Entry:
        labels = list(line.markers) or ([line.number] if line.number else [])
        return Entry(line.start, line.end, labels, self._find_source(line, labels, is_announced))

    def _find_source(self, line: _Line, labels: list[Marker], is_announced: bool) -> int | None:
        """Return the number of the source that an entry describes: by its address, its title or its label."""
        number = labels[0].numbers[0] if labels and labels[0].numbers else None
        if pages := [_normalize_address(url) for url in _URL.findall(self.text, line.start, line.end)]:
            if number is not None and self.pages.get(number) == pages[0]:
                return number
            return self.by_page[pages[0]] if all(page in self.by_page for page in pages) else None
        if not line.label and (titled := self.by_title.get(_normalize_words(line.rest))):
            return titled
        if number not in self.titles:
            return None
        if self._names_source(line.rest, labels[0]) or (line.label and is_announced):
            return number
        are_all_known = all(each in self.titles for label in labels for each in label.numbers)
        return number if are_all_known and self._is_list_on_one_line(line) else None


def _read_number(text: str, block: Block, start: int, end: int) -> tuple[Marker | None, int]:
    """Return the number that opens a line without being a marker, and where the words after it start."""
    if found := _NUMBER.match(text, start, end):
        return Marker(*found.span("number"), () if found["doubt"] else (int(found["number"]),)), found.end()
    item = block.container
    if item and item.sign[0].isdigit() and start == block.start:
        return Marker(item.start, item.start + len(item.sign), (int(item.sign[:-1]),)), start
    return None, start


def _is_item(line: _Line) -> bool:
    return bool(line.block.container or line.number or _LINK.match(line.rest))


def _continues_sentence(after: str) -> bool:
    """Whether the words after an address continue a sentence."""
    first = after.lstrip(" >)")[:1]
    return first.isalpha() and not first.isupper()


def _ends_in_address(line: _Line) -> bool:
    """Whether the line ends in an address that is no part of a sentence, as in "A title - https://..."."""
    link = _LINK.search(line.rest)
    if not link or _normalize_words(line.rest[link.end() :]) or _is_statement(line):
        return False
    return line.rest.endswith((*_DASHES, ". ", "。"), 0, link.start())


def _opens_a_paragraph(line: _Line) -> bool:
    return line.is_sentence and line.start == line.block.start and not line.block.container


def _is_statement(line: _Line) -> bool:
    """Whether the line says something about its label, as "[2] reports that it is closed." does."""
    first_word = line.rest.partition(" ")[0]
    return len(line.markers) > 1 or (line.is_sentence and first_word.isalpha() and first_word.islower())
