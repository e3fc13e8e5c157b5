import pytest
from fastapi import FastAPI
from fastapi.responses import HTMLResponse
from playwright.sync_api import expect

from shannon_search import Answer, FieldCitation
from shannon_search.evidence import PageReader, Verifier
from tests.browser import chromium, open_page, serve
from tests.core.render.renderers import Page, cmark_gfm, markdown_it

URL = "https://a.example/page"


def quoted(quote, url=URL):
    answer = Answer.from_text("It is so [1].", [{"url": url, "key": "a"}])
    citation = answer.citations[0].model_copy(update={"verdict": "supported", "quote": quote})
    return answer.model_copy(update={"citations": [citation]})


@pytest.mark.parametrize(
    ("url", "quote", "added"),
    [
        (URL, " Bees\xa0 dance. ", "#:~:text=Bees%20dance."),
        (URL, "1,013 m-long & 5%#", "#:~:text=1%2C013%20m%2Dlong%20%26%205%25%23"),
        (URL, "é\ud83d", "#:~:text=%C3%A9%EF%BF%BD"),
        (URL, "| Opened | 1966 |", "#:~:text=Opened,-1966&text=Opened-,1966"),
        (f"{URL}?file=a.pdf#part", "Bees", ":~:text=Bees"),
        (URL, None, ""),
        (URL, " |---| ", ""),
        (URL, "a" * 5000, ""),
        (f"{URL}.PDF?download=1#page=3", "Bees", ""),
        ("", "Bees", ""),
        ("file:///handbook.html", "Bees", ""),
    ],
)
def test_the_address_of_a_quote(url, quote, added):
    field = FieldCitation(field="a", number=1, url=url, title="", claim="", quote=quote)
    assert quoted(quote, url).citations[0].quote_url == field.quote_url == url + added


def test_an_earlier_text_fragment_is_replaced():
    assert quoted("Bees", f"{URL}#part:~:text=Wasps").citations[0].quote_url == f"{URL}#part:~:text=Bees"


def test_a_long_quote_gives_a_short_address_that_is_not_stored():
    answer = quoted("Bees dance. " * 1000)
    assert len(answer.citations[0].quote_url) < 250
    assert "quote_url" not in answer.model_dump_json()


def test_the_views_link_a_quote_if_it_is_on_the_web():
    quote = "Bees (*Apis*) dance <b>a lot</b> & sing\nat www.b.example [1]"
    answer = quoted(quote)
    markdown = [answer.to_markdown()]
    for html in answer.to_html(), *markdown_it(markdown)[0], *cmark_gfm(markdown)[0]:
        assert Page(html).links[-1] == (quote.replace("\n", " "), answer.citations[0].quote_url)
    assert Page(quoted(quote, "javascript:alert(1)").to_html()).links == []


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


LONG = "The keepers of the valley, " + "who came from far and near, " * 12 + "built the hall in 1883."
CHINESE = "四月二十五日大桥是一座悬索桥，" + "它连接里斯本和南岸的阿尔马达，" * 14 + "于一九六六年八月通车。"
PASSAGES = {
    "signs": ("<p>The well-known span of Smith &amp; Sons measures 1,013 m (50%).</p>", None),
    "white space": ("<p>The   bridge\n  opened <b>in</b>&nbsp;<a href=/>August</a>\t1966.</p>", None),
    "superscript": ("<p>The old park covers 25 km<sup>2</sup> of the hills.</p>", None),
    "long": (f"<p>{LONG}</p>", None),
    "long, without spaces": (f"<p>{CHINESE}</p>", CHINESE),
    "blocks": (
        "<h2>Opened</h2><p>It was in 1966.<br>Trains came later.</p>",
        "Opened\nIt was in 1966.\nTrains came later.",
    ),
    "list": ("<ul><li>Opened</li><li>Painted red</li></ul>", "- Opened\n- Painted red"),
    "table": ("<table><tr><th>Opened</th><td>1966</td></tr></table>", "| Opened | 1966 |"),
    "left-out caption": (
        "<p>The bridge was painted in a bright orange.</p><figure>A photo</figure><p>It is old.</p>",
        "The bridge was painted in a bright orange.\nIt is old.",
    ),
}


@pytest.mark.browser
@pytest.mark.parametrize("name", PASSAGES)
def test_a_click_on_a_quote_scrolls_to_it(browser, name):
    passage, quote = PASSAGES[name]
    filler = '<p style="height: 2000px">Opened by a king in 1966, the museum shows much else.</p>'
    article = f'<article id="top">{filler}<div id="passage">{passage}</div>{filler}</article>'
    app = FastAPI()
    app.get("/source")(lambda: HTMLResponse(f"<!doctype html>{article}"))
    app.get("/")(lambda: HTMLResponse(answer.to_html()))
    with serve(app) as site:
        url = f"{site}source#top"
        answer = quoted(quote, url)
        if quote is None:  # a real verdict's quote, from the page as we read it
            claim = " ".join(Page(passage).text.split()).removesuffix(".")
            answer = Verifier(reader=PageReader(allow_private=True)).verify(
                Answer.from_text(f"{claim} [1].", answer.sources)
            )
        with open_page(browser, site) as page:
            page.locator("blockquote a").click()
            expect(page.locator("#passage")).to_be_in_viewport()
