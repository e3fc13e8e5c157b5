"""A child that is forked while another thread is at work inherits no lock that it would wait for."""

import multiprocessing
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shannon_search import Answer, Bibliography, ShannonClient, Source
from shannon_search.testing import ShannonEmulator

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def fork_during(work, in_child):
    done = threading.Event()

    def keep_working():
        while not done.is_set():
            work()

    with ThreadPoolExecutor() as threads:
        working = [threads.submit(keep_working) for _ in range(2)]
        try:
            for _ in range(40):
                child = multiprocessing.get_context("fork").Process(target=in_child)
                child.start()
                child.join(60)
                child.kill()
                assert child.exitcode == 0
        finally:
            done.set()
    for each in working:
        each.result()


def test_a_child_can_use_a_sqlite_store_while_the_emulator_searches(tmp_path):
    words = [f"word{number}" for number in range(50)]
    (tmp_path / "page.txt").write_text(f"The {' '.join(words)} are here. " * 200)
    with ShannonEmulator(tmp_path) as emulator:
        options = {"api_key": emulator.api_key, "base_url": emulator.base_url}
        client = ShannonClient(**options)
        stored = ShannonClient(**options, store_url=f"sqlite:///{tmp_path / 'store.db'}")
        fork_during(lambda: client.search(" ".join(words)), stored.searches_today)


def test_a_child_can_use_a_bibliography_while_a_thread_adds_to_another():
    sources = [Source(number=n, title="Title", url=f"https://site{n}.example/") for n in range(1, 200)]
    answer = Answer.from_text("Bees dance [1].", sources)
    fork_during(lambda: Bibliography().add(answer), lambda: Bibliography().add(answer))
