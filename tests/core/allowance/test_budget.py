import asyncio
import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import openai
import pytest

from shannon_search import SearchLimitError
from shannon_search.call import NEW_BUDGET, Call
from tests.replies import CITED, QUESTION, UNSOURCED, status


class Budget:
    def __init__(self, left):
        self.left = left
        self._lock = threading.Lock()

    def take(self):
        with self._lock:
            if not self.left:
                raise SearchLimitError("The run's budget is spent.", datetime.now(UTC))
            self.left -= 1

    def give_back(self):
        with self._lock:
            self.left += 1


def call(client, budget, question=QUESTION):
    messages = [{"role": "user", "content": question}]
    token = NEW_BUDGET.set(lambda: budget)
    try:
        return Call(client, messages, {"web_search": True}, stream=False)
    finally:
        NEW_BUDGET.reset(token)


def test_parallel_calls_take_exactly_the_budget(emulator, make_client):
    client, budget = make_client(cache_ttl=60), Budget(3)

    def ask(n):
        with contextlib.suppress(SearchLimitError):
            return call(client, budget, f"{QUESTION} {n % 10}").answer()

    with ThreadPoolExecutor(20) as pool:
        answers = list(filter(None, pool.map(ask, range(20))))
    assert sorted(answer.cached for answer in answers) == [False] * 3 + [True] * 3
    assert len(emulator.requests) == client.searches_today() == 3


@pytest.mark.parametrize(
    ("reply", "cap", "left"),
    [(CITED, None, 0), (UNSOURCED, None, 0), (status(500), None, 0), (status(429), None, 1), (CITED, 0, 1)],
    ids=["found", "empty", "500", "429", "at the cap"],
)
def test_a_request_is_given_back_only_if_it_cannot_have_searched(emulator, make_client, reply, cap, left):
    emulator.script(reply)
    client = make_client(max_searches_per_day=cap, max_retries=0, on_no_sources="ignore")
    with contextlib.suppress(openai.OpenAIError):
        call(client, budget := Budget(1)).answer()
    assert budget.left == left


def test_those_who_wait_do_not_inherit_a_budgets_refusal(emulator, make_client):
    client, spent = make_client(cache_ttl=60), Budget(0)
    taking, refuse = threading.Event(), spent.take

    def refuse_slowly():
        taking.set()
        threading.Event().wait(0.2)
        refuse()

    spent.take = refuse_slowly
    with ThreadPoolExecutor(1) as pool:
        refused = pool.submit(call(client, spent).answer)
        assert taking.wait(30)
        assert asyncio.run(call(client, Budget(1)).aanswer()).sources
    assert isinstance(refused.exception(), SearchLimitError)
