"""The distribution builds, and works in new environments outside the checkout: `make test-package`."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.package

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]


def run(*command, cwd=None):
    env = os.environ | {"UV_LINK_MODE": "copy"}  # nltk refuses hard-linked files
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-6000:] + done.stderr[-6000:]
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The wheel, built from the sdist."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, ROOT)
    assert len(list(folder.glob("*.tar.gz"))) == 1
    return next(folder.glob("*.whl"))


@pytest.fixture
def install(tmp_path):
    def install(*requirements):
        uv("venv", "--python", sys.executable, tmp_path / "env")
        uv("pip", "install", "--python", tmp_path / "env", *requirements)
        return tmp_path / "env" / "bin"

    yield install
    shutil.rmtree(tmp_path)


def main_job(programs, part):
    return run(programs / "python", Path(__file__).with_name("main_job.py"), part, cwd=programs)


def test_the_wheel_holds_types_and_pages_and_leaves_the_namespaces_open(wheel):
    names = set(zipfile.ZipFile(wheel).namelist())
    parts = ("llms", "retrievers", "query_engine", "tools")
    packages = ["shannon_search", "langchain_shannon", *(f"llama_index/{part}/shannon" for part in parts)]
    assert names >= {f"{package}/py.typed" for package in packages} | {
        "shannon_search/testing/pages/green-tea.md"
    }
    assert not [name for name in names if name.startswith("llama_index/") and "/shannon/" not in name]


@pytest.mark.parametrize("part", ["base", "langchain", "llama-index"])
@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_runs_with_one_part_alone(wheel, install, origin, part):
    url = wheel.as_uri() if origin == "wheel" else f"git+{ROOT.as_uri()}"
    programs = install(f"shannon-search{'' if part == 'base' else f'[{part}]'} @ {url}")
    assert main_job(programs, part).startswith("ok with openai 3.")


def test_the_command_works_and_the_fixture_is_found(wheel, install, emulator):
    programs = install(wheel, "pytest")
    assert "1966 [1]" in run(programs / "shannon-search", "ask", "When did the Lisbon bridge open?")
    shutil.copy(ROOT / "examples" / "test_your_app.py", programs.parent)
    assert "2 passed" in run(programs / "pytest", "test_your_app.py", cwd=programs.parent)


def test_it_installs_beside_other_llama_index_packages(wheel, install):
    programs = install(f"{wheel}[llama-index]", "llama-index-llms-openai")
    run(programs / "python", "-c", "import llama_index.llms.openai, llama_index.llms.shannon", cwd=programs)
    assert main_job(programs, "llama-index").startswith("ok")


@pytest.mark.parametrize("release", ["openai<3", "openai==3.0.0"])
def test_the_ends_of_both_sdk_majors(wheel, install, release):
    assert main_job(install(wheel, release), "base").startswith("ok")


def lowest(requirements):
    return [requirement.partition(",")[0].replace(">=", "==") for requirement in requirements]


def test_the_lower_bounds_of_the_base_package(wheel, install):
    assert main_job(install(wheel, *lowest(PROJECT["dependencies"])), "base").startswith("ok with openai 2.")


def test_the_suite_passes_on_the_lower_bounds_of_the_extras_and_the_sdk(wheel, install):
    extras = [
        PROJECT["optional-dependencies"][name]
        for name in ("langchain", "llama-index", "pages", "mcp", "redis")
    ]
    sdk = [each for each in PROJECT["dependencies"] if each.startswith("openai")]
    pins = lowest(each for group in (*extras, sdk) for each in group)
    programs = install(wheel, *pins, "--group", f"{ROOT / 'pyproject.toml'}:dev")
    suites = ["tests/core", "tests/evidence", "tests/langchain", "tests/llama_index"]
    assert " passed" in run(programs / "pytest", "-q", "-n", "auto", "--maxprocesses", "4", *suites, cwd=ROOT)
