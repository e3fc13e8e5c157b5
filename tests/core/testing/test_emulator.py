"""The emulator keeps the contract, as seen by the stock SDK and a bare HTTP client."""

import json
import urllib.error
import urllib.request

import openai
import pytest

from shannon_search import ShannonClient
from shannon_search.testing import ShannonEmulator
from tests.replies import QUESTION


@pytest.fixture
def ask(emulator):
    sdk = openai.OpenAI(api_key=emulator.api_key, base_url=emulator.base_url, max_retries=0)

    def ask(question=QUESTION, web_search=True, **params):
        messages = [{"role": "user", "content": question}]
        return sdk.chat.completions.create(
            model="m", messages=messages, extra_body={"web_search": web_search}, **params
        )

    return ask


def test_an_answer_cites_the_best_pages_and_serves_them(ask):
    reply = ask()
    message = reply.choices[0].message
    first = message.annotations[0].url_citation
    assert message.content[first.start_index : first.end_index] == "[1]"
    assert reply.sources[0] == {"index": 1, "title": "The 25 de Abril Bridge", "url": first.url}
    assert len({note.url_citation.url for note in message.annotations}) < len(reply.sources)
    with urllib.request.urlopen(first.url) as page:
        assert message.content.split(" [1]")[0] in page.read().decode()


def test_a_stream_ends_with_the_annotations_and_then_the_sources(ask):
    *words, annotated, last = (chunk.model_dump(exclude_none=True) for chunk in ask(stream=True))
    assert len(annotated["choices"][0]["delta"]["annotations"]) == 3
    assert (last["choices"][0]["finish_reason"], len(last["sources"])) == ("stop", 5)
    assert not any("sources" in each or "annotations" in each["choices"][0]["delta"] for each in words)


def test_not_even_headers_come_during_the_search(emulator, ask):
    emulator.search_delay = 30
    with pytest.raises(openai.APITimeoutError):
        ask(stream=True, timeout=0.3)
    assert ask(web_search=False, timeout=20).choices


def test_only_a_search_that_finds_something_uses_the_allowance(emulator, ask):
    emulator.daily_searches = 1
    replies = [ask("xylophone"), ask(web_search=False, tools=[{"type": "web_search"}]), ask(), ask()]
    assert [hasattr(reply, "sources") for reply in replies] == [False, False, True, False]
    assert "no language model" in replies[-1].choices[0].message.content
    assert emulator.searches == 1


@pytest.mark.parametrize(
    ("path", "headers", "body", "code"),
    [
        ("/chat/completions", {}, {"model": "m", "messages": [{"role": "user", "content": "q"}]}, 401),
        ("/messages", {"x-api-key": "k"}, {"model": "m"}, 400),
        ("/responses", {"x-api-key": "k"}, {}, 404),
    ],
)
def test_bad_requests_are_refused(emulator, path, headers, body, code):
    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.urlopen(
            urllib.request.Request(emulator.base_url + path, json.dumps(body).encode(), headers)
        )
    assert caught.value.code == code


def search_in(folder, question):
    with ShannonEmulator(folder) as emulator:
        return ShannonClient(api_key="key", base_url=emulator.base_url).search(question)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_files_work_as_people_save_them(tmp_path, encoding, newline):
    text = "---\nkind: note\n---\n# Café\n\n- The café’s terrace opens\n  at nine [4].\n- It shuts at dusk.\n"
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "my notes #1.MD").write_bytes(text.replace("\n", newline).encode(encoding))
    answer = search_in(tmp_path, 'When does the "cafe" terrace open? (NEAR OR *')
    assert (answer.text, answer.sources[0].title) == ("The café’s terrace opens at nine [1].", "Café")


def test_scripts_without_spaces_can_be_searched(tmp_path):
    (tmp_path / "tokyo.txt").write_text("東京は晴れです。", encoding="utf-8")
    assert search_in(tmp_path, "東京の天気").text == "東京は晴れです [1]。"


def test_a_folder_without_documents_is_an_error(tmp_path):
    with pytest.raises(ValueError, match="no readable"):
        ShannonEmulator(tmp_path)
