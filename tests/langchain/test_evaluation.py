from datetime import UTC, datetime
from uuid import uuid4

import pytest
from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_openai import ChatOpenAI
from langsmith import Client, evaluate
from langsmith.schemas import Example

from langchain_shannon import (
    ChatShannon,
    ModelJudge,
    answer_from,
    citation_evaluator,
    cited_tool,
    create_cited_chain,
)
from langchain_shannon.middleware import ShannonMiddleware
from shannon_search.evidence import Verifier
from tests.judging import check_judge
from tests.langchain.test_gate import BEES, FALSE, HANDBOOK
from tests.langchain.test_middleware import Scripted, calling

WRITTEN = f"{BEES} [1]. {FALSE} [2]. It is good. It is cheap."


@pytest.mark.parametrize("vendor", ["shannon", "openai"])
def test_any_chat_model_can_judge(emulator, vendor):
    other = ChatOpenAI(model="judge", base_url=emulator.base_url, api_key="key")
    check_judge(ModelJudge(ChatShannon() if vendor == "shannon" else other), emulator)


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: ModelJudge(ChatShannon(web_search=True)), ValueError, "without web_search"),
        (lambda: ModelJudge("gpt"), TypeError, "must be a chat model"),
        (lambda: ModelJudge(ChatShannon(), max_concurrency=0), ValueError, "max_concurrency"),
        (lambda: citation_evaluator(Verifier), TypeError, "must be a Verifier"),
        (lambda: citation_evaluator()({"output": "A text [1]."}), ValueError, "hold no answer"),
    ],
)
def test_a_wrong_argument_is_named(emulator, make, error, cause):
    with pytest.raises(error, match=cause):
        make()


def make_agent():
    model = Scripted(replies=[calling("handbook", query="Tea?"), AIMessage(WRITTEN)])
    handbook = cited_tool(HANDBOOK, name="handbook", description="Search the handbook.")
    return create_agent(model, [handbook], middleware=[ShannonMiddleware()])


def make_chain():
    return create_cited_chain(Scripted(replies=[AIMessage(WRITTEN)]), [HANDBOOK])


TARGETS = {
    "an agent": make_agent,
    "a chain": make_chain,
    "a state": lambda: lambda inputs: make_agent().invoke(inputs),
    "a dumped state": lambda: (
        lambda inputs: {"messages": [each.model_dump() for each in make_agent().invoke(inputs)["messages"]]}
    ),
    "a message": lambda: lambda inputs: make_chain().invoke(inputs),
    "an answer": lambda: lambda inputs: answer_from(make_chain().invoke(inputs)),
    "an answer in a dict": lambda: (
        lambda inputs: {"n": 1, "answer": answer_from(make_chain().invoke(inputs))}
    ),
}


@pytest.mark.filterwarnings("ignore:.*upload_results")
@pytest.mark.parametrize("target", TARGETS)
def test_langsmith_scores_what_a_target_returns(emulator, target):
    example = Example(
        id=uuid4(), dataset_id=uuid4(), created_at=datetime.now(UTC), inputs={"messages": "Tea?"}
    )
    [row] = evaluate(
        TARGETS[target](),
        data=[example],
        evaluators=[citation_evaluator(Verifier())],
        upload_results=False,
        client=Client(emulator.base_url, api_key="key", auto_batch_tracing=False),
    )
    scores = {each.key: each.score for each in row["evaluation_results"]["results"]}
    assert scores == {"citation_recall": 0.25, "citation_precision": 0.5}
