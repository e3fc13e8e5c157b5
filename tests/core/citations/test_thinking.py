"""Reasoning that a model writes before its answer, in `<think>` tags."""

import pytest

THINKING = "<think>\nThe user asks. Source [2] may do.\n\n```\n# A plan\n</think>"


@pytest.mark.parametrize("before", [THINKING, f"\n{THINKING}\n\n", f"{THINKING}<THINK>No.</THINK> "])
@pytest.mark.parametrize("reply", ["Bees dance [1]. They fly.", '{"fact": "Bees dance [1]."}'])
def test_thinking_is_neither_shown_nor_a_claim_and_stays_in_the_text(cite, after_ten, before, reply):
    answer, plain = cite(before + reply), cite(reply)
    assert answer.text == before + reply
    assert (answer.to_markdown(), answer.to_html()) == (plain.to_markdown(), plain.to_html())
    assert [each.text for each in answer.claims] == [each.text for each in plain.claims]
    assert [answer.text[each.start_index : each.end_index] for each in answer.citations] == ["[1]"]
    assert after_ten(answer).text == before + reply.replace("[1]", "[11]")


def test_thinking_that_was_cut_off_leaves_nothing_to_show(written):
    answer = written("<think>Bees dance [1]. So")
    assert (answer.claims, answer.citations, answer.to_markdown(sources="none")) == ([], [], "")


def test_an_answer_about_the_tags_is_whole(written):
    answer = written("Models reason [1]. They open with <think> [2]. They close with </think> [3].")
    assert [each.numbers for each in answer.claims] == [[1], [2], [3]]
    assert "Models reason" in answer.to_html()
