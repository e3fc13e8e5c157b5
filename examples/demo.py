"""What `make demo` runs: a streamed, cited answer and its sources, in LangChain and then in LlamaIndex."""

import os
import sys

import openai
from service import use_key_or_emulator

from langchain_shannon import ChatShannon, ShannonRetriever, answer_from
from llama_index.query_engine.shannon import ShannonQueryEngine
from shannon_search import NoSourcesError

# All three ask the same thing, so with the cache the demo spends one search.
OPTIONS = {"cache_ttl": 60, "on_no_sources": "raise"}


def show(text):
    """Print text from the web without the codes that a terminal would obey."""
    print("".join(each for each in text if each.isprintable() or each == "\n"), end="", flush=True)


def demo(question):
    print(f"Question: {question}\n\n== LangChain: ChatShannon ==\n")
    message = None
    for chunk in ChatShannon(web_search=True, **OPTIONS).stream(question):
        show(chunk.text)
        message = chunk if message is None else message + chunk
    print("\n\nSources:")
    for source in answer_from(message).sources:
        show(f"[{source.number}] {source.title}{'' if source.cited else ' (not cited)'}\n    {source.url}\n")

    print("\n== LangChain: ShannonRetriever ==\n")
    for document in ShannonRetriever(**OPTIONS).invoke(question):
        about = document.metadata
        show(f"Document [{about['number']}] {about['url']}\n")
        show(f"    {about['content_kind']}: {document.page_content!r}\n")

    print("\n== LlamaIndex: ShannonQueryEngine ==\n")
    response = ShannonQueryEngine(streaming=True, **OPTIONS).query(question)
    for token in response.response_gen:
        show(token)
    print("\n\nsource_nodes:")
    for node in response.source_nodes:
        show(f"[{node.metadata['number']}] {node.metadata['title']}\n")


emulator = use_key_or_emulator()
try:
    demo(" ".join(sys.argv[1:]) or os.environ.get("Q") or "When did the Lisbon bridge open?")
except NoSourcesError as error:
    print(f"\n\n{error}")
    if emulator:
        print('Here it is the first: try make demo Q="How do bees dance?"')
except (openai.OpenAIError, ValueError) as error:
    sys.exit(f"\n{error}")
else:
    print('\nAsk your own question with: make demo Q="How do bees dance?"')
