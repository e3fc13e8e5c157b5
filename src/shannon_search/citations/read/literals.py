"""Code, formulas, links and addresses, in which brackets are never markers."""

import re
from collections.abc import Iterator

from shannon_search.citations.read.layout import Layout, mask_spans
from shannon_search.citations.read.markers import MARKER
from shannon_search.citations.read.sentences import Span

OPAQUE = "Z"
"""Stands for each character of a literal: to the sentence splitter, one long name."""

_BARE_URL = re.compile(r"https?://(?:[!#-'+-;=?-Z_a-z~]|\[\w*\](?=[=&/]))+(?<![.,;:!?'])")
_HTML_TAG = re.compile(r"<(/?)(a|code|kbd|pre|samp)(?:\s[^<>]*)?>", re.IGNORECASE)
_UNFINISHED_TAG = re.compile(r"<(?:[^\s<>]*+|(?:a|code|kbd|pre|samp)\s[^<>]*+)\Z", re.IGNORECASE)
# An amount that leads to a word, with no sign of TeX between them, is a price whatever follows.
_PRICE = r"\d[^$\n\\=+^_{<>]{0,40}?(?:[ /][^\W\d_]{2,}+[^\[(_^]|[^\W\0-\u03ff])"
_DOLLAR = rf"\$(?<![0-9A-Za-z\\]\$)(?!{_PRICE})"
# Each body stops at the next opener, so a text full of openers is still read once.
_DISPLAYED, _INLINE = r"[^$]{1,2000}+", r"(?:[^$\n\\]|\\.){1,400}+"
_IN_PARENTHESES, _IN_BRACKETS = r"(?:[^\\]|\\[^()]){1,2000}+", r"(?:[^\\]|\\[^\[\]]){1,2000}+"
_IN_DOLLARS = re.compile(rf"{_DOLLAR}(?:\$({_DISPLAYED})\$\$|({_INLINE})\$(?![0-9A-Za-z]))")
_IN_BACKSLASHES = re.compile(rf"\\(?:\({_IN_PARENTHESES}\\\)|\[{_IN_BRACKETS}\\\])")
_UNCLOSED_DOLLARS = re.compile(rf"{_DOLLAR}(?:\${_DISPLAYED}|{_INLINE}\\?)\$?\Z")
_UNCLOSED_BACKSLASHES = re.compile(rf"\\(?:\({_IN_PARENTHESES}|\[{_IN_BRACKETS})\\?\Z")
_ENVIRONMENT = re.compile(
    r"\\(begin|end)\{((?:equation|align|gather|multline|eqnarray|math|cases|array|\w?matrix)\w*\*?)\}"
)
_TEX = re.compile(r"\\[A-Za-z]|=|[\w)\]}][_^][\w{(\\-]|\{")
_ARITHMETIC = re.compile(r"[\w(-][\w *+/().,<>-]*+(?<=[\w)])", re.ASCII)
_INDEXED_LETTER = re.compile(r"[a-z]\[")
_WORD = re.compile(r"[^\W\d_]{2,}+(?![\[(])|[^\W\0-\u03ff]")


def literal_spans(text: str, layout: Layout) -> list[Span]:
    """Return the literals in text order. They may overlap."""
    spans = _code_and_links(layout)
    rest = mask_spans(text, spans, " ")
    if "<" in rest:
        spans += _html_elements(rest, {})
    if "/" in rest:
        spans += (found.span() for found in _BARE_URL.finditer(rest))
    return sorted(spans + _formulas(rest))


def formula_spans(text: str, layout: Layout) -> list[Span]:
    """Return those literals that are formulas, in text order."""
    return sorted(_formulas(mask_spans(text, _code_and_links(layout), " ")))


def find_unclosed_literal(text: str) -> int:
    """Return where the first formula or HTML element starts that more text could close, or else the length.

    The code and links of `text` are masked.
    """
    starts = [len(text)]
    if "$" in text:
        closed = max((end for _, end in _dollar_formulas(text) if end < len(text)), default=0)
        starts += (found.start() for found in _UNCLOSED_DOLLARS.finditer(text, closed))
    if "\\" in text:
        environments: dict[str, int] = {}
        list(_environments(text, environments))
        starts += environments.values()
        starts += (found.start() for found in _UNCLOSED_BACKSLASHES.finditer(text))
    if "<" in text:
        elements: dict[str, int] = {}
        list(_html_elements(text, elements))
        starts += (start for name, start in elements.items() if _can_span(name, text, start, len(text)))
        starts += (found.start() for found in _UNFINISHED_TAG.finditer(text))
    return min(starts)


def _code_and_links(layout: Layout) -> list[Span]:
    return sorted(layout.code + [(link.start, link.end) for link in layout.links])


def _formulas(text: str) -> list[Span]:
    spans = list(_dollar_formulas(text)) if "$" in text else []
    if "\\" in text:
        spans += _backslash_formulas(text)
        spans += _environments(text, {})
    return spans


def _html_elements(text: str, opened: dict[str, int]) -> Iterator[Span]:
    """Yield the elements, and leave in `opened` where each unclosed one starts."""
    for tag in _HTML_TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            opened[name] = tag.start()
        elif name in opened:
            start = opened.pop(name)
            if _can_span(name, text, start, tag.end()):
                yield start, tag.end()


def _can_span(element: str, text: str, start: int, end: int) -> bool:
    return element == "pre" or text.find("\n\n", start, end) < 0


def _dollar_formulas(text: str) -> Iterator[Span]:
    done = 0
    while found := _IN_DOLLARS.search(text, done):
        if _is_formula(found[1] or found[2]):
            yield found.span()
            done = found.end()
        else:
            done = found.start() + 1  # what seemed to close a formula may open one


def _is_formula(body: str) -> bool:
    """Dollar signs are prices more often than not, so what stands between two must look like a formula."""
    is_spaced = body[0].isspace()
    if is_spaced != body[-1].isspace():
        return False
    has_words, opening = _WORD.search(body), body.lstrip()[:1]
    if _TEX.search(body):
        return not is_spaced or "\\" in body or opening.isalpha() or (opening.isdigit() and not has_words)
    if not is_spaced and _ARITHMETIC.fullmatch(body) and not (has_words and " " in body):
        return True
    if opening.isdigit():
        return not is_spaced and not has_words and bool(_INDEXED_LETTER.search(body))
    return not has_words and (opening.isalpha() or not is_spaced)


def _backslash_formulas(text: str) -> Iterator[Span]:
    for found in _IN_BACKSLASHES.finditer(text):
        is_escaped_marker = MARKER.fullmatch(found[0], 1)
        if not is_escaped_marker and ("\n\n" not in found[0] or _TEX.search(found[0])):
            yield found.span()


def _environments(text: str, opened: dict[str, int]) -> Iterator[Span]:
    """Yield formulas such as an `align`, and leave in `opened` where each unclosed one starts."""
    for found in _ENVIRONMENT.finditer(text):
        if found[1] == "begin":
            opened[found[2]] = found.start()
        elif found[2] in opened:
            yield opened.pop(found[2]), found.end()
