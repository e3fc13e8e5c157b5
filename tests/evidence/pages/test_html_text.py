import pytest

from shannon_search.evidence.pages.html_text import MAX_NODES, html_text

ROWS = "".join(
    f"<tr><td>Ferry {number}</td><td>{number}<sup>1</sup></td></tr>" for number in range(MAX_NODES // 3)
)
LARGE = f"<nav>Menu</nav><script>track()</script><table>{ROWS}</table><p>Fish &amp;\n chips</p>"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("in 1966<sup>1</sup> and", "in 1966¹ and"),
        ('in 1966<SUP class="note"><a href="#n12">12</a>,3</SUP> and', "in 1966¹²,³ and"),
        ('in 1966<a href="#note">1</a> and', "in 1966 1 and"),
        ("in 1966<sup>&#91;1&#93;</sup> and", "in 1966[1] and"),
        (
            "10<sup>-6</sup> m<sup>2</sup> of CO<sub>2</sub> on the 4<sup>th</sup>",
            "10⁻⁶ m² of CO2 on the 4th",
        ),
    ],
)
def test_a_raised_number_does_not_join_the_one_before_it(site, reader, html, text):
    url = site.page("/", f"<p>{html}</p>", "text/html")
    assert reader.read([url]) == {url: text}


def test_a_page_too_large_for_a_tree_keeps_all_its_text(site, reader):
    url = site.page("/", LARGE, "text/html")
    lines = reader.read([url])[url].splitlines()
    assert (lines[0], lines[-1]) == ("| Ferry 0 | 0¹", "Fish & chips")
    assert len(lines) == MAX_NODES // 3 + 1


def test_work_stops_when_the_time_is_up():
    with pytest.raises(TimeoutError):
        html_text(LARGE, deadline=0)


@pytest.mark.parametrize(
    ("html", "ending"),
    [
        (f"<p {' '.join(f'a{number}=1' for number in range(33_000))}>It opened.</p>", "\nIt opened."),
        (f"<table><tr>{'<td>x</td>' * 30_000}<td>End</td></tr></table>", "| x | End"),
        (f"<table><tr>{'<td>x' * 100}{'<tr><td>y' * 1000}</table>", "| y\n| y"),
        (f"<div>{('<b>' + '<button></button>a ' * 1000 + '</b>') * 3}End</div>", "a a End"),
        (f"{'<div>Deep' * 300} down", "Deep\nDeep down"),
    ],
    ids=["attributes", "cells", "short rows", "inline elements", "nesting"],
)
def test_a_page_too_wide_or_deep_for_a_tree_is_read_in_one_pass(site, reader, html, ending):
    url = site.page("/", f"<title>Ferries</title>{html}", "text/html")
    text = reader.read([url])[url]
    assert text.startswith("Ferries\n")  # only the streaming pass keeps the title
    assert text.endswith(ending)
