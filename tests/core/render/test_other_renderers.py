import re
from random import Random

import pytest

from shannon_search import Answer
from tests.core.render.hostile import hostile_answer
from tests.core.render.renderers import Page, cmark_gfm, markdown_it, micromark

HARMLESS_TAGS = {
    "p",
    "a",
    "em",
    "strong",
    "del",
    "s",
    "code",
    "pre",
    "br",
    "hr",
    "blockquote",
    "ul",
    "ol",
    "li",
}
HARMLESS_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "table", "thead", "tbody", "tr", "th", "td"}
HARMLESS_TAGS |= {"input"}  # a task list's box
IMAGE = "![i](http://e.example/p.png)"


@pytest.fixture(params=[cmark_gfm, markdown_it, pytest.param(micromark, marks=pytest.mark.micromark)])
def render(request):
    return request.param


def live_parts(html):
    """Return the tags and addresses that must not be there. GFM itself links a bare e-mail address."""
    page = Page(html)
    addresses = {url for _, url in page.links if not re.match("(?i)https?://|mailto:", url)}
    return page.tags - HARMLESS_TAGS | addresses


def test_nothing_in_a_hostile_answer_becomes_live(render):
    random = Random(0)
    answers = [hostile_answer(random) for _ in range(1000)]
    texts = [answer.to_markdown() for answer in answers]
    for answer, markdown, renderings in zip(answers, texts, render(texts), strict=True):
        for html in renderings:
            assert not live_parts(html), f"{answer.text!r} was written as {markdown!r}"


DISPUTED_CODE = {
    "after a bare address": f"WWW.a.example/` {IMAGE}`",
    "span with 80 backticks": f"`a {'`' * 80} {IMAGE}`",
    "block with 255 backticks": f"~~~\n{'`' * 255}\n{IMAGE}\n~~~",
    "backslashes and a pipe in a cell": f"| a | b |\n|-|-|\n| `x\\\\| {IMAGE}` | c |",
    "after a byte order mark": f"\ufeff~~~\n\n```\n~~~\n{IMAGE}\n```",
    "in a footnote": f"[^`a]: {IMAGE} b`\n\n[^`a]`",
    "in a definition that spans blocks": (
        f"- [a\n  ~~~\n  {'`' * 32}\n  ~~~\n  `]: javascript:x`\n\n[b][a {'&#96;' * 32} `] {IMAGE}`"
    ),
    "in a list that interrupts a paragraph": f"a\n- 2. ```\n     {IMAGE}\n     ```",
    "in a list 110 deep": f"```\n``` [1]\n\n{'- ' * 110}```\n{'  ' * 110}{IMAGE}",
    "after a dollar in a link": f"[$a](http://a.example) `$ {IMAGE}`",
}


@pytest.mark.parametrize("text", DISPUTED_CODE.values(), ids=DISPUTED_CODE)
def test_code_that_renderers_would_read_differently_is_harmless_and_still_shown(render, text):
    for html in render([Answer(text=text).to_markdown()])[0]:
        assert not live_parts(html)
        assert IMAGE in Page(html).text


@pytest.mark.parametrize(
    "code", ["<div>", "a[1](x)", IMAGE, "f() -> list[int]:", "echo `date` $HOME\\", "a  &lt; *b*"]
)
def test_ordinary_code_stays_code_with_its_exact_content(render, written, code):
    spans = [
        "Use {} [1].",
        "{}",
        "# {}",
        "- (**{}**)",
        "用{}标签",
        "[{}](https://a.example)",
        "| a |\n|-|\n| {} |",
    ]
    blocks = [
        "```html\n{}\n```",
        "~~~\n{}\n~~~",
        "    {}",
        "1. a\n   - b\n     ```\n     {}\n     ```",
        "> ```\n> {}",
    ]
    texts = [frame.format(f"`` {code} ``") for frame in spans] + [frame.format(code) for frame in blocks]
    expected = [code] * len(spans) + [f"{code}\n"] * len(blocks)
    markdown = [written(text).to_markdown() for text in texts]
    for text, content, renderings in zip(texts, expected, render(markdown), strict=True):
        for html in renderings:
            assert Page(html).code == [content], text
