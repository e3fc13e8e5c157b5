import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer
from shannon_search.citations.rewrite.pipeline import drop_sources

TABLE = "| City | Sky |\n|---|---|\n"


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("Old [1]. Red [2]. Tall [3]. Plain.", "Old [1]. Tall [3]. Plain."),
        ("Red [2]. Big [2]. Old [1]. Wide [2].", "Old [1]."),
        ("Red [2].", ""),
        ("Old [1, 2]. Red [2][3]. Big [1-3]. Tall [1], [2].", "Old [1]. Red [3]. Big [1, 3]. Tall [1]."),
        ("Wet [2] or dry [1], and hot (Source: [2]).", "Wet or dry [1], and hot."),
        ("Old [cite: 2, 3]. Red [2, 9].", "Old [cite: 3]."),
        ("Old [1].\n\nRed [2].\n\nTall [3].\n", "Old [1].\n\nTall [3].\n"),
        ("Old [1].\r\n\r\nRed [2].\r\n\r\nTall [3].", "Old [1].\r\n\r\nTall [3]."),
        ("Ways:\n- Train [1]\n- **Bus** [2]\n- Car [3]", "Ways:\n- Train [1]\n- Car [3]"),
        ("Old [1].\n\nWays:\n1. Bus [2]\n2. Car [2]\n\nTall [3].", "Old [1].\n\nTall [3]."),
        ("- Bus [2]\n    - Cheap [1]\n    - Slow [3]", "- Cheap [1]\n- Slow [3]"),
        ("> Old [1].\n>\n> Red [2].", "> Old [1]."),
        ("## Age\nOld [1].\n\n## Paint\nRed [2].\n\n## Size\nBig.", "## Age\nOld [1].\n\n## Size\nBig."),
        (TABLE + "| Porto | wet [2] |\n| Faro | dry [1] |", TABLE + "| Faro | dry [1] |"),
        (f"Old [1].\n\n{TABLE}| Porto | wet [2] |\n\nTall [3].", "Old [1].\n\nTall [3]."),
        ("| Sky [2] |\n|---|\n| dry [1] |", "| Sky |\n|---|\n| dry [1] |"),
        ("Old【1】.\n\n## Paint【1】\n\nRed【2】.", "Old【1】.\n\n## Paint【1】"),
        ("Ways【1】:\n- Bus【2】\n\nTall【3】.", "Ways【1】:\n\nTall【3】."),
        ("桥很红[2]。桥很长[1]。", "桥很长[1]。"),
        ("Old [1].\n\nSources:\n[1] Title 1\n[2] Title 2", "Old [1].\n\nSources:\n[1] Title 1"),
        ('{"n": [2], "a": "Old [1]. Red [2].", "b": "Big [2]."}', '{"n": [2], "a": "Old [1].", "b": ""}'),
        ('[\n  "Red [2].",\n  "Big [2]."\n]', '[\n  "",\n  ""\n]'),
    ],
)
def test_a_source_goes_with_what_rested_on_it_alone(written, text, left):
    assert drop_sources(written(text), [2]) == written(left, [1, 3])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("**Red [2]. Old [1].**", "**Old [1].**"),
        ("Old [1], say [the docs][2].\n\n[2]: https://site2.example/", "Old [1], say the docs."),
    ],
)
def test_markdown_that_reaches_into_a_dropped_part_is_mended(written, text, left):
    assert drop_sources(written(text), [2]).text == left


def test_verdicts_stay_and_unknown_numbers_change_nothing(written):
    answer = written("Red [2]. Old [1].")
    citations = [each.model_copy(update={"verdict": "supported"}) for each in answer.citations]
    answer = answer.model_copy(update={"citations": citations})
    assert [each.verdict for each in drop_sources(answer, {2}).citations] == ["supported"]
    assert drop_sources(answer, {9}) == answer


PIECES = [
    "[1]",
    " [2]",
    "[1, 2]",
    "[2, 9]",
    "([2])",
    " Word",
    ". Next",
    "\n- Item",
    "\n\n# Title",
    "\n\nMore",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_the_other_citations_stay_where_their_markers_are(written, text):
    before = written("Start" + text)
    after = drop_sources(before, [2])
    fresh = Answer.from_text(after.text, before.sources)
    assert [each.claim for each in after.citations] == [c.claim for c in before.citations if c.number != 2]
    spans = [[(c.number, c.start_index, c.end_index) for c in each.citations] for each in (after, fresh)]
    assert spans[0] == spans[1]
    assert all(c.claim_start <= c.start_index < c.end_index <= c.claim_end for c in after.citations)
