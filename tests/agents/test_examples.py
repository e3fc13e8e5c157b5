"""Each example in examples/agents, run in an environment that holds only what the example declares."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from shannon_search.testing.writer import question_in, said

pytestmark = pytest.mark.agents

ROOT = Path(__file__).parents[2]
EXAMPLES = sorted((ROOT / "examples" / "agents").glob("with_*.py"))
QUESTION = "How do bees dance?"
CITED_PAGES = ("waggle-dance.md", "bee-colony.md")


def run(*command, env):
    done = subprocess.run(
        command,
        cwd=ROOT,
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def uv(*arguments):
    # Copies work wherever the cache lies, and some packages refuse hard-linked files.
    run(sys.executable, "-m", "uv", *arguments, env={**os.environ, "UV_LINK_MODE": "copy"})


@pytest.fixture(scope="module", params=EXAMPLES, ids=lambda example: example.stem)
def run_example(request, tmp_path_factory):
    """Install an example, and give a function that runs it with some variables and returns its output."""
    example = request.param
    folder = tmp_path_factory.mktemp(example.stem)
    python = folder / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    uv("venv", "--no-project", "--python", sys.executable, folder / "venv")
    uv("pip", "install", "--python", python, "--editable", ROOT, "--requirements", example)

    # Not the whole environment: a developer's keys must stay out, and under `CI` some frameworks
    # switch off by themselves what the example has to.
    inherited = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ}
    env = {**inherited, "HOME": str(folder), "USERPROFILE": str(folder), "PYTHONUTF8": "1"}
    command = (python, "-m", "tests.agents.offline", f"examples.agents.{example.stem}")
    yield lambda variables: run(*command, env=env | variables)
    shutil.rmtree(folder)  # pytest would keep three runs' worth, of over a gigabyte each.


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

    read_by_the_model = "\n".join(map(said, answering["messages"]))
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
