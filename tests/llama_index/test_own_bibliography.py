"""An agent whose tool has the user's own bibliography, which other code may share."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.tools import FunctionTool
from llama_index.core.workflow import Context

from llama_index.llms.shannon import Shannon
from llama_index.tools.shannon import ShannonToolSpec
from shannon_search import Bibliography
from tests.llama_index.teams import (
    ALL_FACTS,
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
    wrap_by_hand,
)

pytestmark = pytest.mark.filterwarnings("error:The answer's")
LOOK_UP = ["encyclopedia", "x"]


@pytest.fixture(autouse=True)
def _copier(emulator):
    emulator.responder = respond


def team_with_subagent(bibliography, kind=FunctionAgent):
    notes = []
    by_hand = FunctionTool.from_defaults(
        wrap_by_hand(make_team(kind, notes=notes, bibliography=bibliography))
    )
    return make_team(kind, notes=notes, tools=[by_hand], bibliography=bibliography)


def ask_by_hand(*steps):
    return delegate(*steps, to="by_hand")


@pytest.mark.parametrize("kind", KINDS)
async def test_a_subagent_that_is_wrapped_by_hand_links_if_it_shares_the_bibliography(kind):
    thread = Thread(team_with_subagent(Bibliography(), kind))
    answer = await thread.ask([ask_by_hand([search("a")]), search("b"), ask_by_hand([search("c")])])
    assert (cited_facts(answer), answer.unresolved_numbers) == (facts_of(*"abc"), [])


async def test_the_notes_of_such_a_subagent_link_after_a_restart():
    bibliography, notes = Bibliography(), []
    await Thread(make_team(notes=notes, bibliography=bibliography)).ask([search("a")], [WRITE_NOTE])
    reopened = Bibliography.model_validate_json(bibliography.model_dump_json())
    thread = Thread(make_team(notes=notes, bibliography=reopened))
    assert cited_facts(await thread.ask([search("b")], [READ_NOTES])) == facts_of("a", "b")


async def test_other_code_may_find_the_same_page_on_any_thread_and_reword_it(client):
    bibliography = Bibliography()

    def research(query: str) -> str:
        with ThreadPoolExecutor() as pool:
            answer = pool.submit(lambda: bibliography.add(client.search(query))).result()
        return f"**蜜蜂**会跳舞【{answer.citations[0].number}】。"

    tool = FunctionTool.from_defaults(research)
    thread = Thread(make_team(tools=[tool], bibliography=bibliography))
    assert cited_facts(await thread.ask([search("a")], [["research", "a"]])) == facts_of("a")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("is_read", [True, False])
async def test_a_tool_may_reword_what_it_is_passed(kind, is_read):
    tool = FunctionTool.from_defaults(lambda query: query.replace("holds", "gilt"), "translate")
    thread = Thread(make_team(kind, tools=[tool], bibliography=Bibliography()))
    await (thread.ask if is_read else thread.run)([search("a")], [["translate", ALL_FACTS]])
    assert cited_facts(await thread.ask()) == facts_of("a")


async def test_a_subclass_may_return_a_text_of_its_own():
    class Spec(ShannonToolSpec):
        async def asearch_web(self, query):
            return (await super().asearch_web(query)).text

    agent = FunctionAgent(tools=Spec(bibliography=Bibliography()).to_tool_list(), llm=Shannon())
    assert cited_facts(await Thread(agent).ask([search("a")], [search("b")])) == facts_of("a", "b")


@pytest.mark.parametrize("kind", KINDS)
async def test_footnotes_link_to_nothing_also_after_a_restart(kind):
    bibliography = Bibliography()
    before = Thread(make_team(kind, bibliography=bibliography))
    await before.ask([search("a")])
    thread = Thread(make_team(kind, bibliography=Bibliography(**bibliography.model_dump())))
    thread.restart(before.dump())
    with pytest.warns(UserWarning, match="cited_tool"):
        assert cited_facts(await thread.ask([search("a")], [LOOK_UP], [search("b")])) == {"a-3", "b-3"}


async def test_footnotes_beside_a_subagent_are_told_by_a_number_that_only_the_thread_knew():
    thread = Thread(team_with_subagent(Bibliography()))
    with pytest.warns(UserWarning, match="cited_tool"):
        answer = await thread.ask([search("a")], [ask_by_hand([search("b")])], [LOOK_UP])
    assert (cited_facts(answer), answer.unresolved_numbers) == ({"a-3", "b-3"}, [1, 2, 5])


async def test_threads_side_by_side_may_share_one_bibliography():
    agent = team_with_subagent(Bibliography())
    runs = [Thread(agent).ask([search("a"), ask_by_hand([search(each)])]) for each in "ab"]
    assert [cited_facts(each) for each in await asyncio.gather(*runs)] == [facts_of("a"), facts_of("a", "b")]


async def test_passages_in_the_memory_keep_their_links_with_a_new_context():
    thread = Thread(make_team(bibliography=Bibliography()))
    await thread.ask([["handbook", "a"]])
    thread.context = Context(thread.agent)
    assert cited_facts(await thread.ask([search("b")])) == {"book-a", *facts_of("b")}


async def test_two_tools_with_a_bibliography_each_share_the_first():
    [news] = ShannonToolSpec(bibliography=Bibliography()).to_tool_list()
    news.metadata.name = "news"
    thread = Thread(make_team(tools=[news], bibliography=Bibliography()))
    assert cited_facts(await thread.ask([["news", "a"]], [search("b")])) == facts_of("a", "b")
