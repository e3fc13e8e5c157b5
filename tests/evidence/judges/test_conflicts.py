"""A page can share all of a claim's words and still say something else."""

import json
from pathlib import Path

import pytest

from shannon_search.evidence import Verifier

DATA = Path(__file__).parents[2] / "data"
CASES = json.loads((DATA / "check-cases.json").read_text("utf-8"))
LINES = (DATA / "conflict-cases.txt").read_text("utf-8").splitlines()


def pairs(sign):
    lines = (line[2:].replace(r"\n", "\n").replace(r"\r", "\r") for line in LINES if line.startswith(sign))
    return [line.split(" | ") for line in lines]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_each_kind_gets_its_verdict(check, has_model, case):
    expected = case["supported"] and (has_model or case["needs"] == "rules")
    assert check(case["claim"], case["page"]).verdict == ("supported" if expected else "not_found")


@pytest.mark.parametrize(("claim", "page"), pairs("-"))
def test_a_conflict_is_never_supported(check, claim, page):
    result = check(claim, page)
    assert (result.verdict, result.quote) == ("not_found", None)
    assert result.reason.startswith("the page ")


@pytest.mark.parametrize(("claim", "page"), pairs("+"))
def test_what_only_looks_like_a_conflict_is_supported(check, claim, page):
    result = check(claim, page)
    assert (result.verdict, result.reason) == ("supported", None)
    assert result.quote in page


@pytest.mark.nli
@pytest.mark.parametrize("has_model", [True], indirect=True)
@pytest.mark.parametrize(("claim", "page"), pairs("m"))
def test_a_model_finds_a_conflict_in_other_words(check, claim, page):
    assert check(claim, page).verdict == "not_found"


@pytest.mark.parametrize(
    ("claim", "page"),
    [
        ("The upper house approved the budget.", "The upper house passed the budget."),
        (
            "The museum lends paintings to young pupils.",
            "The museum lends paintings to small schoolchildren.",
        ),
    ],
)
def test_what_words_only_doubt_is_left_to_the_model(check, has_model, claim, page):
    assert check(claim, page).verdict == ("supported" if has_model else "not_found")


def test_the_rules_on_meaning_leave_a_long_claim_to_the_score(check):
    page = (
        "Good planning helps teams to share news early and to deliver the work on time, "
        "so that managers will meet the standards of their clients."
    )
    assert check(page.replace("will meet", "meet"), page).verdict == "supported"


def test_one_wrong_name_is_found_in_a_list_of_three_hundred():
    names = [f"Mr. {one}{vowel}{two}son" for one in "BDGHKLMNPR" for vowel in "aeiou" for two in "dlmnrt"]
    page = f"The guests were {', '.join(names)}, who all came by train."
    claim = f"The guests were {', '.join(names)}."
    assert Verifier().check(claim, page).verdict == "supported"
    assert Verifier().check(claim.replace("Danson", "Vickery"), page).reason == "the page says Danson"


def test_by_words_a_marriage_has_no_roles():
    """The model takes this for a contradiction."""
    assert Verifier().check("Anna married Ben in 2001.", "Ben married Anna in 2001.").verdict == "supported"


@pytest.mark.parametrize(
    ("claim", "page", "reason"),
    [
        ("It opened in 1974.", "The bridge opened in 1966.", "says 1966"),
        ("It opened in 1974.", "The bridge opened.", "does not mention 1974"),
        ("Julia Marsh won.", "Julian Marsh won.", "says Julian Marsh"),
        ("Sales fell in May.", "Sales rose in May.", 'says "rose"'),
        ("Porto beat Braga.", "Braga beat Porto.", "has the roles the other way round"),
        ("It causes rashes.", "It may cause rashes.", 'qualifies it with "may"'),
        ("Tea cures colds.", "Does tea cure colds?", "only asks it"),
        ("Dogs are allowed.", "Dogs are not allowed.", "denies it"),
        ("Rates rose by 2 percent.", "Rates rose by 2 percentage points.", 'says "percentage"'),
        ("It lends art to schools and prisons.", "It lends art to schools.", 'does not mention "prisons"'),
        ("Penguins eat fish.", "The bridge is red.", 'does not mention "Penguins" or "eat" or "fish"'),
    ],
)
def test_the_reason_names_the_difference(claim, page, reason):
    assert Verifier().check(claim, page).reason == f"the page {reason}"
