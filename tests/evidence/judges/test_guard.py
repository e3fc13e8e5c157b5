"""What `Verifier` holds a user's judge to."""

from types import SimpleNamespace

import pytest

from shannon_search import Answer, Source
from shannon_search.evidence import Check, Verifier

PAGE = "The bridge opened in 1966."
SUPPORTED = Check("supported", "opened in 1966", 0.9)


def check_with(result):
    return Verifier(judge=SimpleNamespace(check=lambda claim, page_text: result)).check("It is old.", PAGE)


@pytest.fixture
def verify(site, reader):
    sources = [Source(number=1, title="", url=site.page("/", PAGE))]
    answer = Answer.from_text("It is old.[1] It is new.[1] It is old.[1]", sources)
    return lambda **methods: (
        Verifier(reader=reader, judge=SimpleNamespace(**methods)).verify(answer).citations
    )


def test_a_verdict_with_a_verbatim_quote_is_passed_on():
    assert check_with(SUPPORTED) == SUPPORTED


@pytest.mark.parametrize("quote", ["opened in 1967", "Opened in 1966", "", " ", ".", None, 1966])
def test_supported_without_a_verbatim_quote_is_unchecked(quote):
    result = check_with(Check("supported", quote, 1.0))
    assert result == Check("unchecked", None, 0.0, "the judge gave no quote that is on the page")


@pytest.mark.parametrize("result", [None, True, "supported", Check("true", PAGE, 1.0)])
def test_anything_but_a_check_with_a_known_verdict_is_unchecked(result):
    assert check_with(result).verdict == "unchecked"
    assert repr(result) in check_with(result).reason


def test_every_other_verdict_has_one_short_reason_and_no_quote():
    assert check_with(Check("not_found", PAGE, 0.2)) == Check(
        "not_found", None, 0.2, "the judge found no support"
    )
    reason = check_with(Check("not_found", None, 0, "No.\n" * 500)).reason
    assert reason.startswith("No. No.")
    assert len(reason) == 200


def test_an_error_costs_only_its_own_claim(verify):
    def check(claim, page_text):
        if "new" in claim:
            raise RuntimeError("out of credit")
        return SUPPORTED

    assert [(each.verdict, each.reason) for each in verify(check=check)] == [
        ("supported", None),
        ("unchecked", "the judge failed: RuntimeError: out of credit"),
        ("supported", None),
    ]


def test_check_many_gets_each_distinct_pair_in_one_call(verify):
    calls = []

    def check_many(pairs):
        calls.append(pairs)
        return [SUPPORTED, Check("not_found", None, 0.0)]

    citations = verify(check=pytest.fail, check_many=check_many)
    assert calls == [[("It is old.", PAGE), ("It is new.", PAGE)]]
    assert [each.verdict for each in citations] == ["supported", "not_found", "supported"]


def test_too_few_checks_are_not_matched_to_claims(verify):
    citations = verify(check=pytest.fail, check_many=lambda pairs: [SUPPORTED])
    assert {each.verdict for each in citations} == {"unchecked"}
    assert "1 checks for 2 claims" in citations[0].reason


@pytest.mark.parametrize("judge", ["gpt", print, Verifier])
def test_what_is_no_judge_is_refused(judge):
    with pytest.raises(TypeError, match=r"check\(claim, page_text\)"):
        Verifier(judge=judge)


def test_a_judge_and_a_model_together_are_refused():
    with pytest.raises(ValueError, match="either judge or nli_model"):
        Verifier(judge=Verifier(), nli_model="any")
