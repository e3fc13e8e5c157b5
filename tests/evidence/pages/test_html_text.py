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
