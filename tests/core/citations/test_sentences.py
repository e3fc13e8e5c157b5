"""Where a claim starts, in languages other than English and around dots that end nothing."""

import pytest


@pytest.mark.parametrize(
    "claim",
    [
        "Der Turm kostete 4 Mio. Euro",
        "Er öffnete am 9. Juni 1950",
        "Das sind z. B. 3 Mrd. Dollar bzw. Euro, siehe Nr. 5",
        "La Sra. García vive en EE. UU. desde 1990",
        "Le musée est au 3 av. Foch",
        "O Sr. Silva mora em Lisboa",
        "Muzeum stoi przy ul. Długiej",
        "Проф. Иванов живёт на ул. Ленина",
        "ASP.NET was released in 2002",
        "It runs on .NET and Node.JS, says Amazon.Com",
        "Сайт Mail.Ru открылся в 1998 году",
        "微软发布了ASP.NET框架",
    ],
)
def test_a_claim_is_the_whole_sentence(written, claim):
    answer = written(f"Aha! {claim} [1]. {claim} [2].")
    assert [each.claim for each in answer.citations] == [f"{claim}.", f"{claim}."]


@pytest.mark.parametrize(
    "before",
    [
        "That was long ago.",
        "We painted it red.",
        "They built it.",
        "It was made in the USA.",
        "It survived World War II.",
        "Argentina won the World Cup.",
        "Apple sold the iPhone 15 Pro.",
        "It is written in Go.",
        "She bought a Mac.",
        "It was drawn by Tom.",
        "The score was 9.",
        "It is 2 km.",
        "Es war 1950.",
        "Der Turm ist hoch.",
    ],
)
def test_no_languages_abbreviations_join_two_sentences_that_end_in_a_common_word(written, before):
    claims = written(f"{before} Trains cross the bridge [1].").claims
    assert [each.text for each in claims] == [before, "Trains cross the bridge."]


@pytest.mark.parametrize("second", ["The tower is tall", "**The tower** is tall", "Башня высокая"])
def test_a_dot_after_a_marker_needs_no_space(written, second):
    claims = written(f"The bridge opened in 1966 [1].{second} [2].").claims
    assert [(each.text, each.numbers) for each in claims] == [
        ("The bridge opened in 1966.", [1]),
        (f"{second}.", [2]),
    ]


def test_chinese_needs_no_space_after_a_dot(written):
    assert [each.text for each in written("桥很长.它很红[1].").claims] == ["桥很长.", "它很红."]
