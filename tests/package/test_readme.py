"""The README's install lines work as they are written, with the pip that comes with Python."""

import ensurepip
import os
import re
import sys

import pytest

from tests.package.environments import ROOT, run

pytestmark = pytest.mark.package

LINES = re.findall(r"^pip install .*", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE)


def test_the_readme_shows_an_install_from_a_clone_and_one_from_a_git_url():
    assert {" @ git+" in line for line in LINES} == {False, True}


@pytest.mark.parametrize("line", LINES)
def test_an_install_line_works_in_a_new_environment(environment, line, request):
    extras = re.findall(r"[\w-]+", "".join(re.findall(r"\[.*?\]", line)[:1]))
    if {"redis", "all"} & set(extras):
        request.getfixturevalue("redis_url")
    run(sys.executable, "-m", "venv", environment.folder)
    assert environment.run("pip", "--version").split()[1] == ensurepip.version()

    run("sh", "-c", line, cwd=ROOT, PATH=f"{environment.programs}{os.pathsep}{os.environ['PATH']}")

    assert environment.do_main_jobs(*extras)
