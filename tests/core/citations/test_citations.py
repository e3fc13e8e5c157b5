import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from shannon_search import Answer
from tests.replies import DATA, annotation

CASES = [
    case for name in ("citation", "marker") for case in json.loads((DATA / f"{name}-cases.json").read_bytes())
]


def markers(answer):
    return [(each.number, answer.text[each.start_index : each.end_index]) for each in answer.citations]


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_the_reported_faults_of_other_products(cite, case):
    answer = cite(
        case["text"],
        [annotation(a["source"], a["start_index"], a["end_index"]) for a in case.get("annotations", ())],
        [
            {"index": n, "title": f"Page {n}", "url": f"https://site.example/{n}"}
            for n in case["source_numbers"]
        ],
    )
    assert markers(answer) == [(each["number"], each["marker"]) for each in case["citations"]]
    assert [each.claim.rstrip(".。") for each in answer.citations] == [
        each["claim"] for each in case["citations"]
    ]
    assert answer.unresolved_numbers == case["unresolved_numbers"]
    assert {source.number for source in answer.sources if source.cited} == {n for n, _ in markers(answer)}


@pytest.mark.parametrize(
    ("marker", "numbers"),
    [
        ("[1,2]", [1, 2]),
        ("[1; 3]", [1, 3]),
        ("[1–3]", [1, 2, 3]),
        ("[1-2, 3]", [1, 2, 3]),
        ("[1 and 2]", [1, 2]),
        ("[ 2 ]", [2]),
        ("[2, 2]", [2]),
        ("[^2]", [2]),
        ("\\[2\\]", [2]),
        ("【2】", [2]),
        ("［1，2］", [1, 2]),
        ("[٢]", [2]),
        ("[source: 1]", [1]),
        ("[Sources 1 and 2]", [1, 2]),
        ("[Source 1, Source 3]", [1, 3]),
        ("[来源2]", [2]),
        ("【1†L10-L20】", [1]),
    ],
)
def test_forms_of_marker(cite, marker, numbers):
    answer = cite(f"Bees dance {marker}.")
    assert markers(answer) == [(number, marker) for number in numbers]
    assert {each.claim for each in answer.citations} == {"Bees dance."}


@pytest.mark.parametrize(
    "text",
    [
        "``a ` b[1]``",
        "`a\nb[1]`",
        "~~~\na[1]\n~~~",
        "````\n```\na[1]\n```\n````",
        "```python\nunclosed[1]",
        "Code:\n\n    a[1]",
        "- item\n  ```\n  a[1]\n  ```",
        "> ```\n> a[1]\n> ```",
        "| a |\n|---|\n| `b[1]` |",
        "<code>a[1]</code>",
        "<pre>\na[1]\n</pre>",
        "[see [1]](https://x.example)",
        "[[1]](https://x.example)",
        "![1](https://x.example/a.png)",
        '[a](https://x.example/[1] "note [2]")',
        "[the docs][1]\n\n[1]: https://x.example",
        "<https://x.example/a[1]>",
        "https://x.example/?a[1]=2",
        "in [0, 1]",
        "$x[1]$ and $$a \\in [1, 2]$$ and $y = z[2]$",
        "$a[1] + b[2]$, $$x[1]$$, $ y = a[2] $, $2^{n}[1]$, $2x[1]$, $[1, 2]$ and 公式$x[1]$是",
        "\\(sin x[1]\\) and \\[ ab[2] + cd \\]",
        "$$\nx[1] + y\n$$",
        "\\begin{align*}\n\\sqrt[3]{8} &= x[2]\n\\end{align*}",
        "[Figure 1] and [Step 2]",
        "won [3-1]",
        "pages [1-999999]",
        "[1-99999999999999999999]",
        "[^1]: A footnote here",
    ],
)
def test_brackets_that_are_no_markers(cite, text):
    answer = cite(text, annotations=None)
    assert (answer.citations, answer.unresolved_numbers) == ([], [])


@pytest.mark.parametrize(
    ("text", "claims"),
    [
        ("Intro. It is old.[1] It is red![2]", ["It is old.", "It is red!"]),
        ('Intro. He said "It is old."[1] Then he left [2].', ['He said "It is old."', "Then he left."]),
        ("**It is old.** [1] It is *red*[2].", ["**It is old.**", "It is *red*."]),
        ("It is old ([1], [2]). It is tall<sup>[3]</sup>.", ["It is old.", "It is old.", "It is tall."]),
        ("It is old.\n[1]\nIt is tall.\n\n[2]", ["It is old.", "It is tall."]),
        ("Tea, rice, etc. [1] It rains [2].", ["Tea, rice, etc.", "It rains."]),
        ("It has vitamin C [1]. Smith et al. [2] agree.", ["It has vitamin C.", "Smith et al. agree."]),
        ("Bases are (A), (B) and (C) [1]. They pair [2].", ["Bases are (A), (B) and (C).", "They pair."]),
        ("# Title [1]\nText [2].\n\nOther\n===\nMore [3]", ["Title", "Text.", "More"]),
        ("**Weather**\nIt is sunny [1].", ["It is sunny."]),
        ("> It was built\n> in 1966 [1].", ["It was built in 1966."]),
        ("It was opened by\nSalazar [1].", ["It was opened by Salazar."]),
        (
            "It opened in May. Tolls rose [1]. He fell ill. Work stopped [2].",
            ["Tolls rose.", "Work stopped."],
        ),
        ("They said no. See fig. 2 of art. IV [1].", ["See fig. 2 of art. IV."]),
        ("Line one [1]\r\nLine two [2]", ["Line one", "Line two"]),
        ("1. First [1]\n2) Second. It is good [2]\n\n    - Nested [3]", ["First", "It is good", "Nested"]),
        ("• one [1]\n• two [2]\n- [x] done [3]", ["one", "two", "done"]),
        (
            "| City | Sky |\n|-|-|\n| Porto | wet [1] |\n| Faro | dry | \n| Beja | [2] |",
            ["Porto | wet", "Beja"],
        ),
        (
            "Run `a. B` or see [Dr. X. Y](https://x.example) [1].",
            ["Run `a. B` or see [Dr. X. Y](https://x.example)."],
        ),
        ("A stray ` tick [1].\n\nAnother ` one [2].", ["A stray ` tick.", "Another ` one."]),
        ("See https://x.example[1][2].", ["See https://x.example."] * 2),
        ("It is old [1][2].\n\n[1]: https://x.example\n[2]: https://y.example", ["It is old."] * 2),
        ("It costs $3[1] or US$ 4, rated $$ [2] or $$$.", ["It costs $3 or US$ 4, rated $$ or $$$."] * 2),
        (
            "该桥于1966年开通[1](当时最长)。In 1966[2](2023).",
            ["该桥于1966年开通(当时最长)。", "In 1966(2023)."],
        ),
        ("It is long. (Source: [1]) It is red.\n\n**Sources:** [2]", ["It is long.", "It is red."]),
        ("[1] says it opened. [2] says it did not.", ["says it opened.", "says it did not."]),
        ("It opened [1], and [2] says it is long.", ["It opened, and says it is long."] * 2),
        ("Use <code> [1].\n\nClose with </code> [2].", ["Use <code>.", "Close with </code>."]),
        ("<div>\nIt is old [1].\n</div>", ["It is old."]),
        ("東京は晴れです。[1]大阪は雨です。[2]", ["東京は晴れです。", "大阪は雨です。"]),
        ("桥很长。[1]1966年通车！2020年重修[2]。\n3．5倍[3]", ["桥很长。", "2020年重修。", "3．5倍"]),
        ("**桥很长。**它很红[1]。**很旧[2]。**", ["它很红。", "**很旧。**"]),
        ("It is\n$$\nX = 1\n$$ [1]", ["It is $$ X = 1 $$"]),
        (
            "It’s 2.3 km [1]. « Très long » [2]. It is red.[3] É so.",
            ["It’s 2.3 km.", "« Très long ».", "It is red."],
        ),
        ("It is old [1][7?].", ["It is old."]),
        ("यह पुराना है। वह लाल है [1]।", ["वह लाल है।"]),
        ("هل هو قديم؟ نعم هو قديم [1].", ["نعم هو قديم."]),
        ("Цены выросли. В 1966 г. мост открыли [1].", ["В 1966 г. мост открыли."]),
    ],
)
def test_each_marker_gets_its_own_statement(cite, text, claims):
    assert [each.claim for each in cite(text).citations] == claims


@pytest.mark.parametrize(
    "text",
    [
        "$5[1]-$8[2]. 5$ more",
        "5$ [1] or 8$ [2]",
        "$ 5 [1] or $ 8 [2]",
        "5 $ [1] = 4 $ [2]",
        "US$5 [1], A$ 8 [2]",
        "价格$5[1]或$8[2]",
        "$AAPL rose [1] and $MSFT fell [2]",
        "$5 [1] (x = 2) or $8 [2]",
        "$5 [1] a day or [2] x = 2$",
        "$5 [1] is $\\sqrt[3]{125}$ [2]",
    ],
)
def test_prices_are_no_formula(written, text):
    assert [each.number for each in written(text).citations] == [1, 2]


def test_a_claims_span_is_its_sentence_with_the_markers(cite):
    answer = cite("Intro.\n\n- First. It is old [1]. It is red. [2] End.")
    spans = [answer.text[each.claim_start : each.claim_end] for each in answer.citations]
    assert spans == ["It is old [1].", "It is red. [2]"]


@pytest.mark.parametrize("units", [1, 2], ids=["code points", "UTF-16"])
def test_a_marker_of_unknown_form_is_found_in_either_unit(cite, units):
    start = 3 * units + len(" It is old ")
    answer = cite("😀😀😀 It is old (b). More words.", [annotation(2, start, start + 3)])
    assert markers(answer) == [(2, "(b)")]


def test_an_annotated_statement_is_its_own_claim(cite):
    answer = cite("It opened in 1966. It is long.", [annotation(1, 0, 18), annotation(2, 19, 30)])
    assert [each.claim for each in answer.citations] == ["It opened in 1966.", "It is long."]


def test_an_exact_annotation_counts_beside_a_known_marker_and_a_missed_one_does_not(cite):
    answer = cite("Old [1]. Red (1, p. 4). Big (sic).", [annotation(1, 13, 22), annotation(1, 28, 33)])
    assert markers(answer) == [(1, "[1]"), (1, "(1, p. 4)")]


def test_an_annotation_never_makes_a_marker_name_another_source(cite):
    assert markers(cite("It is old [1].", [annotation(2, 10, 13)])) == [(1, "[1]")]


def test_dropped_sources_are_rebuilt_from_groups_and_repeats(cite):
    answer = cite(
        "Old [3, 1]. Red [1]. Big [2].",
        [annotation(1, 4, 10), annotation(3, 4, 10), annotation(1, 16, 19)],
        (),
    )
    assert [(source.number, source.url[-1]) for source in answer.sources] == [(1, "1"), (3, "3")]
    assert (answer.search_status, answer.unresolved_numbers) == ("found", [2])


def test_dropped_sources_are_rebuilt_from_annotations_that_lie_on_no_marker(cite):
    signs = cite("It is old (2). It is red (1).", [annotation(2, 10, 13), annotation(1, 25, 28)], ())
    assert [(source.number, source.url[-1]) for source in signs.sources] == [(1, "1"), (2, "2")]
    assert markers(signs) == [(2, "(2)"), (1, "(1)")]

    statements = cite("It opened in 1966. It is long.", [annotation(3, 0, 18), annotation(2, 19, 30)], ())
    assert [(source.number, source.url[-1]) for source in statements.sources] == [(1, "3"), (2, "2")]
    assert [each.claim for each in statements.citations] == ["It opened in 1966.", "It is long."]


def test_a_dropped_source_whose_annotation_missed_its_marker_gets_the_only_number_left(cite):
    answer = cite("It is old [1]. It is red [3].", [annotation(1, 10, 13), annotation(3, 0, 0)], ())
    assert [(source.number, source.url[-1]) for source in answer.sources] == [(1, "1"), (3, "3")]
    assert markers(answer) == [(1, "[1]"), (3, "[3]")]


def test_one_huge_paragraph_keeps_every_boundary(cite):
    answer = cite("".join(f"Fact number {n} is so. It has {n} parts [1]. " for n in range(3000)))
    assert [each.claim for each in answer.citations] == [f"It has {n} parts." for n in range(3000)]


def test_a_sentence_without_end_gives_claims_of_bounded_length(cite):
    answer = cite("word [1] " * 5000)
    assert len(answer.citations) == 5000
    assert max(len(each.claim) for each in answer.citations) <= 4000


def test_a_lone_surrogate_in_a_given_text_is_kept_and_can_still_be_stored(written):
    answer = written("It is \ud83d old [1].")
    assert answer.citations[0].claim == "It is \ud83d old."
    assert Answer.model_validate_json(answer.model_dump_json()).text == "It is \ufffd old [1]."


PIECES = [
    "[1]",
    "[2, 9]",
    "[",
    "]",
    "(",
    ")",
    "`",
    "```",
    "\n",
    "\n\n",
    "\r",
    " ",
    "    ",
    "- ",
    "> ",
    "# ",
    "|",
    "|-|",
]
PIECES += [
    "*",
    "\\",
    ".",
    "!",
    ":",
    "Word",
    "😀",
    "。",
    "<",
    ">",
    "\0",
    "\t",
    "https://x.example",
    '"',
    "\u2028",
]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.integers(-2, 30), st.integers(-2, 30))
def test_any_text_gives_ordered_citations_inside_their_claims(cite, text, start, end):
    answer = cite(text, [annotation(3, start, end)])
    assert answer.text == text
    assert [each.start_index for each in answer.citations] == sorted(
        each.start_index for each in answer.citations
    )
    for each in answer.citations:
        assert 0 <= each.claim_start <= each.claim_end <= len(text)
        if each.number != 3:
            assert each.claim_start <= each.start_index < each.end_index <= each.claim_end
            assert text[each.start_index : each.end_index].lstrip("\\") in ("[1]", "[2, 9]")
    assert Answer.model_validate_json(answer.model_dump_json()) == answer
