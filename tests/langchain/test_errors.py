"""A prompt that is too long raises the error on which LangChain's middleware shortens it."""

import pickle

import openai
import pytest
from langchain_core.exceptions import ContextOverflowError, ModelInvalidRequestError

from langchain_shannon import ChatShannon
from shannon_search import IncompleteReplyError
from shannon_search.testing import RawReply
from tests.replies import sse

TOO_LONG = {"message": "Shorten it.", "code": "context_length_exceeded"}


@pytest.mark.parametrize(
    "error",
    [
        TOO_LONG,
        {"message": "Shorten it.", "type": "exceed_context_size_error"},
        {"type": "invalid_request_error", "message": "prompt is too long: 210000 tokens > 200000 maximum"},
        "This model's maximum context length is 4096 tokens.",
        "Your input exceeds the context window of this model.",
        "request (9000 tokens) exceeds the available context size (2048 tokens), try increasing it",
        "litellm.ContextWindowExceededError: litellm.BadRequestError",
        "Input tokens exceed the configured limit of 272000 tokens.",
        "The input token count (1200000) exceeds the maximum number of tokens allowed",
        "Input is too long for requested model.",
        "The input (9000 tokens) is longer than the model's context length (8192 tokens).",
        "Please reduce the length of the messages or completion.",
        "Your request exceeded model token limit: 8192",
        "Input validation error: `inputs` tokens + `max_new_tokens` must be <= 4096.",
        "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000",
    ],
)
def test_a_prompt_that_is_too_long_is_an_overflow_and_still_the_sdks_error(emulator, api, error):
    emulator.script(RawReply({"error": error}, status=400))
    with pytest.raises(ContextOverflowError) as caught:
        ChatShannon(api=api).invoke("Hi")
    assert isinstance(caught.value, openai.BadRequestError)
    assert isinstance(caught.value, ModelInvalidRequestError)
    assert caught.value.status_code == 400


@pytest.mark.parametrize(
    ("reply", "kind"),
    [
        (RawReply({"error": TOO_LONG}, status=413), openai.APIStatusError),
        (RawReply({"error": TOO_LONG}, status=500), openai.InternalServerError),
        (RawReply(sse({"error": TOO_LONG})), IncompleteReplyError),
    ],
    ids=["413", "500", "in the stream"],
)
async def test_an_overflow_is_never_retryable_and_survives_a_pickle(emulator, reply, kind):
    emulator.script(reply)
    with pytest.raises(kind) as caught:
        await ChatShannon(streaming=True, max_retries=0).ainvoke("Hi")
    for error in caught.value, pickle.loads(pickle.dumps(caught.value)):
        assert isinstance(error, ContextOverflowError)
        assert not error.is_retryable


@pytest.mark.parametrize(
    ("status", "message"),
    [
        (400, "max_tokens must be at least 1"),
        (400, "The tool's name is too long."),
        (400, "Unknown field: context_length"),
        (429, "Input tokens per minute exceed your plan's limit."),
        (504, "context deadline exceeded"),
    ],
)
def test_other_errors_are_no_overflow(emulator, status, message):
    emulator.script(RawReply({"error": {"message": message}}, status=status))
    with pytest.raises(openai.APIStatusError) as caught:
        ChatShannon(max_retries=0).invoke("Hi")
    assert not isinstance(caught.value, ContextOverflowError)
