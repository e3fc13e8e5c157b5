"""Reasoning that a model writes into its text, where a JSON parser would trip over it."""

import re

_THINKING = re.compile(r"(?is)(?:[\s\ufeff]*+<think>.*?(?:</think>\s*+|\Z))*+")
_STRING_OR_END = re.compile(
    r"""(?i)[{\[,:]\s*+"(?:[^"\\\n]|\\.)*+(?:"(?=\s*+(?:[,:}\]]|\Z))|\\?\Z)|(?P<end></think>\s*+)"""
)


def after_thinking(text: str) -> str:
    """Return what follows the `<think>` blocks at the start of `text`: nothing, while one is still open.

    The first opening tag may be missing, since some prompt templates end with it.
    """
    rest = _THINKING.sub("", text, count=1)
    if len(rest) == len(text) and "<" in text:
        for found in _STRING_OR_END.finditer(text):
            if found["end"]:
                return _THINKING.sub("", text[found.end() :], count=1)
    return rest
