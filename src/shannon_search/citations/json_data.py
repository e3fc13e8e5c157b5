"""JSON in a reply. It is data, and only its string values are prose."""

import json
import re
from collections.abc import Iterator
from typing import NamedTuple

from shannon_search.citations.literals import OPAQUE
from shannon_search.citations.sentences import Span
from shannon_search.citations.thinking import after_thinking

_BEFORE_THE_REPLY = re.compile(r"(?i)[\s\ufeff]*+(?P<fence>(?:`{3,}+|~{3,}+) *+(?:json\w*+)?\s*+)?(?=[\[{])")
_AFTER_THE_REPLY = re.compile(r"\s*+(?:`{3,}+|~{3,}+)?\s*+\Z")
_ON_A_LINE = re.compile(r"(?:[^:：{`]*+[:：] *+)??(?=[\[{])")
_LINE_END = re.compile(r"[ \t]*+(?:[\r\n]|\Z)")
# The end of the text may come anywhere, since a reply is cut off at `max_tokens`.
_TOKEN = re.compile(
    r"""[\s,:]*+(?:(?P<open>[\[{])|(?P<close>[\]}])|"(?P<string>(?:[^"\\]++|\\.)*+)(?:"(?P<key>\s*+:)?|\\?\Z)"""
    r"|-?\d[\d.eE+-]*+|true|false|null|NaN|-?Infinity|[a-z-]{0,4}\Z)",
    re.DOTALL,
)
_ESCAPE = re.compile(r'(?:\\u[dD][89abAB][0-9a-fA-F]{2})?\\u[0-9a-fA-F]{4}|\\["\\/bfnrt]')
_LONGEST_ESCAPE = 12
_IN_A_FORMULA = re.compile(r"[()A-Za-z]")


class Data(NamedTuple):
    """A JSON object or array."""

    start: int
    end: int
    strings: list[Span]
    """What stands between the quotes of each string but the keys."""
    is_fenced: bool = False


def whole_reply(text: str) -> Data | None:
    """Return the JSON that `text` consists of, apart from a fence and `<think>` blocks."""
    before = _BEFORE_THE_REPLY.match(text, len(text) - len(after_thinking(text)))
    data = before and _value_at(text, before.end())
    if before and data and _AFTER_THE_REPLY.match(text, data.end):
        return data._replace(is_fenced=bool(before["fence"]))
    return None


def among_prose(text: str, lines: list[Span]) -> Iterator[Data]:
    """Yield the JSON that opens one of `lines`, or follows its first colon, and that ends a line."""
    done = 0
    for start, end in lines:
        opening = _ON_A_LINE.match(text, start, end) if start >= done else None
        if opening and (data := _value_at(text, opening.end())):
            done = data.end
            if '":' in text[data.start : done] and _LINE_END.match(text, done):
                yield data


def _value_at(text: str, start: int) -> Data | None:
    strings = []
    depth, end = 0, start
    while token := _TOKEN.match(text, end):
        end = token.end()
        depth += (token.lastgroup == "open") - (token.lastgroup == "close")
        if token.lastgroup == "string":
            strings.append(token.span("string"))
        if not depth or end == len(text):
            return Data(start, end, strings)
    # A model's slip does not make prose of what came before it.
    return Data(start, end, strings) if '":' in text[start:end] else None


def unescaped(string: str) -> str:
    """Return what a part of a JSON string says."""
    return _ESCAPE.sub(lambda escape: json.loads(f'"{escape[0]}"'), string)


def between_escapes(text: str, spans: list[Span]) -> list[Span]:
    """Move each edge that lies inside an escape to its end. `spans` are successive parts of one string."""
    escapes = _ESCAPE.finditer(text, spans[0][0], spans[-1][1] + _LONGEST_ESCAPE) if spans else ()
    ends = {inside: escape.end() for escape in escapes for inside in range(escape.start() + 1, escape.end())}
    return [(ends.get(start, start), ends.get(end, end)) for start, end in spans]


def unescaped_in_place(string: str) -> str:
    """Like `unescaped`, with each character padded to the length of its escape."""
    return _ESCAPE.sub(_padded, string)


def _padded(escape: re.Match[str]) -> str:
    """No marker may begin or end inside an escape: rewriting it would leave broken JSON."""
    character, length = unescaped(escape[0]), len(escape[0])
    if character in "\r\n":
        return character.rjust(length)
    if character == "\\" and _IN_A_FORMULA.match(escape.string, escape.end()):
        return character.rjust(length, OPAQUE)
    is_plain = character.isalpha() or character.isspace() or character in '"/“”。！？'
    return (character if is_plain else OPAQUE) * length
