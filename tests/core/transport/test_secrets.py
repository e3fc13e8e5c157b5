import logging
import traceback

import openai
import pytest

from shannon_search import ShannonClient
from shannon_search.testing import RawReply
from tests.replies import QUESTION, WAYS, sse


@pytest.mark.parametrize("way", WAYS)
def test_no_openai_variable_changes_a_request(emulator, api, way, monkeypatch):
    WAYS[way](ShannonClient(api=api))
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", "theirs")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{emulator.base_url}/elsewhere")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer theirs\nX-Theirs: 1")
    WAYS[way](ShannonClient(api=api))
    assert emulator.requests[0] == emulator.requests[1]


@pytest.mark.parametrize("key", [None, "", " \n", "two words", "naïve"])
def test_an_unusable_key_names_the_variable(key, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "theirs")
    with pytest.raises(ValueError, match="SHANNON_API_KEY"):
        ShannonClient(api_key=key)


def test_a_blank_key_does_not_fall_back_to_the_variable(emulator):
    with pytest.raises(ValueError, match="blank"):
        ShannonClient(api_key="")


def test_pasted_values_work(emulator, monkeypatch):
    monkeypatch.setenv("SHANNON_API_KEY", " pasted-key\r\n")
    ShannonClient(base_url=f"{emulator.base_url}/\n", default_headers={"user-agent": "mine\n"}).search(
        QUESTION
    )
    headers = emulator.requests[0].headers
    assert (headers["authorization"], headers["user-agent"]) == ("Bearer pasted-key", "mine")


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("fault", ["401", "200", "event", "dropped"])
def test_the_key_is_in_no_error_or_log_even_if_the_server_repeats_it(emulator, api, way, fault, caplog):
    caplog.set_level(logging.DEBUG)
    echoed = {"error": {"message": f"Bad key {emulator.api_key}"}}
    faults = {
        "401": RawReply(echoed, status=401),
        "200": RawReply(echoed),
        "event": RawReply(sse(echoed)),
    }
    emulator.script(faults.get(fault, RawReply(status=None)))
    with pytest.raises(openai.OpenAIError) as caught:
        WAYS[way](ShannonClient(api=api))
    error = caught.value
    shown = [caplog.text, *traceback.format_exception(error), vars(error), error.__context__]
    if isinstance(error, openai.APIError):
        shown.append(dict(error.request.headers))
    if isinstance(error, openai.APIStatusError):
        shown += dict(error.response.headers), error.response.text
    assert emulator.api_key not in str(shown)


def test_secrets_are_in_no_repr_dump_or_validation_error(emulator):
    secrets = {
        "api_key": "s3cret",
        "store_url": "redis://:s3cret@127.0.0.1",
        "default_headers": {"X": "s3cret"},
    }
    client = ShannonClient(**secrets)
    with pytest.raises(ValueError, match="timeout") as caught:
        ShannonClient(**secrets, timeout=-1)
    assert (
        "s3cret" not in f"{client} {client!r} {client.model_dump()} {client.model_dump_json()} {caught.value}"
    )


def test_a_key_repeated_in_a_header_or_with_json_escapes_is_not_in_the_error(emulator):
    emulator.script(RawReply(rb'{"error": "Bad key abcd\/efgh"}', status=401, headers={"X-Key": "abcd/efgh"}))
    with pytest.raises(openai.AuthenticationError, match=r"Bad key \[API key\]") as caught:
        ShannonClient(api_key="abcd/efgh").search(QUESTION)
    assert caught.value.response.headers["x-key"] == "[API key]"
