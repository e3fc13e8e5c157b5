"""Client CPU beside the peers, as medians of interleaved pairs.

Usage: python -m benchmarks.cpu [WORK ...]
"""

import asyncio
import gc
import sys
import time
from collections import deque
from statistics import median

import openai
from langchain_core.messages import convert_to_messages
from llama_index.core.llms import ChatMessage

import langchain_shannon
import llama_index.llms.shannon
from benchmarks import canned, contenders

AT_ONCE = 500
#        name: (messages, calls in a sample, pairs of samples)
WORKS = {"stream": (1, 5, 31), "plain": (1, 30, 31), "history": (200, 15, 31), "concurrent": (1, 1, 3)}


def conversation(length):
    roles = ("user", "assistant")
    return [
        {"role": roles[(length - 1 - n) % 2], "content": f"Turn {n}: " + "some words about the bridge " * 8}
        for n in range(length)
    ]


def runner(work, plain, stream, astream):
    async def read_one():
        items = astream()
        async for _ in await items if asyncio.iscoroutine(items) else items:
            pass

    async def read_all():
        await asyncio.gather(*(read_one() for _ in range(AT_ONCE)))

    if work == "concurrent":
        return lambda loop: loop.run(read_all())
    return (lambda _: deque(stream(), 0)) if work == "stream" else (lambda _: plain())


def langchain(llm, work, turns):
    messages = convert_to_messages(turns)
    return runner(
        work, lambda: llm.invoke(messages), lambda: llm.stream(messages), lambda: llm.astream(messages)
    )


def llamaindex(llm, work, turns):
    messages = [ChatMessage(**turn) for turn in turns]
    return runner(
        work,
        lambda: llm.chat(messages),
        lambda: llm.stream_chat(messages),
        lambda: llm.astream_chat(messages),
    )


def bare_sdk(url, work, turns):
    create, acreate = (
        kind(api_key="benchmark-key", base_url=url).chat.completions.create
        for kind in (openai.OpenAI, openai.AsyncOpenAI)
    )
    body = {"model": "shannon-3", "messages": turns, **contenders.SEARCH}
    return runner(
        work,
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
    length, calls, pairs = WORKS[work]
    turns = conversation(length)
    runs = {
        "ChatShannon": langchain(contenders.chat_shannon(url), work, turns),
        "ChatOpenAI": langchain(contenders.chat_openai(url), work, turns),
        "ChatPerplexity": langchain(contenders.chat_perplexity(url), work, turns),
        "Shannon": llamaindex(contenders.shannon(url), work, turns),
        "OpenAILike": llamaindex(contenders.openai_like(url), work, turns),
        "bare SDK": bare_sdk(url, work, turns),
    }
    samples = {name: [] for name in runs}
    if work != "concurrent":
        for run in runs.values():
            cpu_ms(run, calls, loop)
    for turn in range(pairs):
        for name in list(runs)[:: -1 if turn % 2 else 1]:
            samples[name].append(cpu_ms(runs[name], calls, loop))

    print(f"{work}: " + ", ".join(f"{name} {median(each):.2f} ms" for name, each in samples.items()))
    for ours, peer in (
        ("ChatShannon", "ChatOpenAI"),
        ("ChatShannon", "ChatPerplexity"),
        ("Shannon", "OpenAILike"),
    ):
        ratios = [a / b for a, b in zip(samples[ours], samples[peer], strict=True)]
        print(f"  {ours} / {peer}: {median(ratios):.2f}", flush=True)


def main(works=WORKS):
    with canned.serving() as url, asyncio.Runner() as loop:
        answers = (
            langchain_shannon.answer_from(list(contenders.chat_shannon(url).stream("q"))[-1]),
            llama_index.llms.shannon.answer_from(contenders.shannon(url).complete("q")),
        )
        assert [len(answer.citations) for answer in answers] == [canned.CITATIONS] * 2
        gc.freeze()  # or each full collection would walk both frameworks, at one contender's expense
        for work in works:
            measure(url, work, loop)


if __name__ == "__main__":
    main(sys.argv[1:] or WORKS)
