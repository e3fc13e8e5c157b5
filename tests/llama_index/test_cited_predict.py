"""`cited_predict`, and the framework's own structured prediction."""

import asyncio

import pytest
from llama_index.core import ChatPromptTemplate, PromptTemplate
from llama_index.core.callbacks import CallbackManager, TokenCountingHandler

from llama_index.llms.shannon import Shannon
from shannon_search import ExtractionError
from shannon_search.testing import Reply
from tests.core.extraction.companies import NORDWIND, QUESTION, Company, Founder, recorded
from tests.replies import collected

PROMPT = PromptTemplate("Who founded {name}, and when?")
WAYS = {
    "sync": lambda llm, *args: llm.cited_predict(Company, PROMPT, *args, name="Nordwind"),
    "async": lambda llm, *args: asyncio.run(llm.acited_predict(Company, PROMPT, *args, name="Nordwind")),
}


@pytest.mark.parametrize("way", WAYS)
def test_it_gives_what_the_client_gives_and_its_tokens_are_counted(emulator, client, api, way):
    emulator.script(NORDWIND, NORDWIND)
    counter = TokenCountingHandler(tokenizer=str.split)
    result = WAYS[way](Shannon(web_search=True, api=api, callback_manager=CallbackManager([counter])))
    assert [request.body["messages"] for request in emulator.requests] == [
        [{"role": "user", "content": QUESTION}]
    ]
    assert counter.total_llm_token_count == result.usage.total_tokens
    assert result == client.extract(QUESTION, Company)


def test_the_system_prompt_and_a_chat_template_go_before_the_question(emulator):
    emulator.script(NORDWIND)
    prompt = ChatPromptTemplate.from_messages([("system", "Be exact."), ("user", PROMPT.template)])
    Shannon(web_search=True, system_prompt="Be brief.").cited_predict(Company, prompt, name="Nordwind")
    assert [each["content"] for each in emulator.requests[0].body["messages"]] == [
        "Be brief.",
        "Be exact.",
        QUESTION,
    ]


@pytest.mark.parametrize("way", WAYS)
def test_it_needs_search_on_the_model_or_for_the_call(emulator, way):
    with pytest.raises(ValueError, match="web_search=True"):
        WAYS[way](Shannon())
    assert emulator.requests == []
    emulator.script(NORDWIND)
    assert WAYS[way](Shannon(), {"web_search": True}).search_status == "found"


@pytest.mark.parametrize("way", WAYS)
def test_bad_data_raises_with_the_sources_after_one_search(emulator, way):
    emulator.script(recorded({"founded": "long ago"}))
    with pytest.raises(ExtractionError, match="founded") as caught:
        WAYS[way](Shannon(web_search=True))
    assert (len(caught.value.answer.sources), len(emulator.requests)) == (3, 1)


async def last_of(stream):
    return (await collected(await stream))[-1]


@pytest.mark.parametrize(
    "predict",
    [
        lambda llm, *args: llm.structured_predict(*args),
        lambda llm, *args: asyncio.run(llm.astructured_predict(*args)),
        lambda llm, *args: list(llm.stream_structured_predict(*args))[-1],
        lambda llm, *args: asyncio.run(last_of(llm.astream_structured_predict(*args))),
    ],
    ids=["sync", "async", "stream", "astream"],
)
def test_prediction_from_text_skips_thinking(emulator, predict):
    text = '<think>Maybe {"fullName": "Tom"}?</think>\n{"fullName": "<think>Ada</think>"}'
    emulator.script(Reply(text), Reply(text))
    llm = Shannon(pydantic_program_mode="llm")
    assert predict(llm, Founder, PromptTemplate("Who?")).full_name == "<think>Ada</think>"
    assert emulator.requests[0].body.keys() <= {"model", "messages", "stream"}
    assert llm.complete("Who?").text == text
