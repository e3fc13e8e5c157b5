"""The user's own HTTP client, of either library, whichever of them the SDK is built on."""

import itertools

import openai
import pytest

from shannon_search import ShannonClient
from shannon_search.testing import RawReply
from tests.replies import QUESTION, WAYS, status, unused_port


@pytest.fixture(params=["httpx", "httpx2"])
def library(request):
    return pytest.importorskip(request.param)


@pytest.fixture
def make_client(emulator, library):
    with library.Client(follow_redirects=True) as plain:
        yield lambda **options: ShannonClient(
            http_client=plain, http_async_client=library.AsyncClient(follow_redirects=True), **options
        )


@pytest.mark.parametrize("way", WAYS)
def test_it_searches_and_retries(emulator, make_client, way):
    emulator.script(status(429))
    assert WAYS[way](make_client()).sources


@pytest.mark.parametrize("way", ["search", "astream"])
@pytest.mark.parametrize(
    ("reply", "error"),
    [
        (status(401), openai.AuthenticationError),
        (RawReply(status=None), openai.APIConnectionError),
        (RawReply(delay=30), openai.APITimeoutError),
        (RawReply(status=307, headers={"Location": "/v1/messages"}), openai.APIStatusError),
        (RawReply(itertools.repeat(b"x" * 2**20), status=500), openai.InternalServerError),
    ],
    ids=["401", "dropped", "silence", "redirect", "endless error"],
)
def test_its_failures_are_the_sdks_errors(emulator, make_client, way, reply, error):
    emulator.script(reply)
    with pytest.raises(error):
        WAYS[way](make_client(timeout=1 if reply.delay else 30))
    assert len(emulator.requests) == 1


def test_no_connection_costs_nothing_and_its_cause_holds_no_key(make_client):
    client = make_client(base_url=f"http://127.0.0.1:{unused_port()}", max_retries=0)
    with pytest.raises(openai.APIConnectionError, match="ConnectError") as caught:
        client.search(QUESTION)
    assert "authorization" not in caught.value.__cause__.request.headers
    assert client.searches_today() == 0


def test_a_hook_that_raises_for_the_status_changes_nothing(emulator, library):
    emulator.script(status(429), status(401))
    hooks = {"response": [library.Response.raise_for_status]}
    with library.Client(event_hooks=hooks) as own, pytest.raises(openai.AuthenticationError):
        ShannonClient(http_client=own).search(QUESTION)
