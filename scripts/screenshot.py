"""Takes the README's picture: the web chat example, on the emulator, with the pointer on a citation.

Usage: python -m scripts.screenshot
"""

import os
from pathlib import Path

from playwright.sync_api import expect

from examples.web_chat.app import create_app
from shannon_search import ShannonClient
from shannon_search.evidence import PageReader, Verifier
from shannon_search.testing import Reply, ShannonEmulator
from tests.browser import chromium, open_page, serve

PICTURE = Path(__file__).resolve().parents[1] / "docs" / "web-chat.png"
QUESTIONS = "Is tea grown in the Azores?", "When did the Lisbon bridge open?"


def repeat_the_findings(request):
    """Left alone, the emulator would also copy the tool's list of sources into the answer."""
    last = request.body["messages"][-1]
    return Reply(last["content"].partition("\n\nSources:")[0]) if last["role"] == "tool" else None


def main():
    with ShannonEmulator() as emulator:
        os.environ.update(emulator.env)
        emulator.responder = repeat_the_findings
        app = create_app(ShannonClient(), Verifier(reader=PageReader(allow_private=True)))
        with serve(app) as url, chromium() as browser, open_page(browser, url) as page:
            page.set_viewport_size({"width": 780, "height": 680})
            for question in QUESTIONS:
                page.get_by_label("Question").fill(question)
                page.get_by_role("button", name="Ask").click()
                expect(page.get_by_role("button", name="Ask")).to_be_enabled()
            page.locator("article").last.get_by_role("link").last.hover()
            page.screenshot(path=PICTURE)


if __name__ == "__main__":
    main()
