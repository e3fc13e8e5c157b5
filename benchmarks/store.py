"""What the SQLite store adds to a call, beside the same options on the store in memory.

Usage: python -m benchmarks.store [FOLDER]

The store is made in FOLDER, or else in the system's temporary folder. The disk decides most of the time.
"""

import sys
import time
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from benchmarks import canned
from shannon_search import ShannonClient

PAIRS = 101
CAP = {"max_searches_per_day": 10**6}
CACHE = {"cache_ttl": 3600}
ALL = CAP | CACHE | {"max_empty_searches": 3}

_questions = (f"Question {n}" for n in count())


def cost_ms(client, *, hit):
    """Return the time and the CPU of one call."""
    question = next(_questions)
    if hit:
        client.search(question)
    wall, cpu = time.perf_counter(), time.process_time()
    answer = client.search(question)
    cost = (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000
    assert (answer.cached, len(answer.citations)) == (hit, canned.CITATIONS)
    return cost


def report(name, url, file, options, *, hit=False):
    with ExitStack() as stack:
        clients = [
            stack.enter_context(ShannonClient(api_key="benchmark-key", base_url=url, **options, **store))
            for store in ({"store_url": f"sqlite:///{file}"}, {})
        ]
        pairs = [[cost_ms(client, hit=hit) for client in clients] for _ in range(PAIRS)]
    wall, cpu = (median(ours[n] - memory[n] for ours, memory in pairs) for n in (0, 1))
    size = file.stat().st_size / 2**20
    print(f"{name}: {wall:.1f} ms more, of which {cpu:.1f} ms CPU; the file has {size:.1f} MiB", flush=True)


def fill(url, file):
    """Cache answers until the file stops growing, when each new one pushes an old one out."""
    with ShannonClient(
        api_key="benchmark-key", base_url=url, store_url=f"sqlite:///{file}", **CACHE
    ) as client:
        size = 0
        while size < (size := file.stat().st_size):
            for _ in range(20):
                client.search(next(_questions))


def main(folder=None):
    with canned.serving() as url, TemporaryDirectory(dir=folder) as made:
        file = Path(made, "store.db")
        report("A search under a cap", url, file, CAP)
        report("A search with the cap, the cache and max_empty_searches", url, file, ALL)
        report("A cache hit", url, file, ALL, hit=True)
        fill(url, file)
        report("That search, with the cache full", url, file, ALL)
        report("A cache hit, with the cache full", url, file, ALL, hit=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
