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
        "```python\nrows[1]  # see [2].\n```",
        "Run:\n\n    x = rows[1].name + [2]",
        "[1, 2]",
        "import sys\nname = sys.argv[1]\nids = [1, 2]\nprint(grid[1][2], [3])",
        " 9  def first(rows):\n10      return rows[1]",
        "$a[1]$ in [2024]",
    ],
)
def test_code_and_data_stay_as_they_are(text):
    assert disarm_markers(text) == text


@pytest.mark.parametrize("ensure_ascii", [True, False])
def test_in_json_only_the_strings_change(ensure_ascii):
    data = {"ids": [1], "grid": [[2], [3, 4]], "hits": ['It "opened" [3].\nIt is red 【4】.']}
    shown = json.loads(disarm_markers(json.dumps(data, ensure_ascii=ensure_ascii)))
    assert shown == data | {"hits": ['It "opened" [3?].\nIt is red 【4?】.']}
