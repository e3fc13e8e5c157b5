"""An answer as HTML that is safe to put in a page."""

import nh3

from shannon_search.answer import Answer, ListedSources
from shannon_search.citations.read.markdown_layout import MARKDOWN
from shannon_search.render.markdown import to_markdown

_BLOCK_TAGS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "blockquote", "table"}
_SANITIZER = nh3.Cleaner(
    tags=_BLOCK_TAGS
    | {"a", "br", "code", "del", "em", "hr", "li", "pre", "strong", "tbody", "td", "th", "thead", "tr"},
    attributes={"a": {"href"}, "ol": {"start"}},
    url_schemes={"http", "https"},
    set_tag_attribute_values={tag: {"dir": "auto"} for tag in _BLOCK_TAGS | {"a"}},
)


def to_html(answer: Answer, sources: ListedSources = "all") -> str:
    """See `Answer.to_html`."""
    html = _SANITIZER.clean(MARKDOWN.html(to_markdown(answer, sources, escape_formulas=True)))
    # The two `_ignore` classes keep Jupyter from reading the text between two prices as a formula.
    return f'<div class="shannon-answer tex2jax_ignore mathjax_ignore">\n{html}</div>'
