import copy
import warnings

import pytest
from pydantic import ValidationError

import langchain_shannon
from llama_index.llms.shannon import Shannon
from shannon_search import ShannonClient
from tests.replies import QUESTION

CLASSES = [
    ShannonClient,
    Shannon,
    langchain_shannon.ChatShannon,
    langchain_shannon.ShannonRetriever,
    langchain_shannon.ShannonSearchTool,
]
WRONG = {"on_no_sources": "rase", "timeout": -1, "api_key": " ", "base_url": "ftp://x", "cache_tll": 5}


@pytest.mark.parametrize("cls", CLASSES)
@pytest.mark.parametrize(("name", "value"), WRONG.items())
def test_an_assignment_or_an_updated_copy_is_checked_as_construction_is(emulator, cls, name, value):
    made = cls()
    before = copy.copy(vars(made))
    with pytest.raises(ValidationError, match=name):
        setattr(made, name, value)
    with pytest.raises(ValidationError, match=name):
        made.model_copy(update={name: value})
    assert vars(made) == before


@pytest.mark.parametrize("cls", CLASSES)
def test_an_assigned_key_stays_secret(emulator, cls):
    made = cls()
    made.api_key = " another-key "
    assert made.api_key.get_secret_value() == "another-key"


def test_an_option_can_be_assigned_after_a_call(emulator):
    llm = langchain_shannon.ChatShannon(extra_body={"web_search": True})
    llm.invoke(QUESTION)
    llm.web_search, llm.max_tokens = False, 500
    llm.invoke(QUESTION)
    assert "web_search" not in emulator.requests[1].body
    assert emulator.requests[1].body["max_tokens"] == 500


ASK = {
    "langchain": lambda **params: langchain_shannon.ChatShannon().invoke(QUESTION, **params),
    "constructor": lambda **params: langchain_shannon.ChatShannon(extra_body=params).invoke(QUESTION),
    "llama-index": lambda **params: Shannon().complete(QUESTION, **params),
}


@pytest.mark.parametrize("way", ASK)
@pytest.mark.parametrize("typo", ["websearch", "web_serach", "webSearch", "WEB_SEARCH", "enable_web_search"])
def test_a_misspelt_web_search_draws_a_warning_and_is_still_sent(emulator, way, typo):
    with pytest.warns(UserWarning, match="web_search"):
        ASK[way](**{typo: True})
    assert emulator.requests[0].body[typo] is True


@pytest.mark.parametrize("way", ASK)
def test_a_domain_filter_where_it_cannot_act_draws_a_warning_and_is_still_sent(emulator, way):
    with pytest.warns(UserWarning, match="filters nothing"):
        ASK[way](exclude_domains=["a.example"])
    assert emulator.requests[0].body["exclude_domains"] == ["a.example"]


def test_other_unknown_fields_pass_in_silence(emulator):
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        ASK["langchain"](top_k=3, search_depth="deep")
    assert emulator.requests[0].body["top_k"] == 3
