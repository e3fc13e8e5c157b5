"""The web chat example, in a real browser and over HTTP."""

import json
import threading

import httpx
import pytest
from playwright.sync_api import expect

from examples.web_chat.app import create_app
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import RawReply, Reply
from tests.browser import PATIENCE, chromium, hold_back, open_page, script_search, serve

in_a_browser = pytest.mark.browser


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def site(client):
    with serve(create_app(client, Verifier(reader=PageReader(allow_private=True)))) as url:
        yield url


@pytest.fixture
def page(browser, site):
    with open_page(browser, site) as page:
        yield page


@pytest.fixture
def bridge(client):
    """A source whose page the emulator serves."""
    source = client.search("When did the Lisbon bridge open?").sources[0]
    return {"title": source.title, "url": source.url}


def send(page, question):
    page.get_by_label("Question").fill(question)
    page.get_by_role("button", name="Ask").click()
    return page.locator("article").last


def ask(page, question):
    reply = send(page, question)
    expect(page.get_by_role("button", name="Ask")).to_be_enabled()
    return reply


def markers(reply):
    links = reply.locator("a[data-verdict]")
    return dict(links.evaluate_all("links => links.map(a => [a.firstChild.data, a.href.split('#')[0]])"))


@in_a_browser
def test_a_link_works_while_the_text_arrives_and_a_page_keeps_its_number(emulator, page, bridge):
    other = {"title": "Other", "url": bridge["url"] + "?part=2"}
    tracked = {**bridge, "url": bridge["url"] + "?utm_source=chat"}
    script_search(emulator, [bridge], Reply("Old [1]."))
    assert markers(ask(page, "Age?")) == {"[1]": bridge["url"]}

    with hold_back("🌉 Red [2]. It is very ", "long [1, 2].") as slow:
        script_search(emulator, [other, tracked], slow)
        reply = send(page, "Looks?")
        first = reply.get_by_role("link", name="[2]").first
        expect(first).to_have_attribute("href", other["url"])
        expect(reply).not_to_contain_text("long")
        first.focus()
    expect(page.get_by_role("button", name="Ask")).to_be_enabled()
    expect(first).to_be_focused()
    first.blur()
    assert reply.locator(".text").inner_text() == "🌉 Red [2]. It is very long [1][2]."
    assert markers(reply) == {"[2]": other["url"], "[1]": bridge["url"]}
    sent = emulator.requests[-1].body["messages"]
    assert [each["content"] for each in sent if each["role"] == "user"] == ["Age?", "Looks?"]


@in_a_browser
def test_a_link_shows_its_source_and_the_quote_for_its_own_claim(emulator, page, bridge):
    text = "The 25 de Abril Bridge opened in 1966 [1]. Penguins repaint it every Tuesday [1]."
    script_search(emulator, [bridge], Reply(text))
    backed, unbacked = ask(page, "The bridge?").get_by_role("link", name="[1]").all()
    card = page.get_by_role("tooltip")
    expect(card).to_have_count(0)

    unbacked.hover()
    expect(card).to_contain_text("Not found on the page")
    expect(card.locator("q")).to_have_count(0)

    page.mouse.move(0, 0)
    unbacked.focus()
    page.keyboard.press("Shift+Tab")
    expect(backed).to_be_focused()
    expect(card).to_contain_text(bridge["title"])
    expect(card.locator("q")).to_contain_text("6 August 1966")
    assert "#:~:text=The%2025%20de%20Abril" in backed.get_attribute("href")


@in_a_browser
def test_each_tab_has_a_numbering_of_its_own(page, site):
    ask(page, "How do bees dance?")
    other = page.context.new_page()
    other.goto(site)
    assert "[1]" in markers(ask(other, "How is green tea brewed?"))


@in_a_browser
def test_text_from_the_web_stays_text(emulator, page, bridge):
    tag = "<img src=x onerror=alert(1)>"
    script_search(emulator, [{**bridge, "title": tag}], Reply(f"{tag} old [1]."))
    reply = ask(page, tag)
    expect(reply.locator(".card .title")).to_have_text(tag)
    expect(reply.locator(".text")).to_contain_text(f"{tag} old")
    expect(page.locator("img")).to_have_count(0)


@in_a_browser
def test_after_a_failure_the_question_can_be_sent_again_and_no_number_is_reused(emulator, page):
    first = markers(ask(page, "How do bees dance?"))
    search = Reply(tool_calls=[{"name": "search_web", "arguments": {"query": "tea"}}])
    emulator.script(search, RawReply({"error": "no credit"}, status=402))
    expect(ask(page, "How is tea brewed?").get_by_role("alert")).to_have_text(
        "The answer could not be completed."
    )
    expect(page.get_by_label("Question")).to_have_value("How is tea brewed?")
    second = markers(ask(page, "How is tea brewed?"))
    assert second
    assert not first.keys() & second.keys()
    roles = [each["role"] for each in emulator.requests[-1].body["messages"]]
    assert roles == ["system", "user", "assistant", "user", "assistant", "tool"]


@in_a_browser
@pytest.mark.filterwarnings("ignore::shannon_search.NoSourcesWarning")
def test_an_answer_without_sources_says_so(emulator, page):
    emulator.daily_searches = 0
    expect(ask(page, "How do bees dance?")).to_contain_text("written without search results")


def post(site, text="How do bees dance?", id="a", **headers):
    body = json.dumps({"id": id, "messages": [{"role": "user", "parts": [{"type": "text", "text": text}]}]})
    return httpx.post(
        f"{site}api/chat", content=body, headers={"content-type": "application/json", **headers}
    )


def test_a_foreign_or_oversized_request_is_refused_before_any_search(emulator, site):
    assert post(site, host="evil.example").status_code == 400
    assert post(site, origin="https://evil.example").status_code == 403
    assert post(site, origin="null").status_code == 403
    assert post(site, **{"content-type": "text/plain"}).status_code == 400
    assert post(site, id=None).status_code == 400
    assert "too long" in post(site, "a" * 300_000).json()["detail"]
    assert post(site, "a" * 2_000_000).status_code == 413
    assert emulator.requests == []


def test_a_visitor_at_the_cap_gets_no_search_in_any_chat_and_another_visitor_does(
    emulator, client, site, monkeypatch
):
    monkeypatch.setattr("examples.web_chat.app.SEARCHES_PER_VISITOR", 1)
    assert "source-url" in post(site, id="a").text
    refused = post(site, id="b").text
    assert '"search_status": "no_sources"' in refused
    assert "reached for this user" in emulator.requests[-1].body["messages"][-1]["content"]
    assert "source-url" in post(site, id="c", **{"x-forwarded-for": "127.0.0.2"}).text
    assert (client.for_user("127.0.0.1").searches_today(), emulator.searches) == (1, 2)


def test_a_lone_surrogate_is_answered(site):
    reply = post(site, "How do bees dance? \ud83d", id="\ud83d", origin=site.rstrip("/"))
    assert '"finishReason": "stop"' in reply.text


def test_the_run_stops_when_the_browser_leaves(emulator, site):
    stopped = threading.Event()

    def endless():
        try:
            while not stopped.wait(0.02):
                yield b'data: {"choices": [{"delta": {"content": "word "}}]}\n\n'
        finally:
            stopped.set()

    emulator.script(RawReply(endless(), headers={"Content-Type": "text/event-stream"}))
    body = {"id": "a", "messages": [{"role": "user", "parts": [{"type": "text", "text": "Go on."}]}]}
    with httpx.stream("POST", f"{site}api/chat", json=body) as reply:
        assert any("text-delta" in line for line in reply.iter_lines())
    assert stopped.wait(PATIENCE)
