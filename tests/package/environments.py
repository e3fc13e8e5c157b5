"""New environments outside the checkout, and the project's own description of what goes in them."""

import os
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]
PYPROJECT = ROOT / "pyproject.toml"
PROJECT = tomllib.loads(PYPROJECT.read_text("utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
NOT_INHERITED = {
    "PYTHONPATH",  # would put the checkout in place of what was installed
    "PYTHONDONTWRITEBYTECODE",  # uv compiles nothing, so every process would compile all that it imports
}


def run(*command, cwd=None, stdout=subprocess.PIPE, **variables):
    """Return what a command prints. With `stdout=None` it goes to pytest, which shows it on a failure."""
    env = {name: value for name, value in os.environ.items() if name not in NOT_INHERITED} | variables
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=env, stdout=stdout, text=True)
    assert done.returncode == 0, done.stdout or "see the captured output"
    return done.stdout


def uv(*arguments):
    return run(sys.executable, "-m", "uv", *arguments, UV_LINK_MODE="copy")  # nltk refuses hard-linked files


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.programs = folder / "bin"

    def install(self, *requirements):
        if not self.programs.exists():
            uv("venv", "--no-project", "--python", sys.executable, self.folder)
        uv("pip", "install", "--python", self.folder, *requirements)

    def run(self, program, *arguments):
        return run(self.programs / program, *arguments, cwd=self.folder)

    def do_main_jobs(self, *extras):
        """Check that these extras work and that the others ask to be installed. Return openai's version."""
        return self.run("python", Path(__file__).with_name("main_jobs.py"), *extras).strip()
