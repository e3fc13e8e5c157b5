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
# Each body stops at the next opener, so a text full of openers is still read once.
_IN_DOLLARS = re.compile(
    r"\$(?<![0-9A-Za-z\\]\$)(?:\$([^$]{1,2000}+)\$\$|((?:[^$\n\\]|\\.){1,400}+)\$(?![0-9A-Za-z]))"
)
_IN_BACKSLASHES = re.compile(r"\\(?:\(((?:[^\\]|\\[^()]){1,2000}+)\\\)|\[((?:[^\\]|\\[^\[\]]){1,2000}+)\\\])")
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
        spans += _html_elements(rest)
    if "/" in rest:
        spans += (found.span() for found in _BARE_URL.finditer(rest))
    return sorted(spans + _formulas(rest))


def formula_spans(text: str, layout: Layout) -> list[Span]:
    """Return those literals that are formulas, in text order."""
    return sorted(_formulas(mask_spans(text, _code_and_links(layout), " ")))


def _code_and_links(layout: Layout) -> list[Span]:
    return sorted(layout.code + [(link.start, link.end) for link in layout.links])


def _formulas(text: str) -> list[Span]:
    spans = list(_dollar_formulas(text)) if "$" in text else []
    if "\\" in text:
        spans += _backslash_formulas(text)
        spans += _environments(text)
    return spans


def _html_elements(text: str) -> Iterator[Span]:
    opened: dict[str, int] = {}
    for tag in _HTML_TAG.finditer(text):
        name = tag[2].lower()
        if not tag[1]:
            opened[name] = tag.start()
        elif name in opened:
            start = opened.pop(name)
            if name == "pre" or text.find("\n\n", start, tag.end()) < 0:
                yield start, tag.end()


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


def _environments(text: str) -> Iterator[Span]:
    """Yield formulas such as an `equation` or an `align`, which need no other signs around them."""
    opened: dict[str, int] = {}
    for found in _ENVIRONMENT.finditer(text):
        if found[1] == "begin":
            opened[found[2]] = found.start()
        elif found[2] in opened:
            yield opened.pop(found[2]), found.end()
