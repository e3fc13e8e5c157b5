"""The live suite, proved against the emulator."""

import subprocess
import sys
from pathlib import Path


def run_live():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-m",
        "live",
        str(Path(__file__).with_name("test_contract.py")),
    ]
    return subprocess.run(command, capture_output=True, text=True)


def test_it_passes_in_four_searches_and_prints_the_readings(emulator):
    done = run_live()
    assert done.returncode == 0, done.stdout
    assert "Sources on message_delta: on the event" in done.stdout
    assert emulator.searches == 4


def test_it_fails_with_the_reason_when_the_allowance_is_spent(emulator):
    emulator.daily_searches = 0
    done = run_live()
    assert done.returncode == 1
    assert "allowance is spent" in done.stdout


def test_it_is_skipped_without_a_key():
    assert "11 skipped" in run_live().stdout
