"""Reasoning that a model writes into its text. It is no part of the answer."""

import re

_THINKING = re.compile(r"(?is)(?:[\s\ufeff]*+<think>.*?(?:</think>\s*+|\Z))*+")
_STRING_OR_END = re.compile(
    r"""(?i)[{\[,:]\s*+"(?:[^"\\\n]|\\.)*+(?:"(?=\s*+(?:[,:}\]]|\Z))|\\?\Z)|(?P<end></think>\s*+)"""
)


def end_of_thinking(text: str) -> int:
    """Return where the `<think>` blocks at the start of `text` end. One that is still open takes the rest."""
    return found.end() if (found := _THINKING.match(text)) else 0


def mask_thinking(text: str) -> str:
    """Return `text` with blank lines in place of the `<think>` blocks at its start."""
    end = end_of_thinking(text)
    return "\n" * end + text[end:]


def after_thinking(text: str) -> str:
    """Return what follows the `<think>` blocks at the start of a reply that should be JSON.

    The first opening tag may be missing, since some prompt templates end with it. In prose, a closing
    tag alone may well be the answer's subject.
    """
    rest = _THINKING.sub("", text, count=1)
    if len(rest) == len(text) and "<" in text:
        for found in _STRING_OR_END.finditer(text):
            if found["end"]:
                return _THINKING.sub("", text[found.end() :], count=1)
    return rest
