import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from shannon_search import ShannonClient

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="session")
def _ctrl_c_is_heard():
    """A shell's background job ignores Ctrl-C, and the programs that tests start would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture(autouse=True)
def _no_real_service(request, monkeypatch):
    """Keep a developer's own key and tracing out of every test but the live ones."""
    if not request.node.get_closest_marker("live"):
        for name in list(os.environ):
            if name.startswith(("SHANNON_", "LANGSMITH_", "LANGCHAIN_", "LC_OUTPUT")):
                monkeypatch.delenv(name)


@pytest.fixture
def emulator(_no_real_service, shannon_emulator):
    return shannon_emulator


@pytest.fixture
def client(emulator):
    with ShannonClient() as client:
        yield client


@pytest.fixture(params=["chat_completions", "messages"])
def api(request):
    return request.param
