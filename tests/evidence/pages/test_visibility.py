import pytest

from shannon_search import Answer, Source
from shannon_search.evidence import Verifier

STORY = "".join(
    f"<p>Ferry {number} leaves the old port at dawn, and comes back to the harbour at dusk with its cars.</p>"
    for number in range(8)
)
LAYOUTS = {
    "short": "<p>Ferry 7 leaves at dawn.</p>{}",
    "article": f"<article>{STORY}{{}}</article>",
    "no article": f"<div>{STORY}{{}}{STORY}</div>",
    "no article, at the end": f"<div>{STORY}{{}}</div>",
    "too large for a tree": f"{STORY}{{}}{'<i></i>' * 2001}",
}
QUESTION, REFUND = "Can I return a ticket?", "Refunds take 14 days."


@pytest.fixture(params=LAYOUTS.values(), ids=LAYOUTS)
def text_with(request, site, reader):
    def read(html):
        url = site.page("/", request.param.format(html), "text/html")
        text = reader.read([url])[url]
        assert "Ferry 7" in text
        return " ".join(text.split())

    return read


@pytest.mark.parametrize(
    "old_price",
    [
        "<del>$48</del>",
        "<S>$48</S>",
        "<strike><b>$48</b><sup>99</sup></strike>",
        '<span style="color: red; TEXT-DECORATION: underline line-through">$48</span>',
        '<a href="/" style="text-decoration-line:line-through">$48</a>',
        '<span class="small line-through">$48</span>',
    ],
)
def test_struck_out_text_is_left_out(text_with, old_price):
    assert "A ticket costs $36 today." in text_with(
        f"<p>A ticket costs {old_price} <ins>$36</ins> today.</p>"
    )


def test_a_struck_out_cell_keeps_its_column(text_with):
    text = text_with(
        "<table><tr><td>Fare</td><td>Was</td><td>Is</td></tr>"
        '<tr><td>Adult</td><td style="text-decoration: line-through">$48</td><td>$36</td></tr></table>'
    )
    assert "$36" in text
    assert "$48" not in text
    assert "|" not in text or "Adult | | $36" in text


def test_a_struck_out_price_backs_nothing(site, reader):
    url = site.page("/", "<p>The ticket costs <del>$48</del> $36.</p>", "text/html")
    answer = Answer.from_text(
        "The ticket costs $48 [1]. The ticket costs $36 [1].", [Source(number=1, url=url)]
    )
    old, new = Verifier(reader=reader).verify(answer).citations
    assert (old.verdict, old.reason) == ("not_found", "the page says 36")
    assert (new.verdict, new.quote) == ("supported", "The ticket costs $36.")


HIDING = ["hidden", 'style="DISPLAY : none"', 'style="visibility:hidden"', 'aria-hidden="true"']


@pytest.mark.parametrize("hiding", [*HIDING, 'class="answer hidden"', 'class="expandable"'])
@pytest.mark.parametrize("content", [REFUND, f"<p>{REFUND}</p>", f"<div>{REFUND}</div>"])
def test_a_collapsed_panel_is_read_with_its_question(text_with, hiding, content):
    control = f'<h3><button class="accordion-button" aria-controls="other a1">{QUESTION}</button></h3>'
    assert f"{QUESTION} {REFUND}" in text_with(f'{control}<div id="a1" {hiding}>{content}</div>')


@pytest.mark.parametrize(
    "html",
    [
        "<details><summary>Returns</summary><p>{}</p></details>",
        "<details><summary>Returns</summary>{}</details>",
        '<div hidden="until-found">{}</div>',
        '<div role="tabpanel" style="display:none">{}</div>',
        "<div id=a hidden>{}</div><button ARIA-CONTROLS=a>More</button>",
        "<a href='#a'>Returns</a><div id=a hidden>{}</div>",
        '<button data-bs-target="#a">Returns</button><div id=a style="display:none">{}</div>',
        '<h3><button aria-expanded="false"><b>Returns</b></button></h3> <div hidden>{}</div>',
        '<button onclick="toggle(this)">Returns</button><div style="display:none">{}</div>',
        "<button aria-controls=a aria-expanded=false>Returns</button><div hidden><div id=a>{}</div></div>",
        '<div hidden id="S:1"><p>{}</p></div>',
    ],
)
def test_any_kind_of_panel_is_read(text_with, html):
    assert REFUND in text_with(html.format(REFUND))


@pytest.mark.parametrize(
    "html",
    [
        *(f"<div id=a {hiding}><p>{{}}</p></div>" for hiding in HIDING),
        '<p>Tickets <span hidden>{}</span> are sold on board.</p><a href="a">A</a>',
        "<button aria-controls=ab>More</button><div id=a hidden>{}</div>",
        '<a href="#">Top</a><p>Ask us.</p><div hidden>{}</div>',
        "<button>Send</button><div hidden>{}</div>",
        "<button aria-controls=a>More</button><div id=a hidden><p>Ask us.</p><p hidden>{}</p></div>",
        "<button aria-controls=a>More</button><div hidden><div id=a>{}</div></div>",
        "<button aria-controls=a>Sign up</button><div id=a role=dialog hidden>{}</div>",
        "<button aria-expanded=false>More</button><p>Ask us.</p><div hidden>{}</div>",
    ],
)
def test_other_hidden_text_stays_out(text_with, html):
    assert "Refunds" not in text_with(html.format(REFUND))


@pytest.mark.parametrize(
    "html",
    [
        f"<body hidden><p>{REFUND}</p>",
        f'<p>Loading</p><div style="display:none">{STORY * 2}<p>{REFUND}</p></div>',
    ],
    ids=["body", "wrapper"],
)
def test_a_page_that_is_hidden_until_it_has_loaded_is_read(site, reader, html):
    url = site.page("/", html, "text/html")
    assert REFUND in reader.read([url])[url]
