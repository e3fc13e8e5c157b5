import pytest

from shannon_search.testing import Reply
from tests.replies import SOURCES


@pytest.fixture
def cite(emulator, client):
    """Gives the answer for a scripted text."""

    def cite(text, annotations=(), sources=SOURCES):
        emulator.script(Reply(text, sources=sources, annotations=annotations))
        return client.search("question", on_no_sources="ignore")

    return cite
