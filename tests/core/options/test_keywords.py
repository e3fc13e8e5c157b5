import subprocess
import sys

from shannon_search import ShannonClient
from shannon_search.options import CallKwargs, ConnectionKwargs, SearchKwargs, SearchOptions
from tests.replies import DATA

PROGRAM = """
from langchain_shannon.middleware import ShannonMiddleware
from llama_index.query_engine.shannon import ShannonQueryEngine
from llama_index.retrievers.shannon import ShannonRetriever
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search import SearchTool, ShannonClient

client = ShannonClient(cache_ttl=5)
SearchTool(cache_ttl=5, max_tokens=100, include_domains=["example.org"])
ShannonQueryEngine(client=client, extra_body={"top_k": 3})
client.search("q", timeout=5, extra_body={"top_k": 3})
SearchTool(cache_tll=5)  # wrong
SearchTool(on_no_sources="rase")  # wrong
ShannonQueryEngine(cache_tll=5)  # wrong
ShannonRetriever(cache_tll=5)  # wrong
ShannonToolSpec(cache_tll=5)  # wrong
ShannonMiddleware(cache_tll=5)  # wrong
client.search("q", max_token=5)  # wrong
"""


def test_the_keywords_are_the_options():
    for keywords, models in (
        (ConnectionKwargs, [ShannonClient]),
        (SearchKwargs, [ShannonClient, SearchOptions]),
    ):
        fields = {name: field.annotation for model in models for name, field in model.model_fields.items()}
        assert keywords.__annotations__ == fields
    assert CallKwargs.__annotations__.keys() - SearchKwargs.__annotations__.keys() == {"web_search"}


def test_mypy_rejects_a_wrong_option_and_no_right_one():
    command = [sys.executable, "-m", "mypy", "--config-file", "", "--follow-imports", "silent", "-c", PROGRAM]
    printed = subprocess.run(command, cwd=DATA.parents[1], capture_output=True, text=True).stdout
    rejected = {int(line.split(":")[1]) for line in printed.splitlines() if ": error:" in line}
    assert rejected == {n for n, line in enumerate(PROGRAM.split("\n"), 1) if line.endswith("# wrong")}, (
        printed
    )
