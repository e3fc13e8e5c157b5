"""Sources that are not on the web."""

import pytest

from shannon_search import Answer, Source
from shannon_search.render.terminal import lines_after_text
from tests.core.render.renderers import Page, cmark_gfm, markdown_it

HANDBOOK = Source(number=1, title="Handbook", key="handbook.pdf:3", text="The secret is 75 °C.", page="3")
WEB = Source(number=2, title="Report", url="https://site.example/r.pdf", page="iv")


def pages(answer, sources="all"):
    markdown = [answer.to_markdown(sources)]
    return map(Page, [answer.to_html(sources), *cmark_gfm(markdown)[0], *markdown_it(markdown)[0]])


def terminal(answer):
    return "\n".join(lines_after_text(answer, bold=False))


def test_a_document_shows_its_title_and_page_and_has_no_link():
    answer = Answer.from_text("Brew it warm [1]. Or cold [1, 2].", [HANDBOOK, WEB])
    assert answer.to_markdown() == (
        "Brew it warm [1]. Or cold [1][[2]](https://site.example/r.pdf).\n\n**Sources**\n\n"
        "- [1] Handbook, p. 3\n"
        "- [2] [Report, p. iv](https://site.example/r.pdf)"
    )
    assert (
        terminal(answer) == "\nSources\n[1] Handbook, p. 3\n[2] Report, p. iv\n    https://site.example/r.pdf"
    )
    for page in pages(answer):
        assert page.links == [("[2]", WEB.url), ("Report, p. iv", WEB.url)]
        assert "[1] Handbook, p. 3" in page.text
        assert "secret" not in page.text


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"key": "handbook.pdf:3", "text": "Secret."}, "handbook.pdf:3"),
        ({"text": "Secret."}, "Untitled source"),
        ({"text": "Secret.", "title": " ", "page": 3}, "Untitled source, p. 3"),
        ({"key": "0b5f3c1e-8a52-4d0e-9c53-7d1f6a2b9e44"}, "Untitled source"),
        ({"url": ""}, "Untitled source"),
        ({"key": "k", "title": "(https://a.example) www.a.example"}, "(https://a.example) www.a.example"),
        ({"key": "k", "title": "A", "page": "<b>\n[1](x)"}, "A, p. <b> [1](x)"),
    ],
)
def test_a_documents_name_is_readable_plain_text(fields, name):
    answer = Answer.from_text("Warm [1].", [Source(number=1, **fields)])
    assert terminal(answer) == f"\nSources\n[1] {name}"
    for page in pages(answer):
        assert page.text.strip().endswith(f"[1] {name}")
        assert not page.links


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Warm [1](Reuters).", "Warm [1](Reuters)."),
        ("Warm 【1】(/path).", "Warm [1](/path)."),
        ("Warm!【1】(/p.png)", "Warm![1](/p.png)"),
        ("【1】: /path", "[1]: /path"),
        ("Warm [1][1].\n\n[1]: /path", "Warm [1][1]."),
        ("Warm [1].\n\n[1]: https://other.example", "Warm [1]."),
        ("Warm [^1].\n\n[^1]: A note", "Warm [1]."),
        ("Warm [1][a].\n\n[a]: /path", "Warm [1][a]."),
    ],
)
def test_a_documents_marker_cannot_become_a_link(text, shown):
    answer = Answer.from_text(text, [HANDBOOK])
    for page in pages(answer, "none"):
        assert shown in page.text
        assert all(label == url for label, url in page.links)  # GFM links a bare address


def test_verdicts_call_a_document_no_page():
    answer = Answer.from_text("Warm [1]. Cold [2].", [HANDBOOK, WEB])
    failed = [citation.model_copy(update={"verdict": "not_found"}) for citation in answer.citations]
    answer = answer.model_copy(update={"citations": failed})
    for shown in terminal(answer), *(page.text for page in pages(answer)):
        assert "Claims checked against their sources" in shown
        assert "[1] not found in the document: Warm." in shown
        assert "[2] not found on the page: Cold." in shown
        assert "secret" not in shown
