import pytest

from shannon_search import Answer, Bibliography, Source
from shannon_search.testing import Reply
from tests.replies import SOURCES


@pytest.fixture
def cite(emulator, client):
    """Gives the answer for a scripted text."""

    def cite(text, annotations=(), sources=SOURCES):
        emulator.script(Reply(text, sources=sources, annotations=annotations))
        return client.search("question", on_no_sources="ignore")

    return cite


@pytest.fixture
def written():
    """Gives the answer for a text whose source n is "Title n" at `https://siten.example/`."""

    def written(text, numbers=(1, 2, 3)):
        sources = [{"number": n, "title": f"Title {n}", "url": f"https://site{n}.example/"} for n in numbers]
        return Answer.from_text(text, sources)

    return written


@pytest.fixture
def after_ten():
    """Renumbers an answer as if ten other pages had come before it."""

    def after_ten(answer):
        earlier = [Source(number=n, title="", url=f"https://earlier.example/{n}") for n in range(1, 11)]
        return Bibliography(sources=earlier).add(answer)

    return after_ten
