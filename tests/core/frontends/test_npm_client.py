"""What the AI SDK's own client makes of the stream, and what it posts back."""

import json
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.responses import StreamingResponse

from shannon_search.frontends import ai_sdk
from tests.browser import run_node, serve
from tests.core.frontends import runs

pytestmark = pytest.mark.ai_sdk

SCRIPT = Path(__file__).with_name("chat.mjs").read_text("utf-8")


def converse(release, replies, **options):
    """Return the client's view of each reply, and the conversation that it posted last."""
    app, posted = FastAPI(), []

    @app.post("/")
    def chat(body: dict):
        posted.append(ai_sdk.messages_from(body))
        return StreamingResponse(ai_sdk.encode(replies[len(posted) - 1], **options), headers=ai_sdk.HEADERS)

    with serve(app) as url:
        command = ["node", "--input-type=module", "--eval", SCRIPT, release, url, *["Bees?"] * len(replies)]
        return json.loads(run_node(*command, input="")), posted[-1]


def parts(turn, kind):
    return [part for part in turn["parts"] if part["type"].startswith(kind)]


@pytest.fixture(scope="module", params=["ai", "ai-6", "ai-6.0.0"])
def release(request):
    return request.param


@pytest.fixture(scope="module")
def conversation(release):
    replies = [
        runs.agent(),
        runs.failing(KeyError("sk-secret")),
        runs.searching_model("Half \ud83d and 🐝", " dance [1].", finish_reason="tool_calls"),
        runs.searching_model("Bees."),
    ]
    return converse(release, replies, citations=release != "ai-6.0.0")


def test_an_agents_message_has_its_searches_sources_and_verdicts(conversation):
    turn = conversation[0][0]
    assert (turn["error"], turn["toolCalls"]) == (None, [])
    assert [(each["input"], each["state"]) for each in parts(turn, "tool-search_web")] == [
        ({"query": "bees"}, "output-available"),
        ({"query": "hives"}, "output-available"),
    ]
    assert [each["sourceId"] for each in parts(turn, "source-")] == ["1", "2", "3", "4"]
    assert [(each["text"], each["state"]) for each in parts(turn, "text")] == [
        ("🔎 Let me look.", "done"),
        (runs.TEXT, "done"),
    ]
    assert turn["markers"] == ["[1]", "[2, 3]", "[2, 3]", "[4]"]
    assert [
        (each["data"]["verdict"], each["data"].get("quote_url")) for each in parts(turn, "data-citation")
    ] == [
        ("supported", "https://bees.example/#:~:text=Bees%20dance."),
        ("supported", None),
        ("unchecked", None),
        ("not_found", None),
    ]
    assert turn["metadata"] == {"search_status": "found"}


def test_from_version_7_the_text_part_has_the_citations(release, conversation):
    citations = parts(conversation[0][0], "text")[-1].get("citations", [])
    quotes = [("1", "Bees dance."), ("2", "We keep two hives."), ("3", None), ("4", None)]
    assert [(each["source"]["id"], each.get("citedText")) for each in citations] == (
        quotes if release == "ai" else []
    )


def test_a_failure_is_the_chats_error_and_leaves_nothing_running(conversation):
    turn = conversation[0][1]
    assert turn["error"] == "The answer could not be completed."
    assert [part["state"] for part in turn["parts"] if "state" in part] == ["done", "output-error"]


def test_sources_may_follow_the_text(conversation):
    turn = conversation[0][2]
    assert (turn["error"], turn["answer"], turn["markers"]) == (
        None,
        "Half \ud83d and 🐝 dance [1].",
        ["[1]"],
    )


def test_what_the_client_posts_back_is_accepted(conversation):
    assert [each["content"] for each in conversation[1] if each["role"] == "assistant"] == [
        f"🔎 Let me look.\n\n{runs.TEXT}",
        "Let me look.",
        "Half \ufffd and 🐝 dance [1].",
    ]


def test_the_first_release_of_version_6_needs_the_citations_left_out():
    [turn], _ = converse("ai-6.0.0", [runs.agent()])
    assert "unrecognized_keys" in turn["error"]
