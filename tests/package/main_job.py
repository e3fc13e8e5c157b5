"""Run by test_install.py in a new environment: the main job, with only the part that is named."""

import asyncio
import importlib
import os
import sys

import openai

from shannon_search import SearchTool, ShannonClient
from shannon_search.testing import RawReply, ShannonEmulator

QUESTION = "When did the Lisbon bridge open?"
part = sys.argv[1]
emulator = ShannonEmulator()
os.environ.update(emulator.env, OPENAI_CUSTOM_HEADERS="Authorization: Bearer theirs", OPENAI_ORG_ID="theirs")

for api in ("chat_completions", "messages"):
    client = ShannonClient(api=api)
    emulator.script(RawReply(status=503, headers={"Retry-After": "0"}))
    answer = client.search(QUESTION)
    assert answer == list(client.stream_search(QUESTION))[-1] == asyncio.run(client.asearch(QUESTION))
    assert "1966" in answer.citations[0].claim
    assert ">[1]</a>" in answer.to_html()
assert "theirs" not in str([request.headers for request in emulator.requests])
assert answer.sources[0].url in SearchTool(cache_ttl=1).search_web(QUESTION)
emulator.script(RawReply({"error": "no credit"}, status=402))
try:
    client.search(QUESTION)
    raise AssertionError("a 402 passed")
except openai.APIStatusError as error:
    refusal = str(error)
assert "no credit" in refusal

for extra, module in ("langchain", "langchain_shannon"), ("llama-index", "llama_index.llms.shannon"):
    try:
        importlib.import_module(module)
        complaint = ""
    except ImportError as error:
        complaint = str(error)
    assert (f"shannon-search[{extra}]" in complaint) == (part not in (extra, "all")), complaint

if part in ("langchain", "all"):
    from langchain_shannon import ChatShannon, ShannonRetriever, answer_from

    assert answer_from(ChatShannon(web_search=True).invoke(QUESTION)) == answer
    assert len(ShannonRetriever().invoke(QUESTION)) == len(answer.sources)

if part in ("llama-index", "all"):
    from llama_index.llms.shannon import Shannon, answer_from
    from llama_index.query_engine.shannon import ShannonQueryEngine

    assert answer_from(Shannon(web_search=True).complete(QUESTION)) == answer
    assert len(ShannonQueryEngine().query(QUESTION).source_nodes) == len(answer.sources)

print(f"ok with openai {openai.__version__}")
