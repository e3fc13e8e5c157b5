"""An environment that holds this package and only what a script declares in its first lines."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).parents[2]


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


@contextmanager
def environment_for(script, folder):
    """Give a function that runs the environment's Python with arguments and variables."""
    python = folder / "venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    uv("venv", "--no-project", "--python", sys.executable, folder / "venv")
    uv("pip", "install", "--python", python, "--editable", ROOT, "--requirements", script)

    # Not the whole environment: a developer's keys must stay out, and under `CI` some frameworks
    # switch off by themselves what an example has to.
    inherited = {name: os.environ[name] for name in ("LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ}
    env = {**inherited, "HOME": str(folder), "USERPROFILE": str(folder), "PYTHONUTF8": "1"}
    yield lambda *arguments, **variables: run(python, *arguments, env=env | variables)
    shutil.rmtree(folder)  # pytest would keep three runs' worth, of over a gigabyte each.
