"""How long eight slow pages take to read, and how the time of a check grows with the page.

python -m benchmarks.pages
"""

import asyncio
import statistics
import threading
import time
import timeit
from collections.abc import Callable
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


def text_of(pattern: str, length: int) -> str:
    return "".join(pattern.format(number) for number in range(length // 10))[:length]


class SlowPage(BaseHTTPRequestHandler):
    body = f"<html><body><article>{text_of('<p>Ferry {} left at dawn.</p>', 20_000)}".encode()

    def do_GET(self) -> None:
        time.sleep(DELAY)
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(self.body)

    def log_message(self, *args: object) -> None:
        pass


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


def time_checking() -> None:
    print(f"{'one check, characters':22}" + "".join(f"{length:>12,}" for length in LENGTHS))
    for name, (claim, pattern) in TEXTS.items():
        calls = [partial(Verifier().check, claim, text_of(pattern, length)) for length in LENGTHS]
        print(f"  {name:20}" + "".join(f"{median_seconds(call) * 1000:9.0f} ms" for call in calls))


if __name__ == "__main__":
    time_reading()
    time_checking()
