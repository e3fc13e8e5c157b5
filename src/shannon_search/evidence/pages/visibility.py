"""Which elements of a page count as its text: those that are shown or can be opened, and not struck out."""

import re
from collections.abc import Mapping
from html import unescape
from typing import Literal

Part = Literal["plain", "struck", "hidden", "panel", "control"]
"""A panel is an element that a visitor can open, and a control is what opens one."""

# An attribute by which a control names its panels. Links and Bootstrap put "#" before the id.
_PANEL_IDS = re.compile(
    r"""\s(?:aria-controls|popovertarget|commandfor|(?:href|data-(?:bs-)?target)(?==["']?\#))
    =(?:"([^"<>]*)"|'([^'<>]*)'|([^\s"'<>]+))""",
    re.IGNORECASE | re.VERBOSE,
)
_STREAMED_ID = re.compile(r"S:[0-9a-f]+")
"""React sends the late parts of a page hidden under such ids, and a script shows them at once."""
_HIDING_STYLE = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.IGNORECASE)
_STRIKING_STYLE = re.compile(r"(?<![\w-])text-decoration(?:-line)?\s*:[^;:]*line-through", re.IGNORECASE)


class Visibility:
    """Classifies a page's elements by their own markup. Call `start` and `end` for each, in page order."""

    def __init__(self, html: str, *, show_hidden: bool = False) -> None:
        # A control may come after its panel, so the ids are collected first.
        named = (unescape(found[found.lastindex or 0]) for found in _PANEL_IDS.finditer(html))
        self._panel_ids = {name.removeprefix("#") for names in named for name in names.split()}
        self._panel_ids.discard("")  # from `href="#"`, which names nothing
        self._show_hidden = show_hidden
        self._opens_next: list[bool] = []
        """For each open element, whether it is a control. The element after one is its panel or wraps it."""
        self._follows_control = False

    def start(self, tag: str, attributes: Mapping[str, str]) -> Part:
        """Classify an element as it starts."""
        follows_control, self._follows_control = self._follows_control, False
        self._opens_next.append(any(name == "aria-expanded" or name.endswith("click") for name in attributes))
        if tag in ("del", "s", "strike"):
            return "struck"
        if tag in ("html", "body"):  # these are only ever hidden while the page loads
            return "plain"
        if not attributes and tag not in ("details", "summary"):
            return "plain"
        style, role, name = (attributes.get(key, "") for key in ("style", "role", "id"))
        if _STRIKING_STYLE.search(style) or "line-through" in attributes.get("class", "").split():
            return "struck"
        is_dialog = tag == "dialog" or role in ("dialog", "alertdialog")
        if not is_dialog and (
            follows_control
            or name in self._panel_ids
            or role == "tabpanel"
            or attributes.get("hidden", "").lower() == "until-found"
            or _STREAMED_ID.fullmatch(name)
        ):
            return "panel"
        if "hidden" in attributes or attributes.get("aria-hidden") == "true" or _HIDING_STYLE.search(style):
            return "plain" if self._show_hidden else "hidden"
        if tag == "summary" or "aria-expanded" in attributes or "aria-controls" in attributes:
            return "control"
        return "panel" if tag == "details" else "plain"

    def end(self) -> None:
        """Note that the innermost element has ended."""
        if self._opens_next and self._opens_next.pop():
            self._follows_control = True
