"""What ten times the input costs, in client CPU and in peak memory."""

import gc
import time
import tracemalloc
from collections import deque

from langchain_core.messages import convert_to_messages
from llama_index.core.llms import ChatMessage

from benchmarks import canned, contenders
from benchmarks.cpu import conversation
from langchain_shannon import ShannonRetriever
from shannon_search import Bibliography, ShannonClient


def text(n):
    return canned.tokens(2000 * n, 72 * n), canned.SOURCES


def one_paragraph(n):
    return [word.replace("\n\n", " ") for word in text(n)[0]], canned.SOURCES


def no_full_stop(n):
    return [word.rstrip(".") for word in one_paragraph(n)[0]], canned.SOURCES


def absurd_ranges(n):
    return [" So [1-999999] it is [1-49]."] * 100 * n, canned.SOURCES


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


def langchain_history(url, n):
    llm, messages = contenders.chat_shannon(url), convert_to_messages(conversation(500 * n))
    return lambda: llm.invoke(messages)


def llamaindex_history(url, n):
    llm, messages = contenders.shannon(url), [ChatMessage(**turn) for turn in conversation(500 * n)]
    return lambda: llm.chat(messages)


CASES = [
    *((reply, search) for reply in (text, one_paragraph, no_full_stop, absurd_ranges, sources)),
    (text, langchain_stream),
    (text, llamaindex_stream),
    (sources, retrieve),
    (sources, render_and_renumber),
    (short, langchain_history),
    (short, llamaindex_history),
]


def cost(run):
    seconds = []
    for _ in range(7):
        gc.collect()
        start = time.process_time()
        run()
        seconds.append(time.process_time() - start)
    tracemalloc.start()
    run()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return min(seconds), peak


def main():
    gc.freeze()
    for reply, work in CASES:
        costs = []
        for n in 1, 10:
            with canned.serving(*reply(n)) as url:
                costs.append(cost(work(url, n)))
        time_ratio, memory_ratio = (large / small for small, large in zip(*costs, strict=True))
        print(
            f"{work.__name__}, {reply.__name__}: time x{time_ratio:.1f}, memory x{memory_ratio:.1f}",
            flush=True,
        )


if __name__ == "__main__":
    main()
