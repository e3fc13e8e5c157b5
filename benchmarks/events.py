"""The CPU of a stream of events beside ChatOpenAI's plain stream, as medians of interleaved pairs.

Usage: python -m benchmarks.events
"""

import asyncio
import gc
from collections import deque
from statistics import median

from langchain.agents import create_agent
from langchain_core.documents import Document
from langchain_core.runnables import RunnableLambda

from benchmarks import canned, contenders
from benchmarks.cpu import cpu_ms
from langchain_shannon import ChatShannon, acited_events, cited_events, create_cited_chain, message_from
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search import ShannonClient

PAIRS, CALLS = 31, 3


def cited_chain(url):
    """Its writer does not search, so each marker is read while the text arrives."""
    pages = [Document(f"Page number {n}.") for n in range(1, canned.SOURCES + 1)]
    return create_cited_chain(ChatShannon(**contenders.COMMON, base_url=url), RunnableLambda(lambda _: pages))


def cited_agent(url):
    """It has its sources from an earlier turn, so that it too makes one request."""
    options = {**contenders.COMMON, "base_url": url}
    return create_agent(ChatShannon(**options), middleware=[ShannonMiddleware(**options)])


async def read(items):
    async for _ in items:
        pass


def measure(streams, consume, loop):
    """Return each stream's CPU, and its share of the first one's."""
    samples = {name: [] for name in streams}
    for turn in range(PAIRS + 1):
        for name in list(streams)[:: -1 if turn % 2 else 1]:
            samples[name].append(cpu_ms(lambda loop, name=name: consume(streams[name](), loop), CALLS, loop))
    peer = next(iter(samples.values()))
    for name, each in samples.items():
        ratio = median(ours / theirs for ours, theirs in zip(each[1:], peer[1:], strict=True))
        print(f"  {name}: {median(each[1:]):.1f} ms, {ratio:.2f}", flush=True)


def main():
    with canned.serving() as url, canned.serving(sources=0) as writer_url, asyncio.Runner() as loop:
        peer, model = contenders.chat_openai(url), contenders.chat_shannon(url)
        client, chain = ShannonClient(**contenders.COMMON, base_url=url), cited_chain(writer_url)
        agent, plain_agent = cited_agent(writer_url), create_agent(peer)
        turn = {"messages": ["q", message_from(client.search("q"), id="earlier"), "q"]}
        streams = {
            "ChatOpenAI.stream": lambda: peer.stream("q"),
            "search_events": lambda: client.search_events("q"),
            "cited_events, ChatShannon": lambda: cited_events(model, "q"),
            "cited_events, cited chain": lambda: cited_events(chain, "q"),
            "cited_events, agent": lambda: cited_events(agent, turn),
            "an agent on ChatOpenAI, no events": lambda: plain_agent.stream(turn, stream_mode="messages"),
        }
        astreams = {
            "ChatOpenAI.astream": lambda: peer.astream("q"),
            "asearch_events": lambda: client.asearch_events("q"),
            "acited_events, ChatShannon": lambda: acited_events(model, "q"),
            "acited_events, cited chain": lambda: acited_events(chain, "q"),
            "acited_events, agent": lambda: acited_events(agent, turn),
            "an agent on ChatOpenAI, no events": lambda: plain_agent.astream(turn, stream_mode="messages"),
        }
        for stream in list(streams.values())[1:-1]:
            assert sum(event.type == "citation" for event in stream()) == canned.CITATIONS
        gc.collect()
        gc.freeze()
        print("sync")
        measure(streams, lambda items, _: deque(items, 0), loop)
        print("async")
        measure(astreams, lambda items, loop: loop.run(read(items)), loop)


if __name__ == "__main__":
    main()
