"""Reasoning that a model writes into its text, where a JSON parser would trip over it."""

import re

_THINKING = re.compile(r"(?is)(?:[\s\ufeff]*+<think>.*?(?:</think>\s*+|\Z))*+")


def after_thinking(text: str) -> str:
    """Return what follows the `<think>` blocks at the start of `text`: nothing, while one is still open."""
    return _THINKING.sub("", text, count=1)
