"""`with_structured_output` on replies that hold more, or less, than the JSON."""

import json
import pickle

import pytest
from langchain_core.exceptions import ModelRefusalError, OutputParserException
from pydantic import BaseModel

from langchain_shannon import ChatShannon
from shannon_search.testing import Reply
from tests.core.extraction.companies import called
from tests.replies import DATA, SOURCES


class Tag(BaseModel):
    tag: str


JSON = '{"tag": "use <think>this</think> one"}'
DRAFT = 'Perhaps ```json\n{"tag": "draft"}\n``` will do.'


@pytest.mark.parametrize("method", ["json_mode", "json_schema"])
@pytest.mark.parametrize("schema", [Tag, Tag.model_json_schema()], ids=["class", "dict"])
@pytest.mark.parametrize(
    "text", [JSON, f"<think>Hm.</think>{JSON}", f"\n<think>\n{DRAFT}\n</think>\n\n```json\n{JSON}\n```"]
)
def test_thinking_before_the_json_is_skipped_and_a_tag_in_a_string_stays(emulator, method, schema, text):
    emulator.script(Reply(text), Reply(text))
    chain = ChatShannon().with_structured_output(schema, method=method)
    streamed = [dict(each) for each in chain.stream("Which?")]
    assert dict(chain.invoke("Which?")) == streamed[-1] == {"tag": "use <think>this</think> one"}
    assert {"tag": "draft"} not in streamed


@pytest.mark.parametrize(
    "before", ["", "Here:\n", 'Say {"tag": "draft"}</think>\n', 'A stray: "quote</think>', f"{DRAFT}</think>"]
)
@pytest.mark.parametrize("tag", ["a", "</think>", 'a "b" </think> {"tag": 1}'])
def test_thinking_that_the_prompt_template_opened_is_skipped(emulator, before, tag):
    emulator.script(Reply(f"{before}```json\n{json.dumps({'tag': tag})}\n```"))
    assert ChatShannon().with_structured_output(Tag, method="json_mode").invoke("Which?") == Tag(tag=tag)


def test_a_draft_in_unfinished_thinking_is_not_the_answer(emulator):
    emulator.script(Reply(f"<think>{DRAFT}", finish_reason="length"))
    result = ChatShannon().with_structured_output(Tag, method="json_mode", include_raw=True).invoke("Which?")
    assert isinstance(result["parsing_error"], OutputParserException)
    assert result["raw"].text == f"<think>{DRAFT}"


@pytest.mark.parametrize("method", ["function_calling", "json_mode"])
@pytest.mark.parametrize("schema", [Tag, Tag.model_json_schema()], ids=["class", "dict"])
def test_a_refusal_raises_langchains_error_for_it(emulator, method, schema):
    emulator.script(*[Reply("I will not.", finish_reason="refusal")] * 2)
    chain = ChatShannon().with_structured_output(schema, method=method)
    for ask in chain.invoke, lambda question: list(chain.stream(question)):
        with pytest.raises(ModelRefusalError, match="I will not"):
            ask("Which?")


def test_the_chains_that_a_release_pickled_still_work(emulator):
    chains = pickle.loads((DATA / "stored/langchain-chains-1.pickle").read_bytes())
    model = chains["cited"].first.bound  # all of them share it
    model.base_url, model.api_key = emulator.base_url, emulator.env["SHANNON_API_KEY"]
    text = '{"input_tokens": 7}'
    reply = Reply(text, tool_calls=[{"name": "Usage", "arguments": text}], sources=SOURCES)
    emulator.script(called('{"data": [1.50]}'), *[reply] * 5)
    assert str(chains.pop("cited").invoke("Which?").data[0]) == "1.50"
    assert chains.pop("raw").invoke("Which?")["parsed"].input_tokens == 7
    assert [dict(chain.invoke("Which?"))["input_tokens"] for chain in chains.values()] == [7] * 4
