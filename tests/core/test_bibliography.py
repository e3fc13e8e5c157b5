import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer, Bibliography, Source
from tests.replies import SOURCES, annotation


def listed(*names):
    return [{"url": f"https://site.example/{name}", "title": str(name)} for name in names]


def holding(*names):
    bibliography = Bibliography()
    bibliography.add(
        Answer(text="", sources=[Source(number=n, **each) for n, each in enumerate(listed(*names), 1)])
    )
    return bibliography


def test_a_url_keeps_its_first_number_and_new_ones_take_the_next(cite):
    bibliography = Bibliography()
    first = cite("Old [1].", sources=listed("a", "b"))
    assert bibliography.add(first) == first
    second = bibliography.add(cite("Red [1]. Tall [2]. Both [1-2]. Not `x[1]`.", sources=listed("c", "b")))
    assert second.text == "Red [3]. Tall [2]. Both [3, 2]. Not `x[1]`."
    assert [(source.number, source.title) for source in second.sources] == [(2, "b"), (3, "c")]
    assert [(each.number, each.title, each.cited) for each in bibliography.sources] == [
        (1, "a", True),
        (2, "b", True),
        (3, "c", True),
    ]


def test_an_unresolved_marker_never_comes_to_name_a_source(cite):
    bibliography = holding("a", "b")
    assert (
        bibliography.add(cite("Old [2]. Red [1, 9].", sources=listed("c"))).text == "Old [2?]. Red [3][9?]."
    )
    unsourced = bibliography.add(cite("Made up [1].", sources=()))
    assert (unsourced.text, unsourced.citations, unsourced.search_status) == (
        "Made up [1?].",
        [],
        "no_sources",
    )


def test_one_url_under_two_numbers_gets_one(cite):
    answer = Bibliography().add(cite("Old [1, 2]. Red [2].", sources=listed("a", "a")))
    assert (answer.text, len(answer.citations), len(answer.sources)) == ("Old [1]. Red [1].", 2, 1)


def test_a_marker_of_unknown_form_keeps_its_form(cite):
    answer = holding(*"abcdefghi").add(cite("Old (1). Red †.", [annotation(1, 4, 7), annotation(2, 13, 14)]))
    assert [(each.number, answer.text[each.start_index : each.end_index]) for each in answer.citations] == [
        (10, "(10)"),
        (11, "†"),
    ]


@given(
    st.lists(st.sampled_from(["[1]", "[2, 3]", "[1-3]", "[3, 9]", "[9]", " Word", ".", " 😀", "\n- "])).map(
        "".join
    ),
    st.lists(st.sampled_from([*range(1, 15)]), unique=True),
)
def test_text_spans_claims_and_sources_stay_in_step(cite, text, earlier):
    before = cite("Start " + text, sources=SOURCES)
    bibliography = holding(*earlier)
    after = bibliography.add(before)
    assert [(each.url, each.claim) for each in after.citations] == [
        (each.url, each.claim) for each in before.citations
    ]
    # Read afresh, the new text gives the same citations.
    fresh = cite(
        after.text, sources=[{"index": each.number, "url": each.url} for each in bibliography.sources]
    )
    places = [
        [(c.number, c.url, c.start_index, c.end_index) for c in each.citations] for each in (after, fresh)
    ]
    assert places[0] == places[1]
    for old, new in zip(before.citations, after.citations, strict=True):
        letters = [
            filter(str.isalpha, a.text[c.claim_start : c.claim_end]) for a, c in ((before, old), (after, new))
        ]
        assert list(letters[0]) == list(letters[1])
        assert new.claim_start <= new.start_index < new.end_index <= new.claim_end
    assert bibliography.add(after) == after


def test_threads_agree_on_the_numbers(cite):
    answers = [cite("Old [1][2].", sources=listed(n, n + 1)) for n in range(60)]
    bibliography = Bibliography()
    with ThreadPoolExecutor(12) as pool:
        added = list(pool.map(bibliography.add, answers * 5))
    assert [source.number for source in bibliography.sources] == list(range(1, 62))
    assert all(bibliography.sources[c.number - 1].url == c.url for answer in added for c in answer.citations)


@pytest.mark.parametrize(
    "reopen",
    [
        lambda each: Bibliography.model_validate_json(each.model_dump_json()),
        lambda each: pickle.loads(pickle.dumps(each)),
    ],
)
def test_a_stored_bibliography_goes_on_where_it_was(cite, reopen):
    reopened = reopen(holding("a", "b"))
    assert reopened == holding("a", "b")
    assert reopened.add(cite("Old [1][2].", sources=listed("b", "c"))).text == "Old [2][3]."


def test_a_stored_list_with_a_gap_is_refused():
    with pytest.raises(ValueError, match="numbered 1, 2, 3"):
        Bibliography(sources=[Source(number=2, title="", url="https://site.example")])


def test_an_agents_final_text_resolves_against_the_whole_list():
    answer = holding("a", "b").resolve("It is red [2]. It is new [3].")
    assert [(each.title, each.claim) for each in answer.citations] == [("b", "It is red.")]
    assert ([source.cited for source in answer.sources], answer.unresolved_numbers) == ([False, True], [3])
    assert Bibliography().resolve("Made up [1].").search_status == "no_sources"


def citing(*urls):
    return Answer.from_text(f"Old [1-{len(urls)}].", [{"url": url} for url in urls])


def test_spellings_of_one_page_share_its_number_and_its_first_url():
    bibliography, first = Bibliography(), "https://A.example/x?utm_source=chat"
    bibliography.add(citing(first))
    answer = bibliography.add(citing("https://a.example/X", "https://a.example:443/x#:~:text=old"))
    assert answer.text == "Old [2, 1]."
    assert answer.citations[1].url == answer.sources[0].url == bibliography.sources[0].url == first


def test_a_stored_list_with_two_spellings_of_a_page_keeps_both_numbers():
    urls = "https://a.example/x", "https://a.example/x?utm_source=chat"
    bibliography = Bibliography.model_validate({"sources": citing(*urls).model_dump()["sources"]})
    answer = bibliography.add(citing(urls[1], "https://A.example/x", "https://b.example/"))
    assert answer.text == "Old [2, 1, 3]."


@pytest.mark.parametrize("duplicate", [Bibliography.model_copy, copy.copy, copy.deepcopy])
def test_a_copy_goes_on_by_itself(cite, duplicate):
    original = holding("a")
    other = duplicate(original)
    assert other.add(cite("Old [1].", sources=listed("b"))).text == "Old [2]."
    assert original == holding("a")
    assert original.add(cite("Old [1][2].", sources=listed("c", "b"))).text == "Old [2][3]."


def test_the_numbering_follows_sources_however_they_were_changed(cite):
    assigned, edited, model = holding("a", "b"), holding("a", "b"), holding("b")
    assigned.sources = model.sources
    edited.sources[:] = model.sources
    for each in assigned, edited, holding("a", "b").model_copy(update={"sources": model.sources}):
        assert each.add(cite("Old [1][2].", sources=listed("a", "b"))).text == "Old [2][1]."
    assert model == holding("b")


def test_a_change_that_breaks_the_numbering_is_refused(cite):
    bibliography = holding("a", "b")
    with pytest.raises(ValueError, match="numbered 1, 2, 3"):
        bibliography.sources = bibliography.sources[1:]
    del bibliography.sources[0]
    with pytest.raises(ValueError, match="numbered 1, 2, 3"):
        bibliography.add(cite("Old [1]."))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("【1】(above)", "【11】(above)"),
        ("【1, 9】(above)", "【11】【9?】(above)"),
        ("[^1]", "[^11]"),
        ("\\[1\\] \\[9\\]", "\\[11\\] \\[9?\\]"),
        ("[cite: 1-2]", "[cite: 11, 12]"),
        ("【2†source】", "【12†source】"),
    ],
)
def test_a_renumbered_marker_keeps_its_form(written, after_ten, old, new):
    answer = after_ten(written(f"It is old {old}."))
    assert answer.text == f"It is old {new}."
    assert Answer.from_text(answer.text, answer.sources).citations == answer.citations
