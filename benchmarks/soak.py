"""No mixed answers among 500 streams at once, and no growth in sockets or memory over 10,000 calls."""

import asyncio
import gc

import psutil

from benchmarks import canned
from shannon_search import ShannonClient
from shannon_search.testing import Reply, ShannonEmulator


async def mixed_answers(count):
    with ShannonEmulator(search_delay=2) as emulator:  # long enough for all to be open together
        emulator.responder = lambda request: Reply(
            request.body["messages"][0]["content"], sources=[{"url": "https://site.example"}]
        )
        async with ShannonClient(api_key=emulator.api_key, base_url=emulator.base_url) as client:

            async def differs(question):
                *deltas, answer = [item async for item in client.astream_search(question)]
                return not question == "".join(deltas) == answer.text

            return sum(await asyncio.gather(*(differs(f"word{n} " * 20) for n in range(count))))


async def read(items):
    return [item async for item in items]


def main():
    print(f"500 streams at once: {asyncio.run(mixed_answers(500))} mixed")
    process = psutil.Process()
    with canned.serving(canned.tokens(40, 2)) as url:
        client = ShannonClient(api_key="benchmark-key", base_url=url)
        ways = [
            lambda: client.search("q"),
            lambda: list(client.stream_search("q")),
            lambda: next(client.stream_search("q")),  # abandoned
            lambda: asyncio.run(client.asearch("q")),
            lambda: asyncio.run(read(client.astream_search("q"))),
        ]
        for call in range(1, 11_001):
            ways[call % len(ways)]()
            if call in (1000, 11_000):
                gc.collect()
                memory = process.memory_info().rss / 2**20
                print(f"after {call} calls: {process.num_fds()} files and sockets, {memory:.1f} MiB")


if __name__ == "__main__":
    main()
