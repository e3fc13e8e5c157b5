"""Every example, notebook and Python block of the docs runs, against the emulator."""

import ast
import asyncio
import inspect
import os
import re
import subprocess
import sys
from pathlib import Path
from types import ModuleType

import nbformat
import pytest
from nbclient import NotebookClient

from shannon_search.testing import RawReply
from tests.replies import DATA

ROOT = Path(__file__).parents[1]
PRINTED = {
    "cited_answer": "1966 [[1]](http://127.0.0.1",
    "conversation": "since 1883 [2]",
    "demo": "1966 [1]",
    "enrich_table": "/pages/lisbon-bridge.md,supported,1013",
    "gated_agent": "1966 [1]. The Vasco da Gama Bridge opened in 1998 [2].\n\n[1] supported, moved from [2]",
    "private_documents": "[1] **supported**: Our café brews",
    "query_engine": "[1] The weather in Lisbon",
    "rag_chain": "three minutes [[2]](http://127.0.0.1",
    "research_agent": "without a source**\n\n- Spring is the best time for a visit.",
    "research_team": "Staff park behind the bakery [6].",
    "score_answers": "100%    100%       0 of 3     How do bees dance?",
    "spent_allowance": "Not backed by any search",
    "streaming_callbacks": "Searching for: How do bees dance?\nHoney bees",
    "structured_output": "year=1973",
    "verify_citations": "[1] supported: The 25 de Abril Bridge",
}
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def run(*arguments, **env):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    "name",
    sorted({path.stem for path in ROOT.glob("examples/*.py")} - {"service", "stand_ins", "test_your_app"}),
)
def test_an_example_does_its_job_and_says_that_it_is_emulated(name):
    printed = run(f"examples/{name}.py")
    assert "EMULATOR" in printed
    assert PRINTED[name] in printed


def test_each_citation_in_the_teams_report_is_supported_by_its_own_source():
    printed = run("examples/research_team.py")
    assert re.findall(r"^- \[(\d)\] \*\*(.+?)\*\*", printed, re.MULTILINE) == [
        (number, "supported") for number in "12234456"
    ]
    assert re.findall(r"\[(\d)\] handbook.pdf, p. (\d)", printed) == [("1", "3"), ("6", "4")]


def test_with_a_key_the_demo_asks_that_service_the_users_question_once(emulator):
    printed = run("examples/demo.py", Q="How do bees dance?")
    assert "EMULATOR" not in printed
    assert printed.count("[1] The waggle dance") == 2
    assert len(emulator.requests) == 1


def test_the_example_of_a_users_tests_passes():
    assert "2 passed" in run("-m", "pytest", "examples/test_your_app.py")


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_shows_linked_citations(path):
    outputs = str([cell.get("outputs") for cell in NotebookClient(nbformat.read(path, 4)).execute().cells])
    assert "EMULATOR" in outputs
    assert re.search(r"<a href=[^>]+>\[1\]</a>", outputs)
    assert "<strong>supported</strong>" in outputs


def python_blocks(text):
    return [inspect.cleandoc("\n" + block) for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL)]


WITH_BLOCKS = [
    path for path in (*PAGES, *sorted(ROOT.glob("src/**/*.py"))) if "```python" in path.read_text("utf-8")
]


def run_blocks(path):
    sys.modules["docs"] = ModuleType("docs")  # Pydantic enters `Cited[Bridge]` in the module that names it
    blocks, names = python_blocks(path.read_text("utf-8")), vars(sys.modules["docs"])
    assert blocks
    for block in blocks:
        if awaitable := eval(compile(block, f"<{path.name}>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
            asyncio.run(awaitable)
    return names


@pytest.mark.parametrize("path", WITH_BLOCKS, ids=lambda path: str(path.relative_to(ROOT)))
def test_the_python_blocks_of_a_page_or_docstring_run(emulator, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, function in run_blocks(path).items():
        if name.startswith("test_"):
            function(emulator)


def test_the_tutorial_shows_what_its_program_prints(emulator, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tutorial = ROOT / "docs" / "tutorial.md"
    run_blocks(tutorial)["emulator"].close()
    shown = "".join(re.findall(r"```text\n(.*?)```", tutorial.read_text("utf-8"), re.DOTALL))
    assert re.sub(r":\d+/", ":8000/", capsys.readouterr().out).split() == shown.split()


def test_the_readme_shows_what_its_first_program_prints(emulator, capsys):
    emulator.script(RawReply((DATA / "documented-reply.json").read_bytes()))
    readme = (ROOT / "README.md").read_text("utf-8")
    exec(python_blocks(readme)[0], {})
    assert capsys.readouterr().out.splitlines() == re.findall(
        r"^> ?(.*)", readme.replace("\\", ""), re.MULTILINE
    )


@pytest.mark.parametrize(
    "page", [*PAGES, *ROOT.glob("examples/**/README.md")], ids=lambda path: str(path.relative_to(ROOT))
)
def test_the_links_of_a_page_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
