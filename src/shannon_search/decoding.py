"""Text as people save it."""

import charset_normalizer


def decoded(data: bytes, what: str) -> str:
    """Return the text of a file or of standard input, which `what` names in the error."""
    best = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if best is None or "\0" in str(best):
        raise ValueError(f"{what} is not text in UTF-8, UTF-16 or Windows-1252")
    return str(best)
