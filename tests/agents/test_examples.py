"""Each example in examples/agents, run in an environment that holds only what the example declares."""

import json

import pytest

from shannon_search.testing.writer import question_in
from tests.agents.environments import ROOT, environment_for

pytestmark = pytest.mark.agents

EXAMPLES = sorted((ROOT / "examples" / "agents").glob("with_*.py"))
QUESTION = "How do bees dance?"
CITED_PAGES = ("waggle-dance.md", "bee-colony.md")


@pytest.fixture(scope="module", params=EXAMPLES, ids=lambda example: example.stem)
def run_example(request, tmp_path_factory):
    """Install an example, and give a function that runs it with some variables and returns its output."""
    example = request.param
    with environment_for(example, tmp_path_factory.mktemp(example.stem)) as python:
        module = f"examples.agents.{example.stem}"
        yield lambda variables: python("-m", "tests.agents.offline", module, **variables)


def test_the_agent_searches_once_and_its_model_reads_the_sources(run_example, emulator):
    output = run_example(emulator.env)

    assert emulator.searches == 1
    asking, searching, answering, *recording = (request.body for request in emulator.requests)
    assert [bool(body.get("web_search")) for body in (asking, searching, answering)] == [False, True, False]
    assert len(recording) == output.count("\nData:")

    offered = {tool["function"]["name"]: tool["function"] for tool in asking["tools"]}
    tool = offered["search_web"]
    assert tool["description"].startswith("Search the web")
    assert list(tool["parameters"]["properties"]) == tool["parameters"]["required"] == ["query"]
    assert tool["parameters"]["properties"]["query"]["type"] == "string"

    # The emulator's query is the user's message, which some frameworks wrap in words of their own.
    query = question_in(asking)
    assert QUESTION in query
    assert searching == {
        "model": "shannon-3",
        "web_search": True,
        "messages": [{"role": "user", "content": query}],
    }

    read_by_the_model = json.dumps(answering["messages"])
    answer, bibliography = output.split("\nBibliography:\n")
    assert "Honey bees dance to tell their nestmates where food is [1]." in answer
    assert "EMULATOR" not in answer
    for page in CITED_PAGES:
        url = f"{emulator.base_url.removesuffix('/v1')}/pages/{page}"
        assert url in read_by_the_model
        assert url in bibliography


def test_without_a_key_it_runs_against_the_emulator_and_says_so(run_example):
    answer, bibliography = run_example({}).split("\nBibliography:\n")

    assert "EMULATOR, not the real service" in answer
    assert bibliography.startswith("[1] The waggle dance - http://127.0.0.1:")


@pytest.mark.parametrize(
    "run_example", [EXAMPLES[0].with_name("with_pydantic_ai.py")], indirect=True, ids=["with_pydantic_ai"]
)
def test_cited_output_resolves_to_data_without_markers(run_example):
    data, first_source, *_ = run_example({}).partition("\nData: ")[2].splitlines()

    assert "bees dance" in data
    assert "[" not in data
    assert first_source.startswith("summary is from http://127.0.0.1:")
