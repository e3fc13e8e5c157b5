import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer, Bibliography, Source
from shannon_search.citations.rewrite.pipeline import drop_sources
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
    'Is it [1], or {{"a": 0}}?</think>\n{}',
    "Here is the JSON:\n```json\n{}\n```",
    "```\n{}\n```\n\nSources:\n- A book, https://other.example/",
    "Run `a[1]`:\n\n~~~JSON\n{}\n~~~\n\n```python\nb[1]\n```",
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
        '{"ranks": [1, 2], // c\n "x": 1 /* d */, "y": [3], ...}',
        "{'ranks': [1, 2], 'x': None, 'y': (True, [3])}",
        "It is:\n{ranks: [1, 2]}\n\nThat is all.",
    ],
)
def test_arrays_keys_and_replies_cut_short_are_data(written, after_ten, text):
    assert (written(text).citations, after_ten(written(text)).text) == ([], text)


@pytest.mark.parametrize(
    "code", ['```python\n{"path": "a[1]"}\n```', '```\n{"path": "a[1]"}.items()\n```', '    {"path": "a[1]"}']
)
def test_code_that_is_not_fenced_json_is_code(written, code):
    assert [each.number for each in written(f"Write this [2]:\n\n{code}").citations] == [2]


def test_fenced_json_beside_prose_cites_and_is_shown_as_code(written):
    answer = written('- Here [2]:\n  ```json\n  {"a": "Old [1]."}\n  ```\n- Red [3].')
    assert [each.claim for each in answer.citations] == ["Here:", "Old.", "Red."]
    assert '<code>{"a": "Old [1]."}\n</code>' in answer.to_html()


@pytest.mark.parametrize(
    "text", ["{'r': [1], 'n': 'Old [2].'}", '{"r": [1] // Old [2].\n}', "Old:\n[cite: 2]", "(Old) {a} [2]"]
)
def test_markers_in_and_beside_data_that_is_nearly_json_count(written, after_ten, text):
    assert after_ten(written(text)).text == text.replace("2]", "12]")


def test_a_marker_whose_brackets_are_escaped_counts(written, after_ten):
    answer = written(json.dumps({"n": "【注】旧【1】。新［2］"}))
    assert [each.claim for each in answer.citations] == ["【注】旧。", "新"]
    assert json.loads(after_ten(answer).text) == {"n": "【注】旧【11】。新［12］"}


def test_an_annotation_does_not_make_an_array_a_marker(cite):
    assert cite('{"ranks": [1]}', [annotation(1, 10, 13)]).citations == []


def test_rendering_shows_the_data_as_it_is(written):
    html = written('{"a_b_": [1], "c": "*Old* \\"x\\" [2]."}').to_html()
    assert '{"a_b_": [1], "c": "*Old* \\"x\\" <a href="https://site2.example/"' in html


PIECES = [
    "[1]",
    "[2, 9]",
    "[3]",
    "【2】",
    "【",
    "u3010",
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
    for changed in bibliography.add(answer), answer.compact(), drop_sources(answer, [2, 3]):
        data = json.loads(changed.text)
        assert (data["n"], len(data["s"])) == ([2, 3], 2)
    assert len(Answer.from_text(answer.compact().text, answer.sources).citations) == len(answer.citations)
