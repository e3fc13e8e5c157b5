"""The manual's recipe for vcrpy, and an agent's parallel searches to try it on."""

import re
import time
from pathlib import Path

from shannon_search.testing import Reply

MANUAL = (Path(__file__).parents[1] / "docs" / "testing.md").read_text("utf-8")
TOPICS = ["a", "b", "c"]
LINKS = [(f"Fact {topic} holds.", f"https://site.example/{topic}-2") for topic in TOPICS]


def find_block(word):
    [block] = [each for each in re.findall(r"```python\n(.*?)```", MANUAL, re.DOTALL) if word in each]
    return block


def run_code(code):
    names = {}
    exec(code, names)
    return names


def load_recipe():
    """Return what the recipe defines before it opens its own cassette."""
    return run_code(find_block("vcr.VCR").partition("\nwith ")[0])


def enter_ci(emulator, monkeypatch):
    """Leave neither a server nor a key."""
    emulator.close()
    monkeypatch.delenv("SHANNON_API_KEY")


def search_in_parallel(request):
    """Be the search, and a model that searches all topics at once and then copies the facts."""
    if request.body.get("web_search"):
        [topic] = re.findall(r"topic (\w)", str(request.body["messages"]))
        time.sleep(0.1 * TOPICS[::-1].index(topic))  # side by side, they would finish in reverse
        pages = [{"url": f"https://site.example/{topic}-{n}"} for n in (1, 2)]
        return Reply(f"Fact {topic} holds [2].", sources=pages)
    if facts := re.findall(r"Fact \w holds \[\d+\]\.", str(request.body["messages"])):
        return Reply(" ".join(sorted(facts)))
    calls = [{"name": "search_web", "arguments": {"query": f"topic {topic}"}} for topic in TOPICS]
    return Reply(tool_calls=calls)


def list_links(answer):
    return [(citation.claim, citation.url) for citation in answer.citations]
