"""Markers that name a place in their source, such as `[2, p. 14]`."""

import json

import pytest

from shannon_search import Answer, Source
from shannon_search.events import AnswerEvent
from shannon_search.evidence import Gate, Verifier
from shannon_search.frontends import ai_sdk
from shannon_search.integration import disarm_markers

LOCATORS = [
    *("p. 14–15", "pp. 3, 7", "p.3", "p. xiv", "page 2", "Table 3", "Appendix B", "Abstract", "§ 5(1)"),
    *("S. 3 f.", "pág. 1", "с. 14", "3. oldal", "σ. 14", "ص 14", "पृ. 14", "第14页", "3頁", "14쪽"),
    *("12:30", "n° 14", "14 p.", "3rd paragraph", "“Results”", "Εισαγωγή"),
]


@pytest.mark.parametrize("locator", LOCATORS)
def test_a_locator_cites_nothing_itself_and_survives_renumbering_and_rendering(cite, after_ten, locator):
    answer = cite(f"Bees dance [2, {locator}]. They fly.")
    assert [(each.number, each.claim) for each in answer.citations] == [(2, "Bees dance.")]
    assert answer.unresolved_numbers == []
    assert after_ten(answer).text == f"Bees dance [12, {locator}]. They fly."
    assert answer.compact().text == f"Bees dance [1, {locator}]. They fly."
    assert f">[2, {locator}]</a>" in answer.to_html()


@pytest.mark.parametrize(
    ("marker", "numbers", "renumbered", "shown"),
    [
        ("[1, p. 2; 3, p. 1]", [1, 3], "[11, p. 2; 13, p. 1]", ["[1, p. 2]", "[3, p. 1]"]),
        ("[1, 2, p. 3]", [1, 2], "[11; 12, p. 3]", ["[1]", "[2, p. 3]"]),
        ("[2, p. 1; 2, p. 3]", [2], "[12, p. 1, p. 3]", ["[2, p. 1, p. 3]"]),
        ("[Source 1, p. 2; Source 3]", [1, 3], "[Source 11, p. 2; 13]", ["[1, p. 2]", "[3]"]),
        ("【2，第3页】", [2], "【12，第3页】", ["[2，第3页]"]),
        ("[2, see `a` 1]", [2], "[12, see `a` 1]", ["[2, see `a` 1]"]),
        ("[1, p. 2; 7, p. 3]", [1], "[11, p. 2][7?, p. 3]", ["[1, p. 2]"]),
        ("[7, p. 2]", [], "[7?, p. 2]", []),
    ],
)
def test_each_locator_stays_with_its_source(written, after_ten, marker, numbers, renumbered, shown):
    answer = written(f"Bees dance {marker}.")
    assert [each.number for each in answer.citations] == numbers
    assert all(f">{label}</a>" in answer.to_html() for label in shown)
    moved = after_ten(answer)
    assert moved.text == f"Bees dance {renumbered}."
    assert moved.citations == Answer.from_text(moved.text, moved.sources).citations
    assert [each.number - 10 for each in moved.citations] == numbers


@pytest.mark.parametrize(
    "brackets",
    [
        *("[1, n]", "[1, n - 1]", "[1, 2n]", "[1, ∞]", "[1, max]", "[1, None]", "[1, np.inf]", "[1, 2.5]"),
        *('[1, "a b"]', "[1, 2, ..., 9]", "[1, f(2)]", "[1, π]", "[1, $a + b + c$]", "[2019, p. 4]"),
        "[1, which says a good deal more about this than we can]",
    ],
)
def test_an_interval_a_list_or_a_remark_is_no_marker(written, after_ten, brackets):
    answer = written(f"It lies in {brackets}.")
    assert (answer.citations, after_ten(answer).text) == ([], answer.text)


@pytest.mark.parametrize("locator", ["p. 1–3", "pág. 3", "3頁"])
def test_a_locator_survives_in_json_that_escapes_it(written, after_ten, locator):
    answer = after_ten(written(json.dumps({"fact": f"Bees dance [2, {locator}]."})))
    assert json.loads(answer.text) == {"fact": f"Bees dance [12, {locator}]."}


def test_someone_elses_marker_with_a_locator_is_disarmed(written):
    shown = disarm_markers("It opened in 1966 [1, p. 2; 3, p. 4].")
    assert shown == disarm_markers(shown) == "It opened in 1966 [1?, p. 2; 3?, p. 4]."
    assert written(shown).citations == []


def test_a_citation_that_is_moved_to_another_source_loses_its_locator():
    sources = [Source(number=1, text="Bees dance."), Source(number=2, text="The bridge opened in 1966.")]
    answer = Answer.from_text("The bridge opened in 1966 [1, p. 4].", sources)
    assert Gate(Verifier()).apply(answer).text == "The bridge opened in 1966 [2]."


def test_a_front_end_gets_the_locator(written):
    lines = list(ai_sdk.encode([AnswerEvent(answer=written("Bees dance [1; 2, p. 4]."))]))
    chunks = [json.loads(line.removeprefix("data: ")) for line in lines if "data-citation" in line]
    assert [each["data"].get("locator") for each in chunks] == [None, "p. 4"]
