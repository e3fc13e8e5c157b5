"""Makes text from the web harmless in a terminal, in Markdown and as a link."""

import re
from urllib.parse import quote

_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_\[\]()|~$<>]|&(?=#?\w+;)|(?<=\]):")
_MARKUP_OR_ADDRESS = re.compile(rf"{_MARKUP.pattern}|:(?=//)|(?<=www)\.", re.IGNORECASE)
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "`": "&#96;", "!": "&#33;"}
_WEB_URL = re.compile(r"https?://[^\s/\\?#]", re.IGNORECASE | re.ASCII)
_NOT_IN_A_URL = re.compile(r"""[\s<>"`\\|]""")
_ENDS_A_DESTINATION = re.compile(r"[()]|&(?=#?\w+;)|!(?=\[)|(?<=\]):")


def without_controls(text: str) -> str:
    """Replace each control code, except tabs and line ends, by one character, so that offsets stay valid."""
    return _CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Return a title or a quote as a single line with no control code or override of the text's direction."""
    return without_controls(_DIRECTION_OVERRIDES.sub("", " ".join(text.split())))


def escape(found: re.Match[str]) -> str:
    """Escape the character that ends a match, unless a group matched: that marks what is to be left alone.

    Where there is an entity we use it, because a bare address can swallow a backslash.
    """
    character = found[0][-1]
    return found[0] if found.lastindex else _ENTITIES.get(character, "\\" + character)


def as_markdown_text(text: str) -> str:
    """Return one line of Markdown that shows `text` as it is. GFM links no web address in it."""
    return _MARKUP_OR_ADDRESS.sub(escape, one_line(text))


def is_web_url(url: str) -> bool:
    """Whether `url` may become a link."""
    return bool(_WEB_URL.match(url.strip()))


def text_link(text: str, url: str) -> str:
    """Link `text`, in which nothing is Markdown, to `url`; or leave it unlinked if that is not on the web."""
    return (
        markdown_link(_MARKUP.sub(escape, one_line(text)), url) if is_web_url(url) else as_markdown_text(text)
    )


def markdown_link(label: str, url: str) -> str:
    """Link `label`, which is Markdown already, to `url`; or leave it unlinked if that is not on the web."""
    if not is_web_url(url):
        return label
    destination = _NOT_IN_A_URL.sub(lambda found: quote(found[0]), without_controls(url.strip()))
    return f"[{label}]({_ENDS_A_DESTINATION.sub(escape, destination)})"
