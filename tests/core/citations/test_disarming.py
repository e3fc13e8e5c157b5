import json

import pytest

from shannon_search import Answer, Source
from shannon_search.integration import disarm_markers

SOURCES = [Source(number=number, url=f"https://site{number}.example/") for number in range(1, 10)]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("It opened in 1966.[3] It is red [1, 2].", "It opened in 1966.[3?] It is red [1, 2?]."),
        ("Red [Source 4], long 【5】, tall[^6].", "Red [Source 4?], long 【5?】, tall[^6?]."),
        (
            "Lisbon[1] has page(s) on it.[2]\nGDP = 250 [3]",
            "Lisbon[1?] has page(s) on it.[2?]\nGDP = 250 [3?]",
        ),
        ("Use `rows[1]` [2].", "Use `rows[1]` [2?]."),
        ("References\n[1] Smith - https://a.example/", "References\n[1?] Smith - https://a.example/"),
        ("See [it][1].\n\n[1]: https://a.example/", "See [it][1?].\n\n[1?]: https://a.example/"),
        ("Red.[[2]](https://a.example/?q[1]=2)", "Red.[[2?]](https://a.example/?q[1]=2)"),
        ("    It opened [3]. It is red.[4][5]", "    It opened [3?]. It is red.[4?][5?]"),
    ],
)
def test_a_disarmed_marker_stays_readable_and_cites_nothing(text, shown):
    assert disarm_markers(text) == disarm_markers(shown) == shown
    assert Answer.from_text(shown.strip(), SOURCES).citations == []


@pytest.mark.parametrize(
    "text",
    [
        "- Food\n    - Mostly grass[2]",
        "Zebras\n\n    In May [2], and then\n    north again.",
        "标题\n\n    斑马群在五月过河[2]。",
        '<p>The herds cross the river in May<sup><a href="#note">[2]</a></sup></p>',
        "     1\t# Zebra\n     2\t- Mostly grass[2]",
        "1\tMostly grass[2]\t2020",
        "Habit(s): the herds cross the river in May[2]",
        "The herds cross the river in May (n = 120)[2]",
        "[Document(metadata={}, page_content='The herds cross the river in May[2] and go north')]",
        "```markdown\nThe herds cross the river in May [2]\n```",
        "Zebra\n~~~~~\n\nIn May [2].",
        "It`s said that the herds cross in May [2], isn`t it?",
    ],
)
def test_a_footnote_is_disarmed_in_prose_that_markdown_takes_for_code(text):
    assert disarm_markers(text) == text.replace("[2]", "[2?]")


@pytest.mark.parametrize(
    "text",
    [
        "```python\nrows[1]  # see [2].\n```",
        "Run:\n\n    x = rows[1].name + [2]",
        "[1, 2]",
        "import sys\nname = sys.argv[1]\nids = [1, 2]\nprint(grid[1][2], [3])",
        " 9  def first(rows):\n10      return rows[1]",
        "$a[1]$ in [2024]",
        "def f(data):\n    n = 0\nif data[1]:\n    SIZES = [\n        [1, 2],\n    ]\nfor x in data[1]:",
        "x = rows[1]  # That is the second row of all.",
        "-    return rows[1]\n+    return rows[2]",
        "{'note': 'five words stand in here', 'ids': list([1])}",
    ],
)
def test_code_and_data_stay_as_they_are(text):
    assert disarm_markers(text) == text


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_in_json_only_the_strings_change(ensure_ascii):
    data = {"ids": [1], "grid": [[2], [3, 4]], "hits": ['It "opened" [3].\nIt is red 【4】.']}
    shown = json.loads(disarm_markers(json.dumps(data, ensure_ascii=ensure_ascii)))
    assert shown == data | {"hits": ['It "opened" [3?].\nIt is red 【4?】.']}
