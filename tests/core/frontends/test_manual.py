"""The manual's route and its React component, as printed, in Chromium."""

import re
from pathlib import Path

import pytest
from fastapi.responses import HTMLResponse, Response
from playwright.sync_api import expect

from shannon_search.testing import RawReply, Reply
from tests.browser import chromium, hold_back, open_page, run_node, script_search, serve

pytestmark = pytest.mark.ai_sdk

MANUAL = (Path(__file__).parents[3] / "docs" / "front-ends.md").read_text("utf-8")
BLOCKS = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL, re.DOTALL))
MOUNT = """
import { createRoot } from "react-dom/client";
createRoot(document.querySelector("main")).render(<Chat />);
"""
SOURCES = [{"title": name, "url": f"https://{name}.example/"} for name in ("old", "red")]


@pytest.fixture(scope="module")
def bundle():
    return run_node("esbuild", "--bundle", "--loader=jsx", "--jsx=automatic", input=BLOCKS["jsx"] + MOUNT)


@pytest.fixture
def page(emulator, bundle):
    exec(BLOCKS["python"], names := {})
    app = names["app"]
    app.get("/")(lambda: HTMLResponse('<!doctype html><main></main><script src="chat.js"></script>'))
    app.get("/chat.js")(lambda: Response(bundle, media_type="text/javascript"))
    with serve(app) as url, chromium() as browser, open_page(browser, url) as page:
        yield page


def send(page, question):
    page.get_by_label("Question").fill(question)
    page.get_by_role("button", name="Ask").click()


def test_the_first_link_is_live_before_the_last_word_and_the_chat_goes_on(emulator, page):
    answer = page.locator("p").last
    with hold_back("🌉 It is old [1]. In `a[2]` it is ", "red [1, 2].") as slow:
        script_search(emulator, SOURCES, slow)
        send(page, "The bridge?")
        expect(answer).to_have_text("🌉 It is old [1]. In `a[2]` it is")
        expect(answer.get_by_role("link")).to_have_attribute("href", "https://old.example/")
    expect(answer.get_by_role("link")).to_have_text(["[1]", "[1]", "[2]"])
    expect(answer).to_have_text("🌉 It is old [1]. In `a[2]` it is red [1][2].")

    script_search(emulator, [{"title": "long", "url": "https://long.example/"}], Reply("It is long [3]."))
    send(page, "And its length?")
    expect(page.get_by_role("link", name="[3]")).to_have_attribute("href", "https://long.example/")

    emulator.script(RawReply({"error": "maximum context length"}, status=400))
    send(page, "And its height?")
    expect(page.get_by_role("alert")).to_have_text("The conversation is too long. Start a new one.")
