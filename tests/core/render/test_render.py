import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shannon_search import Answer
from tests.core.render.renderers import MARKDOWN_IT, WITH_TABLES, Page
from tests.replies import DATA, SOURCES, annotation


def pages(answer):
    return Page(answer.to_html()), *(Page(reader.render(answer.to_markdown())) for reader in MARKDOWN_IT)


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
        {"verdict": "not_found", "reason": "The page says <i>blue</i>"},
    ]
    checked = [
        citation.model_copy(update=check) for citation, check in zip(answer.citations, checks, strict=True)
    ]
    for page in pages(answer.model_copy(update={"citations": checked})):
        assert "[1] supported: Old." in page.text
        assert "“<b>old</b> [x](https://x.example)”" in page.text
        assert "[2] not found on the page (The page says <i>blue</i>): Red." in page.text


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
NASTY += [
    "~~~",
    "\r\n",
    "\t",
    "> ",
    "1. ",
    "|",
    "\n-|-\n",
    "\n|-|\n",
    "<br>",
    "`<img src=x>`",
    "$",
    "**",
    "“",
]
NASTY += [
    "\n```\n<img src=x>\n```\n",
    '{"a": "',
    '"}',
    "[1]: ",
    "Sources:\n",
    "\\(",
    "\\)",
    "$$",
    "```json\n",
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
HARMLESS |= {"table", "thead", "tbody", "tr", "th", "td", "del", "s"}


@settings(max_examples=1000)
@given(st.lists(nasty, max_size=3).map("".join), nasty, nasty.filter(bool))
def test_nothing_from_the_web_becomes_active(text, title, url):
    answer = Answer.from_text(text, [{"title": title, "url": url}])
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


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\n> "])
@pytest.mark.parametrize(("row", "is_table"), [("|b", False), ("|b" * 200, True)], ids=["short", "full"])
def test_a_wide_table_is_shown_as_text_only_if_most_of_its_cells_are_missing(cite, line_end, row, is_table):
    html = cite(line_end.join(["Wide [1]", "", "|a" * 200, "|-" * 200, *[row] * 50])).to_html("none")
    assert ("<table" in html) == is_table
    assert html.count("b</td>" if is_table else "|b") == 50 * row.count("b")


def test_absurdly_nested_emphasis_loses_no_text(written):
    assert "Deep" in written("**" * 30_000 + "Deep" + "**" * 30_000).to_html()


CASES = json.loads((DATA / "render-cases.json").read_bytes())


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_reported_faults_of_other_products(written, case):
    answer = written(case["text"])
    for html in (
        answer.to_html("none"),
        *(reader.render(answer.to_markdown("none")) for reader in MARKDOWN_IT),
    ):
        assert all(each in html for each in case["html_has"])
        assert not any(each in html for each in case["html_lacks"])


@pytest.mark.parametrize(
    "text",
    [
        "## Title\n\nOne *two*  \nthree `a<b>` ~~four~~ &amp; \\*five\\*\nsix\n\n___\n\n> Quote\n>\n> - item",
        "* a\n    * b\n    * c\n* d\n\nText\n\n3. e\n\n   ```py\n   if a<b:\n\n       ```\n   ```\n4. f",
        "Title\n=====\n\n    indented <b>\n\n- a\n  ~~~\n  ``` <i>\n  ~~~\n- b\n\n1\\. no list\n\\# no title",
        "a | b\n:- | -:\n`x\\|y` | **z**\n| | w |",
        "[日本](https://a.example/日本?q=é) and `a\nb`",
    ],
)
def test_the_text_means_the_same_after_it_is_written_anew(text):
    assert WITH_TABLES.render(Answer(text=text).to_markdown()) == WITH_TABLES.render(text)


@pytest.mark.parametrize(
    "text",
    ["**注意：**这是", "**注意：**1966年", '这是**"重点"**内容', "是**重点[1]**内", "是***（重）***内"],
)
def test_bold_works_beside_chinese_punctuation(written, text):
    for page in pages(written(text)):
        assert "strong" in page.tags
        assert text.replace("*", "") in page.text


def test_only_a_bare_br_in_a_cell_is_a_tag(written):
    markdown = written("a<br>b\n\n| c<BR/>d <br onclick=e> |\n|-|").to_markdown("none")
    assert markdown == "a&lt;br>b\n\n| c<br>d &lt;br onclick=e> |\n|---|"


@pytest.mark.parametrize(
    "code", ["```sh\nls\n``` [1]", "```\nls\n```[1]", "~~~\r\nls\r\n~~~ [1].", "- a\n  ```\n  ls\n  ```【1】"]
)
def test_a_marker_after_a_closing_fence_is_linked_and_closes_the_code(written, code):
    html = written(f"{code}\n\nIt **lists** [2].").to_html("none")
    assert "<code>ls\n</code>" in html
    assert "<strong>lists</strong>" in html
    assert [label for label, _ in Page(html).links] == ["[1]", "[2]"]


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("https://a.example/x[1]", "https://a.example/x [[1]](https://site1.example/)"),
        ("www.a.example/`<img src=x>`", "www.a.example/ `<img src=x>`"),
        ("$a `$<img src=x>`", "\\$a `$<img src=x>`"),
        ("$a_1$ and `b < c`", "$a_1$ and `b < c`"),
    ],
)
def test_a_renderer_of_bare_addresses_or_formulas_cannot_swallow_links_or_code(written, text, markdown):
    assert written(text).to_markdown("none") == markdown


@pytest.mark.parametrize(("sources", "titles"), [("all", "123"), ("cited", "2"), ("none", "")])
def test_the_caller_chooses_which_sources_are_listed(written, sources, titles):
    answer = written("Old [2].")
    for shown in answer.to_markdown(sources=sources), answer.to_html(sources=sources):
        assert re.findall(r"Title (\d)", shown) == list(titles)
        assert ("Sources" in shown) == bool(titles)
        assert "https://site2.example/" in shown


def test_an_unknown_choice_of_sources_is_refused(written):
    with pytest.raises(ValueError, match="'all', 'cited' or 'none', not 'used'"):
        written("Old [2].").to_html(sources="used")


def test_a_refusal_is_not_blamed_on_the_allowance():
    shown = Answer(text="I cannot help.", search_status="no_sources", finish_reason="refusal").to_markdown()
    assert shown == "> **No sources: the model refused the request.**\n\nI cannot help."


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| x | y | [1]", "x | y {}"),
        ("| x | y |[1]", "x | y {}"),
        ("x | y | `<b>` | | a\\|b [1] |", "x | y `<b>` a\\|b {}"),
        ("| x | | [1] |", "x | {}"),
    ],
)
def test_what_follows_a_rows_last_column_stays_in_its_last_cell(written, row, cells):
    shown = written(f"| a | b |\n|--|--|\n{row}\n| z | w |").to_markdown("none").splitlines()
    assert shown[2:] == [f"| {cells.format('[[1]](https://site1.example/)')} |", "| z | w |"]


@pytest.mark.parametrize(
    "formula",
    [
        "$2*3*4$",
        "$ab*cd*ef$",
        r"\(x^*y^*\)",
        r"\[\{a\} \\ _b_ &lt; ~~c~~\]",
        r"$x_1 <img src=x> \%$",
        "$$\na^*\n=\nb^*\n- c\n$$",
        r"\begin{align}a^* \\ b^*\end{align}",
    ],
)
@pytest.mark.parametrize("frame", ["{}", "So **it** is {} here", "# {}\n"])
def test_html_shows_a_formula_as_it_was_written(written, frame, formula):
    page = Page(written(frame.format(formula) + " [1].").to_html("none"))
    assert formula.replace("\n", " ") in page.text
    assert not page.tags & {"em", "del", "img", "li"}
    assert len(page.links) == 1


def test_markdown_leaves_a_formula_to_the_renderer(written):
    assert written(r"$2*3*4$ and \(x^*y^*\)").to_markdown("none") == r"$2*3*4$ and \(x^*y^*\)"


@pytest.mark.parametrize("aside", ["(Reuters)", "(Reuters.com)", "(km/h)", "(p.4)", "(see above)"])
@pytest.mark.parametrize("marker", ["[2]", "[Source 2]"])
def test_an_aside_that_is_no_address_makes_no_link_of_a_marker(written, marker, aside):
    for page in pages(written(f"Old [1]{marker}{aside}.")):
        assert f"Old [1][2]{aside}." in page.text
        assert [label for label, _ in page.links[:2]] == ["[1]", "[2]"]
