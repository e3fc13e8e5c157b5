import asyncio
import pickle

import pytest

from shannon_search import Answer, Citation, Source
from shannon_search.evidence import Verifier

PAGE = (
    "<html><body><article><p>The bridge opened in 1966.</p><p>It is painted red.</p></article></body></html>"
)


def answer_of(*claims):
    text, citations = "", []
    for number, (claim, url) in enumerate(claims, 1):
        start = len(text)
        text += f"{claim}[{number}]"
        spans = {"start_index": start + len(claim), "end_index": len(text), "claim_start": start}
        citations.append(
            Citation(number=number, url=url, title="", claim=claim, claim_end=len(text), **spans)
        )
    return Answer(text=text, citations=citations, search_status="found")


@pytest.fixture(params=["sync", "async"])
def verify(request, reader):
    verifier = Verifier(reader=reader)
    return (
        verifier.verify if request.param == "sync" else lambda answer: asyncio.run(verifier.averify(answer))
    )


def test_each_citation_gets_a_verdict_from_one_fetch_of_its_page(site, verify):
    page, gone = site.page("/page", PAGE, "text/html"), site.page("/gone", status=404)
    answer = answer_of(
        ("The bridge opened in 1966.", page), ("It opened in 1974.", page), ("It is red.", gone)
    )
    assert [(each.verdict, each.quote, each.reason) for each in verify(answer).citations] == [
        ("supported", "The bridge opened in 1966.", None),
        ("not_found", None, "the page says 1966"),
        ("unchecked", None, "HTTP 404"),
    ]
    assert sorted(site.paths) == ["/gone", "/page"]


def test_a_wall_is_no_page_and_the_reason_shows_wherever_the_verdict_does(site, verify):
    wall = site.page("/", "<title>Sign in</title><h1>Sign in to keep reading</h1>", "text/html")
    checked = verify(Answer.from_text("It is red.[1]", [Source(number=1, title="", url=wall)]))
    assert checked.citations[0].verdict == "unchecked"
    for shown in checked.to_markdown(), checked.to_html(), checked.model_dump_json():
        assert "a sign-in wall" in shown.replace("\\", "")


def test_nothing_else_changes(site, verify):
    answer = answer_of(("It is painted red.", site.page("/", PAGE, "text/html")))
    marks = {"citations": {"__all__": {"verdict", "quote"}}}
    assert verify(answer).model_dump(exclude=marks) == answer.model_dump(exclude=marks)
    assert answer.citations[0].verdict is None


def test_a_source_that_is_not_cited_is_not_fetched(site, verify):
    answer = Answer(text="Hello.", sources=[Source(number=1, title="", url=site.page("/"))])
    assert verify(answer) == answer
    assert site.requests == []


def test_an_earlier_quote_is_dropped_when_the_page_has_gone(site, verify):
    verified = verify(answer_of(("It is painted red.", site.page("/", PAGE, "text/html"))))
    site.page("/", status=410)
    [citation] = verify(verified).citations
    assert (citation.verdict, citation.quote) == ("unchecked", None)


def test_the_default_reader_leaves_private_pages_unchecked(site):
    answer = answer_of(("It is painted red.", site.page("/", PAGE, "text/html")))
    assert Verifier().verify(answer).citations[0].verdict == "unchecked"
    assert site.requests == []


def test_a_verifier_can_be_sent_to_a_worker(site, reader):
    verifier = pickle.loads(pickle.dumps(Verifier(reader=reader)))
    answer = answer_of(("It is painted red.", site.page("/", PAGE, "text/html")))
    assert verifier.verify(answer).citations[0].verdict == "supported"


def test_something_other_than_an_answer_is_named(verify):
    with pytest.raises(TypeError, match="expected an Answer, not str"):
        verify("The bridge opened in 1966.[1]")
