"""The live suite, proved against the emulator."""

import subprocess
import sys
from pathlib import Path

from tests.core.extraction.companies import recorded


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


def test_it_passes_in_six_searches_and_prints_the_readings(emulator):
    done = run_live()
    assert done.returncode == 0, done.stdout
    assert "Sources on message_delta: on the event" in done.stdout
    assert "A forced function on /messages searches: True" in done.stdout
    assert emulator.searches == 6


def test_it_fails_with_the_reason_when_the_allowance_is_spent(emulator):
    emulator.daily_searches = 0
    done = run_live()
    assert done.returncode == 1
    assert "allowance is spent" in done.stdout


def test_it_fails_on_a_service_that_does_not_search_when_a_function_is_forced(emulator):
    from_memory = recorded({"opened": 1966}, sources=())
    emulator.responder = lambda request: from_memory if "tool_choice" in request.body else None
    done = run_live()
    assert "2 failed" in done.stdout
    assert "a forced function stops the search" in done.stdout


def test_it_is_skipped_without_a_key():
    assert "13 skipped" in run_live().stdout
