"""Processes that share a store."""

import contextlib
import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from shannon_search import SearchLimitError
from shannon_search.testing import RawReply
from tests.replies import QUESTION, eventually

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def started(count, work):
    workers = [multiprocessing.get_context("fork").Process(target=work) for _ in range(count)]
    for worker in workers:
        worker.start()
    return workers


def finish(workers):
    for worker in workers:
        worker.join(60)
        assert worker.exitcode == 0


def test_eight_processes_of_four_threads_racing_against_a_cap_of_fifty_make_fifty_searches(
    emulator, make_worker
):
    client = make_worker(max_searches_per_day=50)

    def ask(_):
        with contextlib.suppress(SearchLimitError):
            client.search(QUESTION)

    finish(started(8, lambda: list(ThreadPoolExecutor(4).map(ask, range(20)))))
    assert len(emulator.requests) == client.searches_today() == 50


def test_a_child_forked_while_the_store_is_in_use_can_use_it(emulator, make_worker):
    client = make_worker(max_searches_per_day=50)
    client.search(QUESTION)
    forked = threading.Event()

    def keep_counting():
        while not forked.wait(0.0001):
            client.searches_today()

    threading.Thread(target=keep_counting).start()
    workers = started(8, lambda: client.search(QUESTION))
    forked.set()
    finish(workers)
    assert client.searches_today() == 9


def test_the_run_of_empty_searches_is_shared(emulator, make_worker):
    client = make_worker(max_empty_searches=2, on_no_sources="ignore")
    finish(started(2, lambda: client.search("xylophone")))
    with pytest.raises(SearchLimitError):
        client.search(QUESTION)


@pytest.mark.parametrize("make_worker", ["sqlite", "redis_server"], indirect=True)
def test_a_search_is_shared_for_as_long_as_its_worker_lives(emulator, make_worker):
    client = make_worker(cache_ttl=60, timeout=None)
    emulator.script(RawReply(delay=60))
    [doomed] = started(1, lambda: client.search("How do bees dance?"))
    eventually(lambda: emulator.requests)
    doomed.kill()
    emulator.search_delay = 7  # longer than a lease
    workers = started(4, lambda: client.search(QUESTION))
    eventually(lambda: len(emulator.requests) == 2)
    time.sleep(0.1)
    emulator.search_delay = 0
    assert client.search("How do bees dance?").sources
    finish(workers)
    assert len(emulator.requests) == client.searches_today() == 3


def test_workers_that_run_out_of_time_together_make_one_search(emulator, make_worker):
    emulator.search_delay = 30
    together = multiprocessing.get_context("fork").Barrier(3)

    def work():
        together.wait()
        with pytest.raises(openai.APITimeoutError):
            make_worker(cache_ttl=60, total_timeout=8).search(QUESTION)

    finish(started(3, work))
    assert len(emulator.requests) == 1
