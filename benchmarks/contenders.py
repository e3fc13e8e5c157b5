"""Ours and the peers, each asking for a search in its own way."""

import os

from langchain_openai import ChatOpenAI
from langchain_perplexity import ChatPerplexity
from llama_index.llms.openai_like import OpenAILike

from langchain_shannon import ChatShannon
from llama_index.llms.shannon import Shannon

SEARCH = {"extra_body": {"web_search": True}}
COMMON = {"model": "shannon-3", "api_key": "benchmark-key"}


def chat_shannon(url, **options):
    return ChatShannon(**COMMON, base_url=url, web_search=True, **options)


def chat_openai(url, **options):
    return ChatOpenAI(**COMMON, base_url=url, **SEARCH, **options)


def chat_perplexity(url, **options):
    os.environ["PERPLEXITY_BASE_URL"] = url.removesuffix("/v1")
    llm = ChatPerplexity(**COMMON, model_kwargs=SEARCH, **options)
    if {llm.client.base_url.host, llm.async_client.base_url.host} != {"127.0.0.1"}:
        raise RuntimeError("ChatPerplexity is not pointed at the benchmark's server.")
    return llm


def shannon(url, **options):
    return Shannon(**COMMON, base_url=url, web_search=True, **options)


def openai_like(url, **options):
    traits = {"is_chat_model": True, "is_function_calling_model": True, "context_window": 32_768}
    return OpenAILike(**COMMON, api_base=url, additional_kwargs=SEARCH, **traits, **options)
