"""A tool call's arguments as JSON text: the digits of their numbers, and the limit on their depth."""

import json
import re

MAX_DEPTH = 200
"""Pydantic reads no deeper JSON, and the frameworks copy and parse arguments by recursion."""
TOO_DEEP = f"A tool call's arguments are nested past the limit of {MAX_DEPTH} levels."

_STRUCTURE = re.compile(r'\\.?|["\[\]{}]', re.DOTALL)


class Nesting:
    """Follows the depth of JSON text that arrives in pieces, without parsing it."""

    def __init__(self) -> None:
        self._depth = 0
        self._in_string = False
        self._open_escape = ""

    def fits(self, piece: str) -> bool:
        """Take the next piece, and return whether the text stays within the limit."""
        sign = ""
        for sign in _STRUCTURE.findall(self._open_escape + piece):
            if sign == '"':
                self._in_string = not self._in_string
            elif not self._in_string:
                self._depth += (sign in "[{") - (sign in "]}")
                if self._depth > MAX_DEPTH:
                    return False
        self._open_escape = sign if sign == "\\" else ""
        return True


class ExactFloat(float):
    """A number with its digits as written. A plain float rounds a long one, and drops trailing zeros."""

    def __init__(self, text: str) -> None:
        self.text = text


EXACT_DECODER = json.JSONDecoder(parse_float=ExactFloat)
_ENCODER = json.JSONEncoder(ensure_ascii=False)


def _check_depth(text: str) -> str:
    if text.count("[") + text.count("{") > MAX_DEPTH and not Nesting().fits(text):
        raise ValueError(TOO_DEEP)
    return text


def arguments_json(arguments: object) -> str:
    """Return a tool call's arguments as JSON text."""
    try:
        return _check_depth(_ENCODER.encode(arguments))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def exact_json(arguments: object) -> str:
    """Like `arguments_json`, for arguments parsed from a reply: each number keeps its digits."""
    try:
        return _check_depth(_encode_exactly(arguments))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def _encode_exactly(value: object) -> str:
    if isinstance(value, dict):
        members = [f"{_ENCODER.encode(key)}: {_encode_exactly(part)}" for key, part in value.items()]
        return "{" + ", ".join(members) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_encode_exactly, value)) + "]"
    return value.text if isinstance(value, ExactFloat) else _ENCODER.encode(value)


def parse_arguments(text: str) -> object:
    """Return the arguments that `text` spells, with each float an `ExactFloat`. No text means none."""
    return EXACT_DECODER.decode(_check_depth(text or "{}"))
