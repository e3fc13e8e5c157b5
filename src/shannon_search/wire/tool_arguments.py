"""A tool call's arguments as JSON text, and the limit on their depth."""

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


def _within_limit(text: str) -> str:
    if text.count("[") + text.count("{") > MAX_DEPTH and not Nesting().fits(text):
        raise ValueError(TOO_DEEP)
    return text


def arguments_json(arguments: object) -> str:
    """Return a tool call's arguments as JSON text."""
    try:
        return _within_limit(json.dumps(arguments, ensure_ascii=False))
    except RecursionError:
        raise ValueError(TOO_DEEP) from None


def parsed_arguments(text: str) -> object:
    """Return the arguments that `text` spells. No text means no arguments."""
    return json.loads(_within_limit(text or "{}"))
