"""Text as people save it."""

import charset_normalizer

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
"""In order of preference: nearly any bytes are valid in the last."""


def decoded(data: bytes, what: str) -> str:
    """Return the text of a file or of standard input, which `what` names in the error."""
    valid = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=float("inf"))
    text = min(valid, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if text is None or "\0" in str(text):
        raise ValueError(f"{what} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(text)
