"""In any team, no citation names another source than its fact came from, and none is lost in silence."""

import random
import warnings

import pytest

from llama_index.llms.shannon import acited_events
from llama_index.tools.shannon import answer_from_run
from tests.events import check, of_type
from tests.llama_index.teams import (
    KINDS,
    READ_NOTES,
    WRITE_NOTE,
    Thread,
    cited_facts,
    delegate,
    facts_of,
    make_team,
    respond,
    search,
)
from tests.replies import collected


def random_steps(rng, depth, facts, *, has_strangers):
    """Return the steps of a plan, and add to `facts` those that it will find in the thread's numbering."""
    names = ["search", "search", "handbook", "notes", *["cited"] * depth]
    if has_strangers:
        names += ["encyclopedia", *["by_hand"] * bool(depth)]

    def random_call():
        topic = rng.choice("abcdefghijkl")
        match name := rng.choice(names):
            case "search":
                facts.update(facts_of(topic))
                return search(topic)
            case "handbook":
                facts.add(f"book-{topic}")
            case "cited" | "by_hand":
                found = facts if name == "cited" else set()
                return delegate(*random_steps(rng, depth - 1, found, has_strangers=has_strangers), to=name)
            case "notes":
                return rng.choice([WRITE_NOTE, READ_NOTES])
        return [name, topic]

    return [[random_call() for _ in range(rng.randint(1, 3))] for _ in range(rng.randint(1, 2))]


async def read_events(run):
    events = await collected(acited_events(run))
    answer = check(events)
    assert len(of_type(events, "citation")) == len(answer.citations)  # none was taken back by a step
    return answer


@pytest.mark.parametrize("seed", range(12))
async def test_random_teams_cite_every_fact_rightly(emulator, seed):
    emulator.responder = respond
    rng, has_strangers = random.Random(seed), seed % 2
    thread = Thread(make_team(*rng.choices(KINDS, k=3)))
    for _ in range(3):
        facts = set()
        steps = [*random_steps(rng, 2, facts, has_strangers=has_strangers), [READ_NOTES]]
        if rng.random() < 0.25:  # a turn whose answer nobody reads
            await thread.run(*steps)
        else:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                lost = facts - cited_facts(
                    await rng.choice([answer_from_run, read_events])(thread.run(*steps))
                )
            has_warned = any("cited_tool" in str(each.message) for each in caught)
            assert has_warned or not lost
            assert has_strangers or not has_warned
            if rng.random() < 0.5:
                thread.trim()
        if rng.random() < 0.5:
            thread.restart()
