"""A claim is judged once, against all of its sources, which may be pages or private texts."""

import asyncio
import json
import logging
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shannon_search import Answer, Extraction, FieldCitation, Source
from shannon_search.evidence import ChatJudge, Check, Verifier
from shannon_search.testing import Reply

CLAIM = "The bridge opened in 1966 [1] and is 2,277 m long [2]."
OPENED, LENGTH, OTHER = "The bridge opened in 1966.", "The bridge is 2,277 m long.", "Bees dance in the hive."
FILLER = "Ferries cross the river all day. A long queue forms at the bridge. The market opened late. " * 150


def answer_of(text, *texts):
    return Answer.from_text(text, [Source(number=n, text=each) for n, each in enumerate(texts, 1)])


def outcomes(answer):
    return [each.quote or each.verdict for each in answer.citations]


def without_texts(answer):
    sources = [each.model_copy(update={"text": None}) for each in answer.sources]
    return answer.model_copy(update={"sources": sources})


def quoting(quote):
    return Verifier(judge=SimpleNamespace(check=lambda claim, page_text: Check("supported", quote, 1.0)))


@pytest.mark.parametrize("second", ["{}", "{0} {1}", "{1}{0}", "{1}{0} {1}"])
@pytest.mark.parametrize("first", ["{}", "{0} {1}", "{1}{0}", "{1}{0} {1}"])
def test_two_pages_back_a_half_each_wherever_they_say_it(site, reader, first, second):
    urls = site.page("/1", first.format(OPENED, FILLER)), site.page("/2", second.format(LENGTH, FILLER))
    checked = Verifier(reader=reader).verify(Answer.from_text(CLAIM, [{"url": url} for url in urls]))
    assert outcomes(checked) == [OPENED, LENGTH]


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        (CLAIM, [OPENED, LENGTH]),
        (CLAIM, [LENGTH, OPENED]),
        (CLAIM, [f"{OPENED[:-1]} and is 2,277 m long.", LENGTH]),
        (CLAIM, ["The bridge opened to traffic in 1966.", "It is 2,277 metres long."]),
        ("The bridge opened in 1966 [1][2].", [OPENED, "In 1966 the bridge was opened."]),
        ("The bridge opened in 1966 [1][2].", [OPENED, OPENED]),
        ("The 2,277 m long bridge opened in 1966 [1][2].", [OPENED, LENGTH]),
        (
            "The bridge opened in 1966 and is red [1][2].",
            ["The bridge opened to cars in 1966.", "The bridge is red."],
        ),
        (
            "The museum lends paintings [1] and sells books [2].",
            ["The museum lends paintings.", "The museum sells books."],
        ),
        (
            "Paris [1], Rome [2] and Oslo [3] are capitals.",
            ["Paris is the capital of France.", "Rome is the capital of Italy.", "Oslo is a capital."],
        ),
        ("大桥于1966年通车[1]，全长2277米[2]。", ["大桥于1966年通车。", "大桥全长2277米。"]),
    ],
)
def test_each_source_that_backs_a_part_is_quoted(verifier, text, sources):
    assert outcomes(verifier.verify(answer_of(text, *sources))) == sources


@pytest.mark.parametrize(
    "third",
    [
        OTHER,
        "The bridge is painted red.",
        "The bridge opened in 1974.",
        "The bridge is 190 m long.",
        "The bridge never opened in 1966.",
        "Mary was born in 1966.",
    ],
)
def test_a_source_that_backs_no_part_is_not_found(verifier, third):
    checked = verifier.verify(answer_of(CLAIM.replace("[1]", "[1][3]"), OPENED, LENGTH, third))
    assert outcomes(checked) == [OPENED, "not_found", LENGTH]
    assert "backs no part" in checked.citations[1].reason


def test_naming_the_subject_backs_no_part(verifier):
    fact = "The Vasco da Gama Bridge, a viaduct, carries cars."
    answer = answer_of(f"{fact}[1][2]", fact, "The Vasco da Gama Bridge is white.")
    assert outcomes(verifier.verify(answer)) == [fact, "not_found"]


@pytest.mark.parametrize("second", [OTHER, "The bridge is 190 m long."])
def test_half_a_claim_supports_no_citation(verifier, second):
    assert outcomes(verifier.verify(answer_of(CLAIM, OPENED, second))) == ["not_found", "not_found"]


def test_a_source_backs_only_the_claims_that_cite_it(verifier):
    answer = answer_of("The bridge opened in 1966 [2]. It is 2,277 m long [1].", OPENED, LENGTH)
    assert outcomes(verifier.verify(answer)) == ["not_found", "not_found"]


@pytest.mark.parametrize(
    ("text", "first"), [(CLAIM, "unchecked"), ("The bridge opened in 1966 [1][2].", OPENED)]
)
def test_an_unread_page_leaves_a_claim_open_unless_the_others_back_it(site, reader, text, first):
    sources = [{"url": site.page("/1", OPENED)}, {"url": site.page("/2", status=404)}]
    checked = Verifier(reader=reader).verify(Answer.from_text(text, sources))
    assert outcomes(checked) == [first, "unchecked"]
    assert all("HTTP 404" in each.reason for each in checked.citations if not each.quote)


WORDS = st.sampled_from(
    [*f"{OPENED} {LENGTH} It and , not may Rome 橋 大桥， ... \xad".split(), "\n", "a-\n"]
)
TEXTS = st.lists(WORDS, min_size=1, max_size=12).map(" ".join)


@settings(deadline=None)
@given(TEXTS, st.lists(TEXTS, min_size=3, max_size=3))
def test_every_quote_is_from_its_own_source(claim, texts):
    answer = answer_of(f"{claim} [1][2][3]", *texts)
    quotes_all = SimpleNamespace(check=lambda claim, page_text: Check("supported", page_text, 1.0))
    for verifier in Verifier(), Verifier(judge=quotes_all):
        for each in verifier.verify(answer).citations:
            assert "the judge failed" not in (each.reason or "")
            assert each.quote in texts[each.number - 1] if each.verdict == "supported" else each.quote is None


def test_your_judge_gets_one_call_with_the_whole_texts():
    calls = []

    def check(claim, page_text):
        calls.append((claim, page_text))
        return Check("supported", "2,277 m long", 1.0)

    answer = answer_of(CLAIM, FILLER + OPENED, LENGTH)
    assert outcomes(Verifier(judge=SimpleNamespace(check=check)).verify(answer)) == [OPENED, "2,277 m long"]
    assert calls == [("The bridge opened in 1966 and is 2,277 m long.", f"{FILLER}{OPENED}\n\n{LENGTH}")]


def test_a_quote_that_spans_sources_is_cut_between_them():
    answer = answer_of(CLAIM.replace("[1]", "[1][3]"), OPENED, LENGTH, OTHER)
    checked = quoting(f"in 1966.\n\n{OTHER}\n\nThe bridge is 2,277").verify(answer)
    assert outcomes(checked) == ["in 1966.", "not_found", "The bridge is 2,277"]


def test_your_judges_quote_needs_no_word_of_the_claim():
    answer = answer_of("Bees dance and sing [1][2].", "Bienen tanzen.", "Sie singen.")
    assert outcomes(quoting("tanzen.\n\nSie singen").verify(answer)) == ["tanzen.", "Sie singen"]
    assert outcomes(quoting("Bienen tanzen.\n").verify(answer)) == ["Bienen tanzen.", "not_found"]


def test_a_chat_judge_reads_the_passages_of_all_sources_in_one_request(emulator):
    arguments = {"quote": OPENED, "reason": "Both are stated.", "supported": True}
    emulator.script(Reply(tool_calls=[{"name": "report_verdict", "arguments": arguments}]))
    with ChatJudge() as judge:
        checked = Verifier(judge=judge).verify(
            answer_of(CLAIM, FILLER + OPENED, f"{FILLER}{LENGTH} {FILLER}")
        )
    assert outcomes(checked) == [OPENED, LENGTH]
    [request] = emulator.requests
    passages = json.loads(request.body["messages"][-1]["content"])["passages"]
    assert OPENED in passages
    assert LENGTH in passages


def test_only_sources_without_a_text_are_fetched(site, reader):
    sources = [
        Source(number=1, url=site.page("/1", OTHER), text=OPENED),
        Source(number=2, url=site.page("/2", LENGTH)),
    ]
    assert outcomes(Verifier(reader=reader).verify(Answer.from_text(CLAIM, sources))) == [OPENED, LENGTH]
    assert site.paths == ["/2"]


def test_a_source_with_neither_url_nor_text_is_unchecked_and_the_reader_is_not_asked():
    verifier = Verifier(reader=SimpleNamespace(read=pytest.fail, aread=pytest.fail))
    answer = Answer.from_text(CLAIM, [Source(number=1, text=OPENED), Source(number=2, key="handbook.pdf:3")])
    for checked in verifier.verify(answer), asyncio.run(verifier.averify(answer)):
        assert outcomes(checked) == ["unchecked", "unchecked"]
        assert checked.citations[1].reason == "the source has no URL, and its text is not at hand"


@pytest.mark.parametrize(("private", "expected"), [(LENGTH, [OPENED, LENGTH]), (OTHER, ["not_found"] * 2)])
def test_verdicts_stand_once_a_private_text_is_gone(site, reader, private, expected):
    sources = [Source(number=1, url=site.page("/", OPENED)), Source(number=2, text=private)]
    verifier = Verifier(reader=reader)
    stored = without_texts(verifier.verify(Answer.from_text(CLAIM, sources)))
    assert outcomes(stored) == expected
    assert verifier.verify(stored) == stored


def test_an_extracted_value_is_judged_against_each_text_by_itself():
    sources = [Source(number=1, text=OPENED), Source(number=2, text=OTHER), Source(number=3, key="gone")]
    citations = [
        FieldCitation(field="opened", number=each.number, url="", title="", claim="opened: 1966")
        for each in sources
    ]
    extraction = Extraction(data={"opened": 1966}, sources=sources, citations=citations)
    checked = Verifier().verify(extraction)
    assert outcomes(checked) == [OPENED, "not_found", "unchecked"]
    assert outcomes(Verifier().verify(without_texts(checked))) == outcomes(checked)
    assert outcomes(quoting("1966").verify(extraction)) == ["1966", "unchecked", "unchecked"]


def test_your_judge_gets_a_value_as_a_statement_with_its_subject():
    claims = []
    judge = SimpleNamespace(check=lambda claim, page_text: claims.append(claim))
    citation = FieldCitation(field="length", number=1, url="", title="", claim="length: 2277")
    data, sources = {"name": "Tagus Bridge", "length": 2277}, [Source(number=1, text=LENGTH)]
    Verifier(judge=judge).verify(Extraction(data=data, sources=sources, citations=[citation]))
    assert claims == ["The length of Tagus Bridge is 2277."]


def fail_with_the_text(claim, page_text):
    raise ValueError(f"cannot read {page_text}")


@pytest.mark.parametrize("check", [fail_with_the_text, lambda claim, page_text: page_text])
def test_a_failing_judge_leaks_no_private_text(caplog, check):
    caplog.set_level(logging.DEBUG)
    checked = Verifier(judge=SimpleNamespace(check=check)).verify(answer_of("Bees hum [1].", OTHER))
    assert outcomes(checked) == ["unchecked"]
    assert "hive" not in caplog.text + checked.citations[0].reason


def test_a_chat_judge_logs_no_private_text(emulator, caplog):
    caplog.set_level(logging.DEBUG)
    emulator.script(Reply("No."))
    with ChatJudge() as judge:
        Verifier(judge=judge).verify(answer_of("Bees hum [1].", OTHER))
    assert "hive" in emulator.requests[0].body["messages"][-1]["content"]
    assert "hive" not in caplog.text
