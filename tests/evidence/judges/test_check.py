"""The plain cases, which hold with a model and without."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from shannon_search.evidence import Verifier

PAGE = """The 25 de Abril Bridge
The 25 de Abril Bridge opened on 6 August 1966. It was renamed in April 1974, after the revolution.
The bridge is 2,277 metres long and carries six lanes of traffic.[3] It is painted red.
It was designed by Ray Boynton. Construction began in 1962 and finished in 1966.
The towers are 190 metres tall. Cyclists are not allowed on the deck. Trains run on the lower level.
The Vasco da Gama Bridge opened on 29 March 1998. Gustave Eiffel built a bridge in Porto.
Lisbon is the capital of Portugal. Porto is the second city of Portugal.
About 150,000 cars cross it each day. The toll rose by 2.5% last year. The works cost $32 million.
| City | Weather |
| Porto | rainy |
| Faro | sunny |"""


@pytest.mark.parametrize(
    ("claim", "quoted"),
    [
        ("The 25 de Abril Bridge opened on 6 August 1966.", "opened on 6 August 1966"),
        ("The bridge opened in 1966.", "opened on 6 August 1966"),
        ("In 1966 the 25 de Abril Bridge was opened.", "opened on 6 August 1966"),
        ("The bridge opened on August 6th, 1966.", "opened on 6 August 1966"),
        ("The bridge opened in 1966 and was renamed in 1974.", "1966. It was renamed in April 1974"),
        ("The bridge was renamed in 1974.", "renamed in April 1974"),
        ("The bridge is 2277 meters long.", "2,277 metres"),
        ("The bridge carries 6 lanes.", "six lanes"),
        ("Ray Boynton designed the bridge.", "Ray Boynton"),
        ("Portugal's capital is Lisbon.", "Lisbon is the capital"),
        ("Cyclists aren't allowed on the deck.", "not allowed"),
        ("The toll rose by 2.5 percent.", "2.5%"),
        ("The works cost 32,000,000 dollars.", "$32 million"),
        ("The bridge is **2,277 metres** long.", "2,277 metres"),
        ("**Key Facts:** The towers are `190` metres tall.", "190 metres"),
        ("It was designed by [Ray Boynton](https://people.example/2041/Other_Name).", "Ray Boynton"),
        ("Porto | rainy", "Porto | rainy"),
        ("It is painted red. It was designed by Ray Boynton.", "red.\nIt was designed"),
    ],
)
def test_what_the_page_says_is_supported_by_its_own_words(check, claim, quoted):
    result = check(claim, PAGE)
    assert result.verdict == "supported"
    assert quoted in result.quote
    assert result.quote in PAGE


@pytest.mark.parametrize(
    "claim",
    [
        "The 25 de Abril Bridge opened on 6 August 1967.",
        "The 25 de Abril Bridge opened on 6 July 1966.",
        "The 25 de Abril Bridge opened on 7 August 1966.",
        "The bridge is 2,278 metres long and carries six lanes of traffic.",
        "The bridge is 2,277 metres long and carries four lanes of traffic.",
        "The toll rose by 25% last year.",
        "The works cost $32 billion.",
        "It was designed by Ray Smith.",
        "Madrid is the capital of Portugal.",
    ],
)
def test_a_value_that_is_not_on_the_page_is_not_found(check, claim):
    result = check(claim, PAGE)
    assert (result.verdict, result.quote) == ("not_found", None)


@pytest.mark.parametrize(
    "claim",
    [
        "The 25 de Abril Bridge opened on 6 August 1974.",
        "The 25 de Abril Bridge opened on 6 March 1966.",
        "The 25 de Abril Bridge opened in 1998.",
        "The bridge opened in 1974.",
        "In 1974 the bridge opened.",
        "Opened in 1974",
        "Construction began in 1966.",
        "Construction began in 1966 and finished in 1962.",
        "The bridge is 190 metres long.",
        "It was designed by Gustave Eiffel.",
        "The 25 de Abril Bridge was designed by Gustave Eiffel.",
        "Porto is the capital of Portugal.",
        "Porto | sunny",
    ],
)
def test_a_value_that_the_page_gives_for_something_else_is_not_found(check, claim):
    assert check(claim, PAGE).verdict == "not_found"


@pytest.mark.parametrize(
    "claim",
    [
        "Cyclists are allowed on the deck.",
        "Trains do not run on the lower level.",
        "The bridge never opened in 1966.",
        "Lisbon isn’t the capital of Portugal.",
        "It is painted blue.",
        "The toll fell by 2.5% last year.",
        "The bridge is 2,277 miles long.",
        "Penguins eat fish.",
    ],
)
def test_a_denial_an_opposite_or_another_subject_is_not_found(check, claim):
    assert check(claim, PAGE).verdict == "not_found"


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("里斯本大桥于1966年正式通车。", "1966", "1974"),
        ("东京是日本的首都，也是最大的城市。", "东京", "大阪"),
        ("東京タワーは１９５８年に完成した。", "１９５８", "1964"),
        ("สะพานเปิดใช้งานในปี ๒๕๐๙", "๒๕๐๙", "๒๕๑๗"),
        ("서울은 대한민국의 수도이다.", "서울", "부산"),
        ("Мост построил Иванов в 1966 году.", "Иванов", "Петров"),
        ("افتتح الجسر في عام ١٩٦٦.", "١٩٦٦", "1974"),
        ("दिल्ली भारत की राजधानी है।", "दिल्ली", "मुंबई"),
        ("The low was -5 degrees.", "-5", "5"),
        ("Carrots hold vitamin C in plenty.", "C", "A"),
        ("The fix came in version 3.11.7.", "3.11.7", "3.11.8"),
        ("The market opens on Monday.", "Monday", "Friday"),
    ],
)
def test_a_copied_sentence_is_supported_in_any_script_until_it_is_changed(check, sentence, right, wrong):
    for page in sentence, f"Menu\n{sentence}\n{wrong}":
        result = check(sentence, page)
        assert (result.verdict, result.quote, result.score) == ("supported", sentence, 1)
        assert check(wrong.join(sentence.rsplit(right, 1)), page).verdict == "not_found"


def test_a_shortened_claim_in_a_script_without_spaces_is_supported(check):
    page = "里斯本是葡萄牙的首都。里斯本大桥于1966年8月6日正式通车。大桥在1974年改名。"
    assert "1966年8月6日" in check("里斯本大桥于1966年通车。", page).quote
    assert check("里斯本大桥于1974年通车。", page).verdict == "not_found"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("1,000", "1000"),
        ("1\u202f000", "1000"),
        ("1.000.000", "1 million"),
        ("12,34,567", "1234567"),
        ("2,5", "2.50"),
        ("1.5 million", "1,500,000"),
        ("$5m", "5 million dollars"),
        ("twenty-five", "25"),
        ("two hundred thousand", "200k"),
        ("3万", "30,000"),
        ("٢٥", "25"),
        ("São Paulo", "Sao Paulo"),
        ("the U.S.", "the United States"),
    ],
)
def test_spellings_of_one_value_are_equal(check, one, other):
    assert (
        check(f"The count gave {one} in total.", f"The count gave {other} in total.").verdict == "supported"
    )


@pytest.mark.parametrize(
    ("claim", "verdict"),
    [("The bridge opened on 1966-08-06.", "supported"), ("Gustave Eiffel designed the bridge.", "not_found")],
)
def test_a_date_in_digits_is_read_and_a_designer_is_not_a_builder(check, claim, verdict):
    assert check(claim, PAGE).verdict == verdict


@pytest.mark.parametrize(("name", "verdict"), [("Ray Boynton", "supported"), ("Gustave Eiffel", "not_found")])
def test_a_name_is_followed_through_a_pronoun(check, name, verdict):
    page = "The Tagus Bridge opened in 1966. It was designed by Ray Boynton. Gustave Eiffel worked in Porto."
    assert check(f"The Tagus Bridge was designed by {name}.", page).verdict == verdict


def test_a_biography_supports_claims_that_name_its_subject(check):
    page = "Marie Curie was born in Warsaw. She moved to Paris in 1891. She won the Nobel Prize in 1903."
    assert check("Marie Curie won the Nobel Prize in 1903.", page).verdict == "supported"
    assert check("Marie Curie was born in Paris.", page).verdict == "not_found"


@pytest.mark.parametrize(("year", "verdict"), [(1911, "supported"), (1903, "not_found")])
def test_two_facts_of_one_sentence_are_kept_apart(check, year, verdict):
    page = "Curie left. She won the Nobel Prize in Physics in 1903 and the Nobel Prize in Chemistry in 1911."
    assert check(f"Curie won the Nobel Prize in Chemistry in {year}.", page).verdict == verdict


def test_one_word_of_a_name_cannot_be_exchanged(check):
    page = "Steve Aoki released a film. Adam Lambert sang in it."
    assert check("Steve Lambert released a film.", page).verdict == "not_found"


def test_a_sentence_is_followed_across_the_line_breaks_of_a_pdf(check):
    page = "Report\nAfter four years of work on both banks, the bridge was opened in\n1966 by the\npresident."
    assert check("The bridge was opened in 1966 by the president.", page).quote == page.removeprefix(
        "Report\n"
    )


def test_of_a_statement_and_its_denial_the_right_one_is_quoted(check):
    page = "Dogs are not allowed.\nDogs are allowed."
    for claim in page.splitlines():
        assert check(claim, page).quote == claim


@pytest.mark.parametrize(
    ("claim", "page"), [("", PAGE), ("...", "..."), ("It is red.", ""), ("So it is.", PAGE)]
)
def test_nothing_supports_an_empty_claim_and_an_empty_page_supports_nothing(check, claim, page):
    assert check(claim, page).verdict == "not_found"


def test_a_page_that_is_not_text_is_named(check):
    with pytest.raises(TypeError, match="page_text must be a string, not bytes"):
        check("It is red.", b"It is red.")


FRAGMENTS = st.sampled_from(
    [*PAGE.split(), "\n", "\ud800", "²", "İ", "ﬁ", "9" * 40, "1.2.3", "**", "橋", "not"]
)
TEXTS = st.lists(FRAGMENTS | st.text(max_size=4), max_size=30).map(" ".join)


@settings(deadline=None)
@given(TEXTS, TEXTS)
def test_any_text_gives_a_verdict_and_only_verbatim_quotes(claim, rest):
    for page in rest, f"{rest} {claim}":
        result = Verifier().check(claim, page)
        assert 0 <= result.score <= 1
        assert (
            (result.quote and result.quote in page) if result.verdict == "supported" else result.quote is None
        )
