"""JSON in a reply. It is data, and only its string values are prose."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from shannon_search.citations.read.layout import Block
from shannon_search.citations.read.literals import OPAQUE
from shannon_search.citations.read.markers import ESCAPED_BRACKET, MARKER
from shannon_search.citations.read.sentences import Span
from shannon_search.citations.read.thinking import after_thinking

_OPENING_FENCE = r"(?:`{3,}+|~{3,}+) *+(?:json\w*+)?\s*+"
_BEFORE_THE_REPLY = re.compile(rf"(?i)[\s\ufeff]*+(?P<fence>{_OPENING_FENCE})?(?=[\[{{])")
_AFTER_THE_REPLY = re.compile(r"\s*+(?:`{3,}+|~{3,}+)?\s*+\Z")
_ON_A_LINE = re.compile(r"(?:[^:：{`]*+[:：] *+)??(?=[\[{])")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
_JSON_FENCE = re.compile(rf"(?i)[ \t]*+{_OPENING_FENCE}(?=[\[{{])")
# The end of the text may come anywhere, since a reply is cut off at `max_tokens`.
# Models also write comments, bare keys and Python's forms, and their arrays are data no less.
_TOKEN = re.compile(
    r"[\s,:]*+(?:(?P<open>[\[{(])|(?P<close>[\]})])"
    r"""|(?P<quote>["'])(?P<string>(?:[^"'\\]++|\\.|(?!(?P=quote))["'])*+)(?:(?P=quote)(?P<key>\s*+:)?|\\?\Z)"""
    r"|(?://|\# )(?P<comment>[^\r\n]*+)|/\*(?P<long_comment>.*?)(?:\*/|\Z)|(?P<bare_key>\w++ *+:)"
    r"|-?\d[\d.eE+-]*+|[Tt]rue|[Ff]alse|null|None|undefined|NaN|-?Infinity|\.\.\.|…|[a-z-]{0,4}\Z)",
    re.DOTALL,
)
_UNFINISHED_TOKEN = re.compile(r"[\s,:]*+[\w/#.-]*+ *+\Z")
_UNFINISHED_OPENING = re.compile(r"(?i)[\s\ufeff`~]*+(?:j\w*+\s*+|<\w*+)?\Z")
_UNFINISHED_CLOSING = re.compile(r"[\s`~]*+\Z")
_ESCAPE = re.compile(r'(?:\\u[dD][89abAB][0-9a-fA-F]{2})?\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]')
_LONGEST_ESCAPE = 12
_IN_A_FORMULA = re.compile(r"(?!u[0-9a-fA-F]{4})[()A-Za-z]")


class Data(NamedTuple):
    """A JSON object or array."""

    start: int
    end: int
    strings: list[Span]
    """What stands between the quotes of each string but the keys, and each comment."""
    has_keys: bool
    is_closed: bool
    is_fenced: bool = False


def whole_reply(text: str) -> Data | None:
    """Return the JSON that `text` consists of, apart from a fence and `<think>` blocks."""
    before = _BEFORE_THE_REPLY.match(text, len(text) - len(after_thinking(text)))
    data = before and _value_at(text, before.end(), len(text))
    if before and data and _AFTER_THE_REPLY.match(text, data.end):
        return data._replace(is_fenced=bool(before["fence"]))
    return None


def may_become_whole_reply(text: str) -> bool:
    """Whether `whole_reply` could find JSON in `text`, as it is or with more after it."""
    start = len(text) - len(after_thinking(text))
    if not (before := _BEFORE_THE_REPLY.match(text, start)):
        return bool(_UNFINISHED_OPENING.match(text, start))
    data = _value_at(text, before.end(), len(text))
    return _may_go_on(text, data) or bool(_UNFINISHED_CLOSING.match(text, data.end))


def among_prose(text: str, lines: list[Span]) -> Iterator[Data]:
    """Yield the JSON that opens one of `lines`, or follows its first colon, and that ends a line."""
    return (data for data in _values_on(text, lines) if data.has_keys and _LINE_END.match(text, data.end))


def find_unfinished_json(text: str, lines: list[Span]) -> int:
    """Return where a value starts on which more text could change `among_prose`, or else the length."""
    for data in _values_on(text, lines):
        if _may_go_on(text, data) or (data.has_keys and not text[data.end :].strip(" \t")):
            return data.start
    return len(text)


def _may_go_on(text: str, data: Data) -> bool:
    return not data.is_closed and bool(_UNFINISHED_TOKEN.match(text, data.end))


def _values_on(text: str, lines: list[Span]) -> Iterator[Data]:
    done = 0
    for start, end in lines:
        opening = _ON_A_LINE.match(text, start, end) if start >= done else None
        if opening:
            data = _value_at(text, opening.end(), len(text))
            done = data.end
            yield data


def in_fence(text: str, block: Block) -> Data | None:
    """Return the JSON that a block of code consists of, if it cites. Otherwise it is code like any other."""
    if not block.lines or not (fence := _JSON_FENCE.match(text, block.start, block.end)):
        return None
    end = block.lines[-1][1]
    data = _value_at(text, fence.end(), end)
    is_json = (data.has_keys or block.detail) and not text[data.end : end].strip()
    return data if is_json and any(MARKER.search(text, *string) for string in data.strings) else None


def _value_at(text: str, start: int, limit: int) -> Data:
    """Read as far as the value goes. A model's slip does not make prose of what came before it."""
    strings = []
    depth, end, is_in_object, has_keys = 0, start, False, False
    while token := _TOKEN.match(text, end, limit):
        kind = token.lastgroup
        if kind == "bare_key" and not is_in_object:
            break  # "[cite: 1]"
        end = token.end()
        depth += (kind == "open") - (kind == "close")
        is_in_object = is_in_object or token["open"] == "{"
        has_keys = has_keys or (is_in_object and kind in ("key", "bare_key"))
        if kind in ("string", "comment", "long_comment"):
            strings.append(token.span(kind))
        if not depth or end == limit:
            break
    return Data(start, end, strings, has_keys, is_closed=not depth)


def unescape(string: str) -> str:
    """Return what a part of a JSON string says."""
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), string)


def between_escapes(text: str, spans: list[Span]) -> list[Span]:
    """Move each edge that lies inside an escape to its end. `spans` are successive parts of one string."""
    escapes = _ESCAPE.finditer(text, spans[0][0], spans[-1][1] + _LONGEST_ESCAPE) if spans else ()
    ends = {inside: escape.end() for escape in escapes for inside in range(escape.start() + 1, escape.end())}
    return [(ends.get(start, start), ends.get(end, end)) for start, end in spans]


def unescape_in_place(string: str) -> str:
    """Like `unescape`, with each character padded to the length of its escape."""
    return _ESCAPE.sub(_pad_escape, string)


def _pad_escape(escape: re.Match[str]) -> str:
    """No marker may begin or end inside an escape: rewriting it would leave broken JSON."""
    character, length = unescape(escape[0]), len(escape[0])
    if ESCAPED_BRACKET.fullmatch(escape[0]):
        return escape[0]
    if character in "\r\n":
        return character.rjust(length)
    if character == "\\" and _IN_A_FORMULA.match(escape.string, escape.end()):
        return character.rjust(length, OPAQUE)
    is_plain = character.isalpha() or character.isspace() or character in '"/“”。！？'
    return (character if is_plain else OPAQUE) * length
