import pytest

from shannon_search.evidence.passages import MAX_CHARACTERS, best_passages

FILLER = "\n".join(f"Paragraph {number} describes the weather over the river." for number in range(200))
TOLL, OPENING = "The toll is two euros.", "The bridge opened in 1966."
PAGE = "\n".join([FILLER, TOLL, "Buses pay more.", FILLER, OPENING, FILLER])


def test_a_short_page_is_given_whole():
    assert best_passages("One.\nTwo.", "bridge", []) == "One.\nTwo."


def test_matches_of_the_query_and_of_the_claims_come_verbatim_in_page_order():
    passages = best_passages(PAGE, "When did the bridge open?", ["The **toll** is 2 euros."])
    assert len(passages) <= MAX_CHARACTERS
    assert passages.index(TOLL) < passages.index(OPENING)
    assert all(part in PAGE for part in passages.split("\n\n"))


def test_a_match_comes_with_its_surroundings():
    assert f"{TOLL}\nBuses pay more." in best_passages(PAGE, "toll", [])


def test_claims_with_many_matches_do_not_crowd_out_the_others():
    claims = [f"Paragraph {number} describes the weather." for number in range(0, 200, 10)]
    passages = best_passages(PAGE, "toll", [*claims, OPENING])
    assert TOLL in passages
    assert OPENING in passages


def test_a_page_that_matches_nothing_gives_its_beginning():
    assert best_passages(PAGE, "penguins", []) == PAGE[:MAX_CHARACTERS]


def test_a_script_without_spaces_is_matched():
    page = "今天天气很好。" * 500 + "大桥于1966年通车。" + "河水流向大海。" * 500
    assert "大桥于1966年通车。" in best_passages(page, "大桥什么时候通车？", [])


@pytest.mark.parametrize("padding", ["word " * 1500, "x" * 7000 + " "])
def test_a_match_is_found_in_text_without_sentences(padding):
    passages = best_passages(f"{padding}penguins {padding}", "penguins", [])
    assert "penguins" in passages
    assert len(passages) <= MAX_CHARACTERS
