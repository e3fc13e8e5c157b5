import json
import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tests.replies import DATA, SOURCES, annotation

# Another parser than ours, set to let everything through, stands for a chat interface.
TRUSTING = MarkdownIt("commonmark").enable(["table", "strikethrough"])
READERS = TRUSTING, MarkdownIt("commonmark")
for reader in READERS:
    reader.validateLink = lambda url: True


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.links, self.text, self._in_link = set(), set(), [], "", False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attrs)
        if tag == "a":
            self._in_link = True
            self.links.append(("", dict(attrs).get("href")))

    def handle_endtag(self, tag):
        self._in_link &= tag != "a"

    def handle_data(self, data):
        self.text += data
        if self._in_link:
            self.links[-1] = (self.links[-1][0] + data, self.links[-1][1])


def pages(answer):
    return Page(answer.to_html()), Page(TRUSTING.render(answer.to_markdown()))


def test_markers_become_links_and_sources_are_listed(cite):
    assert cite("Old [1]. Red [1, 3, 7]. New [8]. So `a[2]`.").to_markdown() == (
        "Old [[1]](https://site.example/1). "
        "Red [[1]](https://site.example/1)[[3]](https://site.example/3)[7]. "
        "New [8]. So `a[2]`.\n\n**Sources**\n\n"
        "- [1] [Page 1](https://site.example/1)\n"
        "- [2] [Page 2](https://site.example/2)\n"
        "- [3] [Page 3](https://site.example/3)"
    )


@pytest.mark.parametrize(
    "text",
    [
        "Wow![1]",
        "A path\\\\[1]",
        "[1]: so it says",
        "Open [ bracket [1]",
        "Stray ` tick [1]",
        "| a |\n|---|\n| b [1] |",
        "# Title [1]",
        "<div>\nOld [1]\n</div>",
        "Old [1].\n\n[1]: https://other.example",
        "Old [1].\n\n```python\ncut off",
    ],
)
def test_the_link_survives_what_stands_around_the_marker(cite, text):
    url = "https://site.example/a_(b)?c=1&copy;=2"
    for page in pages(cite(text, sources=[{"url": url, "title": "Title"}])):
        assert page.links == [("[1]", url), ("Title", url)]


def test_markers_of_unknown_form_are_linked_and_lose_no_text(cite):
    answer = cite(
        "Old †. This whole sentence is the annotated span.", [annotation(1, 4, 5), annotation(2, 7, 49)]
    )
    for page in pages(answer):
        assert page.links[:2] == [("†", SOURCES[0]["url"]), ("[2]", SOURCES[1]["url"])]
        assert answer.text in page.text


def test_the_answers_own_markdown_is_kept(cite):
    text = "**Bold** [a `b`](https://x.example) [c][r] <https://z.example>\n\n```\n<b>[1]\n```\n\n[r]: https://y.example"
    for page in pages(cite(text)):
        assert page.tags >= {"strong", "code", "pre"}
        assert [url for _, url in page.links[:3]] == [f"https://{host}.example" for host in "xyz"]
        assert "<b>[1]" in page.text


def test_html_stays_visible_as_text_and_an_image_becomes_a_link(cite):
    for page in pages(
        cite("<script>alert(1)</script> ![cat](https://x.example/c.png) [go](javascript:alert(1))")
    ):
        assert "<script>alert(1)</script> cat [go](javascript:alert(1))" in page.text
        assert page.links[0] == ("cat", "https://x.example/c.png")


def test_an_answer_without_sources_says_so_and_one_without_search_does_not(cite):
    answer = cite("Made up [1].", sources=())
    for page in pages(answer):
        assert "written without search results" in page.text
        assert page.links == []
    assert answer.model_copy(update={"search_status": "off"}).to_markdown() == "Made up [1]."


def test_an_answer_shows_itself_in_jupyter(cite):
    from IPython.core.formatters import DisplayFormatter

    answer = cite("Old [1].")
    shown, _ = DisplayFormatter().format(answer)
    assert (shown["text/html"], shown["text/markdown"]) == (answer.to_html(), answer.to_markdown())
    assert '<p dir="auto">' in shown["text/html"]


def test_verdicts_and_quotes_show_as_text(cite):
    answer = cite("Old [1]. Red [2].")
    checks = [
        {"verdict": "supported", "quote": "<b>old</b>\n\n[x](https://x.example)"},
        {"verdict": "not_found"},
    ]
    checked = [
        citation.model_copy(update=check) for citation, check in zip(answer.citations, checks, strict=True)
    ]
    for page in pages(answer.model_copy(update={"citations": checked})):
        assert "[1] supported: Old." in page.text
        assert "“<b>old</b> [x](https://x.example)”" in page.text
        assert "[2] not found on the page: Red." in page.text


NASTY = [
    "[",
    "]",
    "(",
    ")",
    "!",
    "\\",
    "`",
    "```",
    "<",
    ">",
    "\n",
    "\n\n",
    "\r",
    "    ",
    " ",
    "*",
    "&",
    '"',
    ":",
    "- ",
]
NASTY += [
    "[1]",
    "[7]",
    "a",
    "é",
    "<script>",
    "<img src=x onerror=y>",
    "javascript:x",
    "https://x.example",
    "&#106;",
    "\x1b[2J",
]
NASTY += [
    "![a](https://x.example)",
    "[a](data:x)",
    "](",
    "[a]: javascript:x",
    "[a]",
    "<mailto:a@x.example>",
    "<!--",
    "\x9b",
]
nasty = st.lists(st.sampled_from(NASTY), max_size=14).map("".join)
HARMLESS = {
    "div",
    "p",
    "a",
    "ul",
    "ol",
    "li",
    "em",
    "strong",
    "code",
    "pre",
    "blockquote",
    "hr",
    "br",
    "h1",
    "h2",
}


@settings(max_examples=600)
@given(nasty, nasty, nasty.filter(bool))
def test_nothing_from_the_web_becomes_active(cite, text, title, url):
    answer = cite(text, sources=[{"title": title, "url": url}])
    for page in pages(answer):
        assert page.tags <= HARMLESS
        assert page.attributes <= {"href", "rel", "dir", "class", "start"}
        assert all(re.match("https?://", href) for _, href in page.links if href)
    assert not re.search("[\x1b\x9b]", answer.to_markdown() + answer.to_html())


@settings(max_examples=300)
@given(nasty.filter(lambda title: title.strip() and not re.search("[\x1b\x9b]", title)), nasty)
def test_a_title_or_url_cannot_break_out_of_its_link(cite, title, path):
    for page in pages(cite("Old [1].", sources=[{"title": title, "url": f"https://site.example/{path}"}])):
        assert [label for label, _ in page.links] == ["[1]", " ".join(title.split())]
        assert all(href.startswith("https://site.example/") for _, href in page.links)


def test_absurd_nesting_is_shown_as_text(cite):
    html = cite("- " * 30_000 + "Deep [1]").to_html()
    assert "Deep [1]" in html
    assert html.count("<ul") == 1


CASES = json.loads((DATA / "render-cases.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_reported_faults_of_other_products(written, case):
    answer = written(case["text"])
    for html in answer.to_html("none"), *(reader.render(answer.to_markdown("none")) for reader in READERS):
        assert all(each in html for each in case["html_has"])
        assert not any(each in html for each in case["html_lacks"])
