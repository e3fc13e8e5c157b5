"""The pytest fixture, found through this package's entry point."""

from collections.abc import Iterator

import pytest

from shannon_search.testing.emulator import ShannonEmulator


@pytest.fixture
def shannon_emulator(monkeypatch: pytest.MonkeyPatch) -> Iterator[ShannonEmulator]:
    """A fresh emulator, with `SHANNON_API_KEY` and `SHANNON_API_BASE` pointing at it."""
    with ShannonEmulator() as emulator:
        for name, value in emulator.env.items():
            monkeypatch.setenv(name, value)
        yield emulator
