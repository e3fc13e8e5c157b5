"""The test suite passes with each dependency at its lower bound.

One environment cannot hold every bound: LlamaIndex and MCP ask for a newer Pydantic and jsonschema than this
package does. So there are two, and each test file runs in the older one that has what the file needs.
"""

import re

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from tests.package.environments import EXTRAS, PROJECT, PYPROJECT, ROOT, run, uv

pytestmark = pytest.mark.package

WHEELS_ONLY = "--only-binary=:all:"  # an old sdist may need a compiler, or fetch its sources from elsewhere
LOWEST = [WHEELS_ONLY, "--resolution=lowest-direct"]
ENVIRONMENTS = {"oldest": ["langchain-agents", "pages", "redis"], "all": ["all"]}
NEEDS_ALL = re.compile(r"llama_index|\bmcp\b|\bexamples\b|\btests\.browser\b")


def files_for(name):
    own_environments = [ROOT / "tests" / folder for folder in ("agents", "package")]
    return [
        path
        for path in sorted(ROOT.glob("tests/**/test_*.py"))
        if path.parent not in own_environments
        and bool(NEEDS_ALL.search(path.read_text("utf-8"))) == (name == "all")
    ]


@pytest.fixture(scope="module")
def pins():
    """For each environment, the oldest releases of what is declared, and the newest of what those need."""

    def resolve(extras):
        options = ["--no-annotate", "--no-header", *(f"--extra={extra}" for extra in extras)]
        return uv("pip", "compile", PYPROJECT, *LOWEST, *options).split()

    return {name: resolve(extras) for name, extras in ENVIRONMENTS.items()}


def test_each_lower_bound_is_a_release_that_gets_tested(pins):
    """The resolver passes over a bound that was withdrawn, or that another dependency rules out."""
    releases = [pin.split("==") for each in pins.values() for pin in each]
    tested = {(name, Version(version)) for name, version in releases}
    extras = [line for extra, lines in EXTRAS.items() if extra != "nli" for line in lines]
    untested = []
    for requirement in map(Requirement, PROJECT["dependencies"] + extras):
        name = canonicalize_name(requirement.name)
        bounds = {(name, Version(each.version)) for each in requirement.specifier if each.operator == ">="}
        if name != PROJECT["name"] and not bounds & tested:
            untested.append(str(requirement))
    assert untested == []


def test_the_base_package_works_alone(wheel, environment):
    environment.install(*LOWEST, "--requirements", PYPROJECT)
    environment.install("--no-deps", wheel)
    assert environment.do_main_jobs()


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_the_suite_passes(wheel, environment, pins, name):
    # Test tools are as new as the pins allow.
    environment.install(WHEELS_ONLY, wheel, *pins[name], "--group", f"{PYPROJECT}:dev")
    options = ["--tb=short", "--numprocesses=auto", "--maxprocesses=4", "-p", "no:cacheprovider"]
    options += ["-k", "not mypy"]  # slow, and about this package's own annotations
    run(environment.programs / "pytest", *options, *files_for(name), cwd=ROOT, stdout=None)
