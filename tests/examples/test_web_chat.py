"""The web chat example, in a real browser."""

import json
import shutil
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import expect, sync_playwright

from examples.web_chat.app import create_app
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import RawReply, Reply

pytestmark = pytest.mark.browser

PATIENCE = 30
expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


@pytest.fixture
def site(client):
    app = create_app(client, Verifier(reader=PageReader(allow_private=True)))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield url
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser, site):
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(site)
        yield page
    assert errors == []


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
    return dict(links.evaluate_all("links => links.map(link => [link.firstChild.data, link.href])"))


def test_tokens_show_before_the_answer_is_whole_and_then_markers_become_links(emulator, page, bridge):
    seen = threading.Event()

    def event(text, finish_reason=None, **rest):
        choice = {"delta": {"content": text}, "finish_reason": finish_reason}
        return f"data: {json.dumps({'choices': [choice], **rest})}\n\n".encode()

    def stream():
        yield event("It is **old** [1].")
        seen.wait(PATIENCE)
        yield event(" It is red.", "stop", sources=[{"index": 1, **bridge}]) + b"data: [DONE]\n\n"

    emulator.script(RawReply(stream(), headers={"Content-Type": "text/event-stream"}))
    reply = send(page, "The bridge?")
    expect(reply).to_have_text("It is **old** [1].")
    seen.set()
    expect(reply.get_by_role("link", name="[1]")).to_have_attribute("href", bridge["url"])
    expect(reply.locator("strong").first).to_have_text("old")


def test_a_link_shows_its_source_and_the_quote_for_its_own_claim(emulator, page, bridge):
    text = "The 25 de Abril Bridge opened in 1966 [1]. Penguins repaint it every Tuesday [1]."
    emulator.script(Reply(text, sources=[bridge]))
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


def test_a_page_keeps_its_number_over_turns_and_the_model_gets_its_own_text_back(emulator, page, bridge):
    other = {"title": "Other", "url": bridge["url"] + "?part=2|3"}
    tracked = {**bridge, "url": bridge["url"] + "?utm_source=chat"}
    emulator.script(
        Reply("Old [1].", sources=[bridge]), Reply("Red [1]. Long [2].", sources=[other, tracked])
    )
    assert markers(ask(page, "Age?")) == {"[1]": bridge["url"]}
    assert markers(ask(page, "Looks?")) == {"[2]": other["url"].replace("|", "%7C"), "[1]": bridge["url"]}
    assert [each["content"] for each in emulator.requests[-1].body["messages"]] == [
        "Age?",
        "Old [1].",
        "Looks?",
    ]


def test_each_tab_has_a_numbering_of_its_own(page, site):
    ask(page, "How do bees dance?")
    other = page.context.new_page()
    other.goto(site)
    assert "[1]" in markers(ask(other, "How is green tea brewed?"))


def test_text_from_the_web_stays_text(emulator, page, bridge):
    tag = "<img src=x onerror=alert(1)>"
    emulator.script(Reply(f"    code\r{tag} old [1].", sources=[{**bridge, "title": tag}]))
    reply = ask(page, tag)
    expect(reply.locator(".card .title")).to_have_text(tag)
    expect(reply.locator("p").first).to_contain_text(f"{tag} old")
    expect(page.locator("img")).to_have_count(0)


def test_a_failure_is_shown_and_the_question_can_be_sent_again(emulator, page):
    emulator.script(RawReply({"error": "no credit"}, status=402))
    expect(ask(page, "How do bees dance?").get_by_role("alert")).to_contain_text("no credit")
    expect(page.get_by_label("Question")).to_have_value("How do bees dance?")
    assert markers(ask(page, "How do bees dance?"))
    assert len(emulator.requests[-1].body["messages"]) == 1


@pytest.mark.filterwarnings("ignore::shannon_search.NoSourcesWarning")
def test_an_answer_without_sources_says_so(emulator, page):
    emulator.daily_searches = 0
    expect(ask(page, "How do bees dance?")).to_contain_text("written without search results")
