"""How long slow pages take to read, what the largest cost, and how the time of a check grows with the page.

python -m benchmarks.pages
"""

import asyncio
import multiprocessing
import resource
import statistics
import sys
import threading
import time
import timeit
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from shannon_search.evidence import PageReader, Verifier

PAGES = 8
DELAY = 0.5
LENGTHS = (10_000, 100_000, 1_000_000)
CLAIM = "The bridge over the Tagus opened in 1966."
TEXTS = {
    "lines": (CLAIM, "In 1966 the bridge over the Tagus carried {} cars, and opened at dawn.\n"),
    "one paragraph": (CLAIM, "In 1966 the bridge over the Tagus carried {} cars, and opened at dawn. "),
    "no punctuation": (CLAIM, "in 1966 the bridge over the Tagus carried {} cars and opened at dawn "),
    "Chinese": ("大桥于1966年通车。", "大桥于1966年通车后每天有{}辆汽车经过。"),
}
LARGEST = {
    "one table": ("<table>", "<tr><td>{0}</td><td>Porto</td><td>{0}.5</td></tr>"),
    "many tables": ("", "<table><tr><td>{0}</td><td>Porto</td></tr></table>"),
    "wide cells": ("<table>", "<tr><td colspan=1000>{0}</td></tr>"),
    "paragraphs": (
        "<article>",
        "<p>Ferry {0} left at dawn, and came back to the <a href=/>port</a> at dusk.</p>",
    ),
    "a table, a script": (
        f"<div><table>{'<tr><td>Porto</td><td>rainy</td></tr>' * 1300}</table></div>" * 10 + "<script>",
        "f({0});",
    ),
    "nested blocks": ("", "<div>{0}"),
    "one paragraph": ("<p>", "Ferry {0} left at dawn. "),
}
LARGEST_BYTES = 9_900_000


def text_of(pattern: str, length: int) -> str:
    return "".join(pattern.format(number) for number in range(length // 10))[:length]


class SlowPage(BaseHTTPRequestHandler):
    body = f"<html><body><article>{text_of('<p>Ferry {} left at dawn.</p>', 20_000)}".encode()

    def do_GET(self) -> None:
        time.sleep(DELAY)
        self.send_page()

    def send_page(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.body)

    def log_message(self, *args: object) -> None:
        pass


class LargePage(SlowPage):
    def do_GET(self) -> None:
        start, pattern = list(LARGEST.values())[int(self.path[1:])]
        self.body = f"<html><body>{start}{text_of(pattern, LARGEST_BYTES - len(start))}".encode()
        self.send_page()


class Server(ThreadingHTTPServer):
    request_queue_size = PAGES


def median_seconds(call: Callable[[], object]) -> float:
    return statistics.median(timeit.repeat(call, number=1, repeat=5))


def time_reading() -> None:
    with Server(("127.0.0.1", 0), SlowPage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        urls = [f"http://127.0.0.1:{server.server_port}/{number}" for number in range(PAGES)]
        reader = PageReader(allow_private=True)
        if len(reader.read(urls)) != PAGES:
            raise SystemExit("Some pages could not be read.")
        print(f"{PAGES} pages of 20 kB from one host, {DELAY} s each")
        print(f"  read   {median_seconds(lambda: reader.read(urls)):.2f} s")
        print(f"  aread  {median_seconds(lambda: asyncio.run(reader.aread(urls))):.2f} s")
        server.shutdown()


def cost_of_reading(url: str) -> str:
    """In a new process, so that the peak is this page's. It includes Python and the imports."""
    start = time.process_time()
    text = PageReader(allow_private=True, timeout=120).read([url])[url]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return f"{peak / 1e6:4.0f} MB {time.process_time() - start:5.1f} s of CPU {len(text):12,} characters"


def measure_largest() -> None:
    print(f"peak memory for a page of {LARGEST_BYTES / 1e6} MB")
    # A process that this one started by itself would inherit its peak.
    context = multiprocessing.get_context("forkserver")
    pool = ProcessPoolExecutor(1, context, max_tasks_per_child=1)
    with pool, Server(("127.0.0.1", 0), LargePage) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for number, name in enumerate(LARGEST):
            url = f"http://127.0.0.1:{server.server_port}/{number}"
            print(f"  {name:20}{pool.submit(cost_of_reading, url).result()}")
        server.shutdown()


def time_checking() -> None:
    print(f"{'one check, characters':22}" + "".join(f"{length:>12,}" for length in LENGTHS))
    for name, (claim, pattern) in TEXTS.items():
        calls = [partial(Verifier().check, claim, text_of(pattern, length)) for length in LENGTHS]
        print(f"  {name:20}" + "".join(f"{median_seconds(call) * 1000:9.0f} ms" for call in calls))


if __name__ == "__main__":
    measure_largest()
    time_reading()
    time_checking()
