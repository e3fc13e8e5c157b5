from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer, Source
from shannon_search.citations.read.resolve import for_text
from tests.replies import annotation

A, B = "https://a.example/", "https://b.example/"


def checked(answer):
    check = {"verdict": "not_found", "quote": "A quote.", "reason": "The page says 1966."}
    return answer.model_copy(
        update={"citations": [each.model_copy(update=check) for each in answer.citations]}
    )


@pytest.mark.parametrize(
    "sources",
    [
        [Source(number=2, title="", url=B, cited=False), Source(number=1, title="", url=A, cited=True)],
        [{"number": 2, "url": B, "score": 0.5}, {"number": 1, "url": A}, {"number": 2, "url": B}],
        [{"index": 2, "url": B, "title": None}, {"index": 1, "url": A}],
        ({"url": url} for url in (A, B)),
    ],
    ids=["sources", "passages with numbers", "the API's form", "counted"],
)
def test_a_text_is_cited_against_sources_as_users_have_them(sources):
    answer = Answer.from_text("It is old [2]. It is new [7].", sources)
    assert [(each.url, each.claim) for each in answer.citations] == [(B, "It is old.")]
    assert {(each.url, each.cited) for each in answer.sources} == {(A, False), (B, True)}
    assert (answer.unresolved_numbers, answer.search_status) == ([7], "found")


@pytest.mark.parametrize(
    ("sources", "cause"),
    [([{"title": "A"}], "Source 1 .* 'url'"), ([{"url": A}, {"index": 1, "url": B}], "have the number 1")],
)
def test_sources_that_would_need_a_guess_are_refused(sources, cause):
    with pytest.raises(ValueError, match=cause):
        Answer.from_text("It is old [1].", sources)


def test_compact_numbers_the_cited_sources_by_first_use_and_keeps_verdicts(written):
    answer = checked(written("Old [12]. Red [4, 12]. New [1].", [4, 7, 12])).compact()
    assert answer.text == "Old [1]. Red [2, 1]. New [1?]."
    assert [(each.number, each.title) for each in answer.sources] == [(1, "Title 12"), (2, "Title 4")]
    assert answer.citations == checked(Answer.from_text(answer.text, answer.sources)).citations


def test_compact_gives_two_spellings_of_a_page_one_number():
    answer = Answer.from_text("Old [2]. Red [1, 2].", [{"url": A}, {"url": A + "?utm_source=x"}]).compact()
    assert (answer.text, len(answer.sources)) == ("Old [1]. Red [1].", 1)


PIECES = ["[1]", "[3, 2]", "[2-3]", "[3, 9]", "[9]", "【3】", "[Source 2]", " Word", ".", " 😀", "\n- Item"]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_a_compact_text_read_afresh_says_the_same(written, text):
    before = written("Start " + text)
    after = before.compact()
    fresh = Answer.from_text(after.text, after.sources)
    assert (fresh.citations, fresh.sources) == (after.citations, after.sources)
    assert [each.url for each in after.citations] == [each.url for each in before.citations]
    assert after.uncited_claims() == before.uncited_claims()
    assert after.compact() == after


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("It is old [1]. It is red. It is new [7].", ["It is red.", "It is new."]),
        ("It is old. [1] It is tall.\n\n[2]", []),
        ("# Bridges\n\n**Key facts**\n\nOther\n---\nIs it old? **Is it red?** 它老吗？", []),
        ("```\nIt is code.\n```\n\n`also code`\n\n$$x = 1$$\n\n---\n\nhttps://a.example", []),
        ("Two ways:\n- By train [1]\n- By bus", ["By bus"]),
        ("| City | Sky |\n|-|-|\n| Porto | wet [1] |\n| Faro | dry |", ["Faro | dry"]),
        ("It is old [1].\n\nSources\n[1] Title 1\n[9] A book\n\nIt is red.", ["It is red."]),
        ('{"ranks": [1], "a": "It is \\"old\\".", "b": "It is red [1]."}', ['It is "old".']),
        ("桥很长。1966年通车[2]。", ["桥很长。"]),
        ("", []),
    ],
)
def test_uncited_claims_are_the_statements_without_a_source(written, text, claims):
    assert written(text).uncited_claims() == claims


def test_claims_are_all_statements_in_text_order(written):
    answer = written("# Bridge\n\nIt opened [2] and is long [1, 2]. It is red. Is it? It is new [7].")
    assert [(each.text, each.numbers, each.verdict) for each in answer.claims] == [
        ("It opened and is long.", [2, 1], None),
        ("It is red.", [], None),
        ("It is new.", [], None),
    ]
    assert [answer.text[each.start_index : each.end_index] for each in answer.claims] == [
        "It opened [2] and is long [1, 2].",
        "It is red.",
        "It is new [7].",
    ]
    assert "claims" not in answer.model_dump()


def test_a_heading_or_a_question_that_cites_is_a_claim(written):
    assert [each.numbers for each in written("# An old bridge [1]\n\nIs it red [2]?").claims] == [[1], [2]]


def test_a_marker_that_only_an_annotation_shows_is_no_part_of_the_next_claim(cite):
    answer = cite("It is old.† It is red.", [annotation(1, 10, 11)])
    assert [(each.text, each.numbers) for each in answer.claims] == [("It is old.", [1]), ("It is red.", [])]


@pytest.mark.parametrize(
    ("verdicts", "verdict"),
    [
        (("not_found", "supported"), "supported"),
        (("unchecked", "supported"), "supported"),
        (("not_found", "unchecked"), "unchecked"),
        (("not_found", "not_found"), "not_found"),
    ],
)
def test_a_claim_has_the_best_verdict_of_its_citations(written, verdicts, verdict):
    answer = written("It is old [1, 2]. It is red.")
    citations = [a.model_copy(update={"verdict": b}) for a, b in zip(answer.citations, verdicts, strict=True)]
    assert [each.verdict for each in answer.model_copy(update={"citations": citations}).claims] == [
        verdict,
        None,
    ]


@given(st.lists(st.sampled_from([*PIECES, "\n\n# Title", "?", ". Next"])).map("".join))
def test_claims_do_not_overlap_and_hold_every_citation(written, text):
    answer = written("Start " + text)
    claims = answer.claims
    assert all(one.end_index <= other.start_index for one, other in pairwise(claims))
    assert {(each.start_index, number) for each in claims for number in each.numbers} == {
        (each.claim_start, each.number) for each in answer.citations
    }


def test_an_edit_that_changes_a_claims_sources_takes_its_verdicts_away(written):
    answer = checked(written("It is old [1] and red [2]."))
    assert for_text(answer, "It is old [1] and red.").citations[0].verdict is None


def test_an_edit_keeps_the_verdict_of_each_citation_whose_claim_and_source_stay(written):
    answer = checked(written("It is old [1]. It is red [2]. It is tall [3]."))
    edited = for_text(answer, "Well. It is old [1]. It is blue [2]. It is tall [1].\n")
    assert [(each.verdict, each.quote, each.reason) for each in edited.citations] == [
        ("not_found", "A quote.", "The page says 1966."),
        (None, None, None),
        (None, None, None),
    ]
