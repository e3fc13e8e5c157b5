"""Making text from the web harmless in a terminal, in Markdown and as a link."""

import re
from urllib.parse import quote

_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff]")
_DIRECTION_OVERRIDES = re.compile("[\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_\[\]()!|~$]|&(?=#?\w+;)|[<>]")
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_WEB_URL = re.compile(r"https?://[^\s/\\?#]", re.IGNORECASE | re.ASCII)
_NOT_IN_A_URL = re.compile(r"""[\s<>"`\\|]""")
_ENDS_A_DESTINATION = re.compile(r"[()]|&(?=#?\w+;)")


def without_controls(text: str) -> str:
    """Replace each character that a terminal would obey, except tabs and line ends. Offsets stay."""
    return _CONTROLS.sub("\ufffd", text)


def one_line(text: str) -> str:
    """Return a title or a quote as a single line that cannot turn the text after it around."""
    return without_controls(_DIRECTION_OVERRIDES.sub("", " ".join(text.split())))


def _escape(found: re.Match[str]) -> str:
    return _ENTITIES.get(found[0]) or "\\" + found[0]


def as_markdown_text(text: str) -> str:
    """Return one line of Markdown that shows `text` as it is."""
    return _MARKUP.sub(_escape, one_line(text))


def is_web_url(url: str) -> bool:
    """Whether `url` may become a link."""
    return bool(_WEB_URL.match(url.strip()))


def markdown_link(label: str, url: str) -> str:
    """Link `label`, which is Markdown already, to `url`; or leave it unlinked if that is not on the web."""
    if not is_web_url(url):
        return label
    destination = _NOT_IN_A_URL.sub(lambda found: quote(found[0]), without_controls(url.strip()))
    return f"[{label}]({_ENDS_A_DESTINATION.sub(_escape, destination)})"
