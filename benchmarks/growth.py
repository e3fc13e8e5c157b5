"""What ten times the input costs, in client CPU and in peak memory.

Usage: python -m benchmarks.growth [WORD ...], which runs the cases whose names hold every word.
"""

import gc
import math
import sys
import time
import tracemalloc
from collections import deque
from itertools import product
from statistics import median

from langchain_core.messages import convert_to_messages
from llama_index.core.llms import ChatMessage

from benchmarks import canned, contenders
from benchmarks.cpu import conversation
from langchain_shannon import ShannonRetriever
from shannon_search import Answer, Bibliography, ShannonClient
from shannon_search.evidence import Verifier
from shannon_search.evidence.pages.html_text import html_text
from shannon_search.integration import EventStream


def text(n):
    return canned.tokens(2000 * n, 72 * n), canned.SOURCES


def one_paragraph(n):
    return [word.replace("\n\n", " ") for word in text(n)[0]], canned.SOURCES


def no_full_stop(n):
    return [word.rstrip(".") for word in one_paragraph(n)[0]], canned.SOURCES


def table(n):
    return [
        "| a | b |\n|---|---|",
        *["\n|", " The", " bridge", " |", " is", " old", " [1]", " |"] * 250 * n,
    ], canned.SOURCES


def wide_table(n):
    return ["So [1]\n\n", "|a" * 100 * n, "\n", "|-" * 100 * n, "\n|b" * 200 * n], canned.SOURCES


def open_backtick(n):
    return ["` ", *one_paragraph(n)[0]], canned.SOURCES


def absurd_ranges(n):
    return [" So [1-999999] it is [1-49]."] * 100 * n, canned.SOURCES


def repeated(piece):
    """One paragraph that opens something again and again, and never closes it as it should."""

    def reply(n):
        return ["So [1] ", piece * (20_000 * n // len(piece)), " it is [2]."], canned.SOURCES

    reply.__name__ = f"full of {piece.strip()}"
    return reply


def references(n):
    entries = [f"\n[{k}] https://site.example/page/{k} - Page number {k}" for k in range(1, 90 * n + 1)]
    return [*sources(n)[0], "\n", *entries], 90 * n


def sources(n):
    return canned.tokens(900 * n, 90 * n, 90 * n), 90 * n


def short(_):
    return canned.tokens(40, 2), canned.SOURCES


def search(url, _):
    client = ShannonClient(api_key="benchmark-key", base_url=url)
    return lambda: client.search("q")


def render_and_renumber(url, n):
    answer = search(url, n)()
    return lambda: Bibliography().add(answer).to_html()


def retrieve(url, _):
    retriever = ShannonRetriever(api_key="benchmark-key", base_url=url)
    return lambda: retriever.invoke("q")


def langchain_stream(url, _):
    llm = contenders.chat_shannon(url)
    return lambda: deque(llm.stream("q"), 0)


def llamaindex_stream(url, _):
    llm = contenders.shannon(url)
    return lambda: deque(llm.stream_complete("q"), 0)


def search_events(url, _):
    client = ShannonClient(api_key="benchmark-key", base_url=url)
    return lambda: deque(client.search_events("q"), 0)


def live_events(url, _):
    """What an agent or a chain adds: the sources are known, so each marker is read as it arrives."""
    *pieces, answer = ShannonClient(api_key="benchmark-key", base_url=url).stream_search("q")

    def run():
        stream = EventStream()
        stream.add_sources(answer.sources)
        deque(map(stream.add_text, pieces), 0)
        stream.finish(Answer.from_text(answer.text, answer.sources))

    return run


def langchain_history(url, n):
    llm, messages = contenders.chat_shannon(url), convert_to_messages(conversation(500 * n))
    return lambda: llm.invoke(messages)


def llamaindex_history(url, n):
    llm, messages = contenders.shannon(url), [ChatMessage(**turn) for turn in conversation(500 * n)]
    return lambda: llm.chat(messages)


def judge_names(_, n):
    """Each name is compared with those of eight sentences, so the cost per name rises until about 600."""
    names = [f"Mr. {''.join(letters)}son" for letters in product("BDGHKLMNPR", "aeiou", "dlmnrt", "aeio")]
    claim = f"The guests were {', '.join(names[: 100 * n])}"
    return lambda: Verifier().check(f"{claim}.", f"{claim}, who all came by train.")


def judge_figures(_, n):
    claim = f"The spans were {', '.join(f'{7 * number + 3} m' for number in range(100 * n))}"
    return lambda: Verifier().check(f"{claim}.", f"{claim}, as measured.")


def page_with(name, start, piece, count, end=""):
    """Extraction from a page that repeats `piece`. Both sizes are within the limits on nodes and text."""

    def work(_, n):
        repeats = "".join(piece.format(number) for number in range(count * n))
        html = f"<!DOCTYPE html><p>The bridge opened in 1966.</p>{start}{repeats}{end}"
        return lambda: html_text(html, deadline=math.inf)

    work.__name__ = f"page with {name}"
    return work


PAGES = [
    page_with("one tag's attributes", "<p ", "a{}=1 ", 3300, ">Text"),
    page_with("one row's cells", "<table><tr>", "<td>x</td>", 3000),
    page_with("short rows under a wide one", f"<table><tr>{'<td>x' * 100}", "<tr><td>{}", 1500),
    page_with("menus between words", "<div>", "<nav>Menu</nav> word {}", 3800),
    page_with("nested tables", "", "<table><tr><td>{0}" * 60 + "</table>" * 60, 20),
    page_with("panels", "", "<div><button aria-controls=a{0}>Q</button><p id=a{0} hidden>{0}</div>", 60),
]
OPENERS = "$", "$a ", "\\(", "\\[", "[", "$5 \\(x [1] ["
CASES = [
    *((reply, search) for reply in (text, one_paragraph, no_full_stop, absurd_ranges, sources)),
    (text, langchain_stream),
    (text, llamaindex_stream),
    (text, search_events),
    *((reply, live_events) for reply in (text, one_paragraph, table, open_backtick)),
    (sources, retrieve),
    (sources, render_and_renumber),
    (references, render_and_renumber),
    *((repeated(piece), work) for piece in OPENERS for work in (search, render_and_renumber)),
    (wide_table, render_and_renumber),
    *((short, work) for work in (judge_names, judge_figures, *PAGES)),
    (short, langchain_history),
    (short, llamaindex_history),
]


def seconds(run):
    gc.collect()
    start = time.process_time()
    run()
    return time.process_time() - start


def peak_bytes(run):
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main(words):
    gc.freeze()
    for reply, work in CASES:
        name = f"{work.__name__}, {reply.__name__}"
        if not all(word in name for word in words):
            continue
        with canned.serving(*reply(1)) as small_url, canned.serving(*reply(10)) as large_url:
            small, large = work(small_url, 1), work(large_url, 10)
            slower = median(seconds(large) / seconds(small) for _ in range(9))
            bigger = peak_bytes(large) / peak_bytes(small)
        print(f"{name}: time x{slower:.1f}, memory x{bigger:.1f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
