"""Client CPU beside the peers, as medians of interleaved pairs.

Usage: python -m benchmarks.cpu [WORK ...]
"""

import asyncio
import gc
import sys
import time
from collections import deque
from statistics import median
from typing import NamedTuple

import openai
from langchain_core.messages import convert_to_messages
from llama_index.core.llms import ChatMessage

import langchain_shannon
import llama_index.llms.shannon
from benchmarks import canned, contenders

AT_ONCE = 500
PAIRS = ("ChatShannon", "ChatOpenAI"), ("ChatShannon", "ChatPerplexity"), ("Shannon", "OpenAILike")


class Work(NamedTuple):
    mode: str
    reply: tuple[int, int, int]
    """Chunks, citations and sources."""
    calls: int
    """In one sample."""
    messages: int = 1
    pairs: int = 31


LONG = 500, 18, 8
SHORT = 41, 2, 3  # as in the vendor's example
WORKS = {
    "stream": Work("stream", LONG, calls=5),
    "plain": Work("plain", SHORT, calls=30),
    "plain-long": Work("plain", LONG, calls=30),
    "history": Work("plain", LONG, calls=15, messages=200),
    "concurrent": Work("concurrent", (100, 4, 8), calls=1, pairs=3),
}


def conversation(length):
    roles = ("user", "assistant")
    return [
        {"role": roles[(length - 1 - n) % 2], "content": f"Turn {n}: " + "some words about the bridge " * 8}
        for n in range(length)
    ]


def runner(mode, plain, stream, astream):
    async def read_one():
        items = astream()
        async for _ in await items if asyncio.iscoroutine(items) else items:
            pass

    async def read_all():
        await asyncio.gather(*(read_one() for _ in range(AT_ONCE)))

    if mode == "concurrent":
        return lambda loop: loop.run(read_all())
    return (lambda _: deque(stream(), 0)) if mode == "stream" else (lambda _: plain())


def langchain(llm, mode, turns):
    messages = convert_to_messages(turns)
    return runner(
        mode, lambda: llm.invoke(messages), lambda: llm.stream(messages), lambda: llm.astream(messages)
    )


def llamaindex(llm, mode, turns):
    messages = [ChatMessage(**turn) for turn in turns]
    return runner(
        mode,
        lambda: llm.chat(messages),
        lambda: llm.stream_chat(messages),
        lambda: llm.astream_chat(messages),
    )


def bare_sdk(url, mode, turns):
    create, acreate = (
        kind(api_key="benchmark-key", base_url=url).chat.completions.create
        for kind in (openai.OpenAI, openai.AsyncOpenAI)
    )
    body = {"model": "shannon-3", "messages": turns, **contenders.SEARCH}
    return runner(
        mode,
        lambda: create(**body),
        lambda: create(**body, stream=True),
        lambda: acreate(**body, stream=True),
    )


def cpu_ms(run, calls, loop):
    gc.collect()
    start = time.process_time()
    for _ in range(calls):
        run(loop)
    return (time.process_time() - start) * 1000 / calls


def measure(url, work, loop):
    answers = (
        langchain_shannon.answer_from(list(contenders.chat_shannon(url).stream("q"))[-1]),
        llama_index.llms.shannon.answer_from(contenders.shannon(url).complete("q")),
    )
    assert [len(answer.citations) for answer in answers] == [work.reply[1]] * 2

    task = work.mode, conversation(work.messages)
    runs = {
        "ChatShannon": langchain(contenders.chat_shannon(url), *task),
        "ChatOpenAI": langchain(contenders.chat_openai(url), *task),
        "ChatPerplexity": langchain(contenders.chat_perplexity(url), *task),
        "Shannon": llamaindex(contenders.shannon(url), *task),
        "OpenAILike": llamaindex(contenders.openai_like(url), *task),
        "bare SDK": bare_sdk(url, *task),
    }
    if work.mode != "concurrent":  # there, the first call's cost is lost among 500
        for run in runs.values():
            run(loop)
    gc.collect()
    gc.freeze()  # or a full collection would walk both frameworks, at one contender's expense
    samples = {name: [] for name in runs}
    for turn in range(work.pairs):
        for name in list(runs)[:: -1 if turn % 2 else 1]:
            samples[name].append(cpu_ms(runs[name], work.calls, loop))
    return samples


def main(names):
    for name in names:
        work = WORKS[name]
        with canned.serving(canned.tokens(*work.reply), work.reply[2]) as url, asyncio.Runner() as loop:
            samples = measure(url, work, loop)
        print(f"{name}: " + ", ".join(f"{who} {median(each):.2f} ms" for who, each in samples.items()))
        for ours, peer in PAIRS:
            ratios = [a / b for a, b in zip(samples[ours], samples[peer], strict=True)]
            print(f"  {ours} / {peer}: {median(ratios):.2f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or WORKS)
