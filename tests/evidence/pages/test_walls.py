import json

import pytest

from tests.replies import DATA

CASES = json.loads((DATA / "page-cases.json").read_text())
HOURS = "<p>The museum opens at nine and closes at five.</p>"


def html(title, body):
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_recorded_cases(site, reader, case):
    url = site.page("/", case["html"], "text/html")
    text = reader.read([url]).get(url)
    assert (text is not None) == case["readable"]
    if text:
        assert case["text_has"] in text
        assert case.get("text_lacks", "\0") not in text


@pytest.mark.parametrize(
    ("title", "body", "reason"),
    [
        ("Just a moment...", "<h1>shop.example</h1><p>This may take a few seconds.</p>", "a bot check"),
        ("Shop", "<p>Please verify that you're not a robot.</p>", "a bot check"),
        (
            "Access Denied",
            "<p>You don't have permission to access this.</p><p>Reference 18</p>",
            "a bot check",
        ),
        ("Daily", "<h1>Are you a robot?</h1><p>Tick the box below to carry on reading.</p>", "a bot check"),
        ("Log in | Daily", "<form>Email <input> Password <input type=password></form>", "a sign-in wall"),
        ("Ferry sinks", "<h1>Ferry sinks</h1><p>Subscribe now to read the full story.</p>", "a sign-in wall"),
        ("Forum", "<p>You must be logged in to view this thread.</p>", "a sign-in wall"),
        ("App", "<div id=app>Loading…</div><script src=app.js></script>", "JavaScript"),
        ("App", "<noscript>Bitte schalten Sie Skripte ein.</noscript><div id=app></div>", "JavaScript"),
        ("My shop", "<div id=app></div><script src=app.js></script>", "JavaScript"),
        ("App", "<p>Please enable JavaScript and refresh the page.</p>", "JavaScript"),
        ("404 - Daily", "<p>Try the search, or go back home.</p>", "a missing page"),
        ("Daily", "<h1>Oops!</h1><p>We couldn't find the page you were looking for.</p>", "a missing page"),
        ("Daily", "<p>Sorry, this article is no longer available.</p>", "a missing page"),
        ("Seite nicht gefunden", "<p>Zurück zur Startseite.</p>", "a missing page"),
    ],
)
def test_a_wall_is_unreadable_and_named(site, reader, caplog, title, body, reason):
    assert reader.read([site.page("/", html(title, body), "text/html")]) == {}
    assert reason in caplog.text


@pytest.mark.parametrize(
    ("title", "body"),
    [
        (
            "Hours",
            f"<noscript>This site works best with JavaScript, so please enable JavaScript.</noscript>{HOURS}",
        ),
        ("Hours", f"{HOURS}<p>Log in to see your tickets.</p>"),
        ("Hours", f"<header><form>Sign in <input type=password></form></header>{HOURS}"),
        ("Bus 404", f"<h1>Bus 404</h1>{HOURS}"),
        ("Missing painting not found", HOURS),
        ("How to sign in", f"<p>Visitors sign in at the desk.</p>{HOURS}"),
        (
            "404 Not Found - Glossary",
            f"<p>A server sends this status for an address that it lacks.</p>{HOURS * 5}",
        ),
    ],
)
def test_a_short_real_page_is_read_despite_a_walls_words(site, reader, title, body):
    url = site.page("/", html(title, body), "text/html")
    assert "opens at nine" in reader.read([url])[url]
