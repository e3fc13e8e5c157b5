"""In any team, no citation names another source than its fact came from, and none is lost."""

import random

import pytest
from langgraph.checkpoint.memory import InMemorySaver

from langchain_shannon.middleware import steps
from tests.langchain.teams import (
    answer_searches,
    call,
    check_one_numbering,
    delegate,
    facts_of,
    make_team,
    plan,
    search,
)
from tests.langchain.test_teams import READ_NOTES, THREAD, WRITE_NOTE, cited, forget, resume_all


def random_steps(rng, depth, facts):
    """Return the steps of a plan, and add to `facts` those that it will find."""

    def random_call():
        topic = rng.choice("abcdefghijkl")
        match rng.choice(
            ["search", "search", "handbook", "encyclopedia", "notes", "pause", *["delegate"] * depth]
        ):
            case "search":
                facts.update(facts_of(topic))
                return search(topic)
            case "handbook":
                facts.add(f"book-{topic}")
                return call("handbook", topic)
            case "delegate":
                return delegate(*random_steps(rng, depth - 1, facts), to=rng.choice(["delegate", "cited"]))
            case "notes":
                return rng.choice([WRITE_NOTE, READ_NOTES])
            case name:
                return call(name, topic)

    return [[random_call() for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(1, 3))]


def restart():
    """Forget all that a process keeps outside the checkpointer."""
    steps._TEAMS.clear()
    steps._RECENT.clear()


@pytest.mark.parametrize("seed", range(15))
def test_random_teams_cite_every_fact_rightly(run, emulator, seed):
    answer_searches(emulator)
    rng = random.Random(seed)
    agent = make_team(2, checkpointer=InMemorySaver(), middleware=rng.choice([[], [forget]]))
    config = THREAD | {"max_concurrency": rng.choice([1, 8])}
    for _ in range(3):
        facts = set()
        state = run(agent, plan(*random_steps(rng, 2, facts), [READ_NOTES]), config)
        while "__interrupt__" in state:
            if rng.random() < 0.7:
                restart()
            state = run(agent, resume_all(state), config)
        assert cited(state) >= facts
        check_one_numbering(state)
