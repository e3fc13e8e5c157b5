import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer, Bibliography, Source
from shannon_search.citations.dropping import without_sources
from tests.replies import annotation

DATA = {"ranks": [1, 2], "grid": [[3], [9]], "note": 'Intro.\nThe "café" is old [2]. Use `a[1]`.', "n": "[3]"}
FRAMES = [
    "{}",
    "\n{}\n",
    "```json\n{}\n```",
    "```\n{}\n```\n",
    "<think>Is it [1]?</think>\n{}",
    "<think>\n\nHm.\n</think>\n\n```JSON\n{}\n```",
    "<think>Is it [1]?</think><think>No.</think>{}",
    "Here it is: {}",
    "Here it is:\n\n{}\n\nThat is all.",
]


@pytest.mark.parametrize("indent", [None, 4])
@pytest.mark.parametrize("frame", FRAMES)
def test_only_markers_in_strings_count(written, after_ten, frame, indent):
    text = frame.format(json.dumps(DATA, indent=indent))
    answer = written(text)
    assert [(each.number, each.claim) for each in answer.citations] == [(2, 'The "café" is old.'), (3, "")]
    assert answer.unresolved_numbers == []
    assert after_ten(answer).text == text.replace("old [2]", "old [12]").replace('"[3]"', '"[13]"')
    assert "site1" not in answer.to_html(sources="none")


@pytest.mark.parametrize(
    "text",
    [
        "[1, 2]",
        "[[1], [2]]",
        '{"a": [1], "b": [2',
        '{"a": [1], "b": "Cut',
        '{"a": [1]}\n{"a": [2]}',
        '{"[1]": 2}',
    ],
)
def test_arrays_keys_and_replies_cut_short_are_data(written, after_ten, text):
    assert (written(text).citations, after_ten(written(text)).text) == ([], text)


def test_json_that_prose_shows_as_code_is_code(written):
    answer = written('Write this [2]:\n\n```json\n{"path": "a[1]"}\n```')
    assert [each.number for each in answer.citations] == [2]


def test_an_annotation_does_not_make_an_array_a_marker(cite):
    assert cite('{"ranks": [1]}', [annotation(1, 10, 13)]).citations == []


def test_rendering_shows_the_data_as_it_is(written):
    html = written('{"a_b_": [1], "c": "*Old* \\"x\\" [2]."}').to_html()
    assert '{"a_b_": [1], "c": "*Old* \\"x\\" <a href="https://site2.example/"' in html


PIECES = [
    "[1]",
    "[2, 9]",
    "[3]",
    "\\",
    '"',
    "\n",
    " Word",
    ". ",
    "é",
    "。”",
    "😀",
    "`",
    "**",
    "- ",
    "]",
    "(",
    ")",
    ":",
]
strings = st.lists(st.sampled_from(PIECES)).map("".join)


@given(strings, strings, st.booleans(), st.sampled_from([None, 2]))
def test_whatever_rewrites_markers_leaves_valid_json(written, one, other, ensure_ascii, indent):
    answer = written(json.dumps({"n": [2, 3], "s": [one, other]}, ensure_ascii=ensure_ascii, indent=indent))
    bibliography = Bibliography(sources=[Source(number=1, title="", url="https://earlier.example/")])
    for changed in bibliography.add(answer), answer.compact(), without_sources(answer, [2, 3]):
        data = json.loads(changed.text)
        assert (data["n"], len(data["s"])) == ([2, 3], 2)
    assert len(Answer.from_text(answer.compact().text, answer.sources).citations) == len(answer.citations)
