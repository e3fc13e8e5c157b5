import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer, Source
from shannon_search.citations.read import stream as marker_stream
from shannon_search.integration import EventStream
from tests.core.citations.test_json_data import DATA as JSON_DATA
from tests.core.citations.test_json_data import FRAMES
from tests.core.citations.test_references import LISTS
from tests.events import check, kinds, of_type, spans, text_of
from tests.replies import DATA

SOURCES = [Source(number=n, title=f"Title {n}", url=f"https://site{n}.example/") for n in (1, 2, 3, 12)]
CASES = [
    case["text"]
    for name in ("citation", "marker", "render")
    for case in json.loads((DATA / f"{name}-cases.json").read_bytes())
]
UNDONE_LATER = [
    "See [1](https://x.example) and [2].",
    "See [the page [1] of it](https://x.example) and [2].",
    'See [it](https://x.example "page [1] of it") and [2].',
    "See [it][1] and [2].\n\nMore words [3].\n\n[1]: https://x.example",
    "See [1][it] and [2].\n\nMore words [3].\n\n[it]: https://x.example",
    '[it]: https://x.example\n  "page [1] of it"\n\nOld [2].',
    "Use `a[1] + b\nand c` here [2].",
    "Use `` a `b` c[1] d `` here [2].",
    "`a | b` [1] `c`\n-|-\n\nOld [2].",
    "Use <code>a[1] + b</code> and <pre>c[2] d\n\ne</pre> here [3].",
    "At https://x.example/?a[1]=2 and <https://x.example/b[2]c> it is [3].",
    "So $x[1] + y = 2$ and $$a[2] b\n\n= c$$ and $2 x[1] = y$ hold [3].",
    "So \\(x[1] or y\\) and \\[ a[2] b \\] hold [3].",
    "\\begin{align}\nx[1] y\n\nz\n\\end{align} holds [2].",
    'Old [2].\n\nData: {"a": [1], "b": "c [3] d"}\n\nRed [1].',
    '```json\n{"a": "Old [1]. It is"}\nx = 1\n```\n\nRed [2].',
    "~~~ [1]\ncode\n~~~ [2]\n\nRed [3].",
    "Old [1].\n\nSources: [1] Any title\n\nRed [2].",
    "1. Old [1] x\n   - Red [2] y\n\n         code[3] z\n\n     Big [3] x\n\n    code[1]",
    "> - Old [1] x\n>\n>       code[2] y\n>\n>   Big [3] x",
    *(f"It is old [2].\n\n{entries}\n\nIt is red [3]." for entries in LISTS),
    *(frame.format(json.dumps(JSON_DATA)) for frame in FRAMES if not frame.startswith("Is it")),
]


def stream_of(pieces, sources=SOURCES):
    """Return the events before the answer is known, and all of them."""
    stream = EventStream()
    early = stream.add_sources(sources)
    for piece in pieces:
        early += stream.add_text(piece)
    return early, early + stream.finish(Answer.from_text("".join(pieces), sources))


@pytest.mark.parametrize("text", CASES + UNDONE_LATER)
def test_no_citation_is_taken_back_wherever_the_text_is_cut(text):
    for pieces in [list(text), *([text[:cut], text[cut:]] for cut in range(len(text)))]:
        _, events = stream_of(pieces)
        check(events)
        assert not of_type(events, "step")


PIECES = [
    *(
        "[1]",
        " [2] ",
        "[2, 9]",
        "【3】",
        "[",
        "]",
        "(",
        ")",
        "(https://x.example)",
        "[a]",
        "[1]: ",
        "\\",
        "!",
    ),
    *("\n", "\n\n", "\r\n", " ", "    ", "- ", "1. ", "> ", "# ", "|", "-|-", "*", "`", "``", "```", "json"),
    *("$", "$$", "$5 ", "=", "\\(", "\\)", "\\[", "\\]", "<code>", "</code>", "<", ">", "<think>"),
    *("</think>", "[2, p. 4]", "[1, p. 4; 3, ", "p. 7"),
    *("{", "}", '{"a": ', '"', ",", ":", ".", "Sources:", "Title 1", "https://site1.example/", "word ", "桥"),
]


@given(
    st.lists(st.sampled_from(PIECES) | st.sampled_from(["[1] ", "word ", "\n"]), min_size=8), st.booleans()
)
def test_no_citation_is_taken_back_in_any_text(pieces, by_character):
    _, events = stream_of(list("".join(pieces)) if by_character else pieces)
    check(events)
    assert not of_type(events, "step")


PROSE = [
    "It is old [1]. It is red [2][3], and long [1, 2] too.",
    "It costs $5 [1] or $8.50 a day [2], and $3 million [3] in all.",
    "## Age [1] and more\n\nIt is **old** [1]. See `a[2]`, [this](https://x.example) and [sic] it [2] is so.",
    "Facts:\n\n1. **Age**\n   - It is old [1]\n   - It is red [2]\n2. It is long [3] too",
    "> It is old [1] and\n> red [2] too.",
    "| City | Sky |\n|---|---|\n| Porto [1] | wet [2] |\n| Faro [3] | dry |",
    "Note: [1] says so, as of 1966[2](Reuters) and later.",
    "```python\na[1]\n```\n\nA stray ` tick.\n\nIt is old [1] and red.",
    "## Sources\n\nCoal gives a third [1] of it.",
    "<think>Is it [2]? $$ `\n\n```</think>It is old [1] and red.",
    "It is old [1, p. 4] and red [2, S. 14–15; 3, Table 2] too.",
    "Many words. " * 400 + "It is old [1]. So it is.",
    "It is old [1]. " * 400 + "So it is.",
    "- Facts\n" + "  - It is old [1] and red\n" * 200,
    "| a |\n|---|\n" + "| old [1] and red |\n" * 200,
]


@pytest.mark.parametrize("text", PROSE, ids=range(len(PROSE)))
@pytest.mark.parametrize("piece", [r".", r"\s*\S+|\s+"], ids=["characters", "words"])
def test_in_prose_a_citation_comes_by_the_end_of_the_next_word(text, piece):
    early, events = stream_of(re.findall(piece, text, re.DOTALL))
    assert spans(of_type(early, "citation")) == spans(check(events).citations) != []
    length = 0
    for event in early:
        if event.type == "text":
            before, length = length, length + len(event.text)
        elif event.type == "citation":
            assert not re.search(r"\s[^\W\d]+\s", text[event.end_index : before])


def test_text_without_spaces_does_not_wait_for_one():
    early, _ = stream_of(list("桥很长[1]。它"))
    assert kinds(early) == "source text citation text"


@pytest.mark.parametrize(
    ("opening", "unit"),
    [
        ("", "Old [1]. "),
        ("", "Old [1].\n\n"),
        ("` ", "a [1] "),
        ('{"a": "', "Old [1]. "),
        ("", "[1] Title 1\n"),
    ],
)
def test_ten_times_the_text_is_read_at_most_twelve_times_as_much(monkeypatch, opening, unit):
    lengths, read = [], marker_stream.read_settled
    monkeypatch.setattr(
        marker_stream, "read_settled", lambda text, *rest: lengths.append(len(text)) or read(text, *rest)
    )
    stream_of([opening, *[unit] * 100])
    small = sum(lengths)
    stream_of([opening, *[unit] * 1000])
    assert 0 < sum(lengths) - small <= 12 * small


def test_reasoning_without_its_opening_tag_before_json_is_taken_back_by_a_step():
    _, events = stream_of(list('Is it [1] or not?</think>{"a": "Old [2]."}'))
    assert [each.number for each in check(events).citations] == [2]
    assert len(of_type(events, "step")) == 1


@pytest.mark.parametrize(
    ("pieces", "text"),
    [
        (["Sun \ud83d", "\ude00 [1] and", " more [2]"], "Sun 😀 [1] and more [2]"),
        (["Sun \ud83d", "", " [1] \ude00 and \ud83d"], "Sun \ufffd [1] \ufffd and \ufffd"),
    ],
)
def test_every_piece_can_be_encoded(pieces, text):
    _, events = stream_of(pieces)
    assert check(events).text == text_of(events) == text


def test_an_earlier_source_comes_only_before_its_first_citation_and_without_its_text():
    stream, sources = EventStream(), [Source(number=n, text=f"Secret {n}") for n in (1, 2)]
    stream.recall_sources(sources)
    events = stream.add_text("Old [2]. Red [2].") + stream.finish(
        Answer.from_text("Old [2]. Red [2].", sources)
    )
    check(events)
    assert kinds(events) == "text source citation answer"
    assert "Secret" not in "".join(event.model_dump_json() for event in events)


@pytest.mark.parametrize(
    ("final", "expected"),
    [
        ("Old [1]. Red [2].", "source text citation text citation answer"),
        ("New [1].", "source text citation step text citation answer"),
    ],
)
def test_an_answer_that_differs_from_the_stream_wins(final, expected):
    stream = EventStream()
    events = stream.add_sources(SOURCES) + stream.add_text("Old [1].")
    events += stream.finish(Answer.from_text(final, SOURCES))
    assert (check(events).text, kinds(events)) == (final, expected)
