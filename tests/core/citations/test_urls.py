import pytest

from shannon_search.citations.urls import page_key


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("https://a.example/x", "HTTPS://A.Example/x"),
        ("https://a.example/x", "https://a.example:443/x"),
        ("http://[::1]/", "http://[::1]:80"),
        ("https://a.example/x?id=1", "https://a.example/x?utm_source=chat&id=1&fbclid=2&gclid=3"),
        ("https://a.example/x", "https://a.example/x?UTM_Medium=a#:~:text=old"),
        ("https://a.example/#/route", "https://a.example/#/route:~:text=old"),
    ],
)
def test_spellings_of_one_page(one, other):
    assert page_key(one) == page_key(other)


def test_different_pages():
    endings = [
        "/x",
        "/X",
        "/x/",
        "/x?id=1",
        "/x?id=2",
        "/x?ref=main",
        "/x?gclids=1",
        "/x#/a",
        "/x#/b",
        ":80/x",
    ]
    urls = [f"https://a.example{ending}" for ending in endings] + ["http://a.example/x", "", "http://[bad"]
    assert len(set(map(page_key, urls))) == len(urls)
