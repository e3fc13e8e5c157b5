"""Text as people save it."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from bs4 import UnicodeDammit


def decode_text(data: bytes, what: str) -> str:
    """Return the text of a file or of standard input, which `what` names in the error."""
    if data in (b"", BOM_UTF16_LE, BOM_UTF16_BE):
        return ""
    # A byte-order mark decides, and then this order. Any bytes fit the last, which keeps the library from
    # guessing: guesses misread short texts.
    read = UnicodeDammit(data, user_encodings=["utf-8", "cp1252", "latin-1"])
    text = read.unicode_markup
    if text is None or "\0" in text or read.original_encoding == "latin-1":
        raise ValueError(f"{what} is not text in UTF-8, UTF-16 or Windows-1252")
    return text
