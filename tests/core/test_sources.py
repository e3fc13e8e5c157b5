"""Sources that are not web pages: how they are given, told apart, numbered and stored."""

import json

import pytest

from shannon_search import Answer, Bibliography, Extraction, FieldCitation, Source

PAGE = "https://a.example/"
BREWING = {"title": "Handbook", "key": "handbook.pdf:3", "text": "We brew at 75 °C.", "page": "3"}
STORING = {"title": "Handbook", "key": "handbook.pdf:4", "text": "We store tea in tins.", "page": "4"}


def test_a_web_source_is_dumped_as_it_always_was():
    fields = {"number": 1, "title": "A", "url": PAGE, "cited": False}
    assert Source(**fields).model_dump() == json.loads(Source(**fields).model_dump_json()) == fields


def test_an_answer_keeps_its_passages_through_a_dump_and_out_of_its_repr():
    answer = Answer.from_text("It is hot [1]. It is dry [2].", [BREWING, STORING])
    assert answer.sources[0] == Source(number=1, cited=True, **BREWING)
    assert [(each.number, each.url) for each in answer.citations] == [(1, ""), (2, "")]
    assert Answer.model_validate_json(answer.model_dump_json()) == answer
    assert "brew" not in repr(answer)


def test_a_page_or_a_key_may_be_a_number():
    [source] = Answer.from_text("", [{"key": 0, "page": 0, "url": None}]).sources
    assert (source.key, source.page, source.url) == ("0", "0", "")


def test_a_passage_without_a_key_is_known_by_its_text():
    given = [{"text": "One."}, {"text": "Two."}, Source(number=9, text="One.")]
    assert [source.number for source in Bibliography().register(given)] == [1, 2, 1]


def test_passages_of_one_page_are_one_source_unless_they_have_keys():
    given = [{"url": PAGE}, {"url": PAGE, "text": "One."}, {"url": PAGE, "key": "2"}, {"key": PAGE}]
    assert [source.number for source in Bibliography().register(given)] == [1, 1, 2, 3]


@pytest.mark.parametrize("use", [lambda given: Answer.from_text("So [1].", given), Bibliography().register])
@pytest.mark.parametrize("fields", [{}, {"url": ""}, {"text": " \n", "key": None}, {"content": "A secret."}])
def test_a_source_that_nothing_identifies_is_refused_by_name(use, fields):
    with pytest.raises(ValueError, match=r"Source 2 \('Memo'\) has no 'url', 'key' or 'text'") as caught:
        use([BREWING, {"title": "Memo", **fields}])
    assert "secret" not in str(caught.value)


def test_such_a_source_cannot_be_made_and_none_beside_it_is_registered():
    with pytest.raises(ValueError, match="'Memo' has no url, key or text"):
        Source(number=1, title="Memo")
    bibliography = Bibliography()
    with pytest.raises(ValueError, match="Source 2 is a str"):
        bibliography.register([BREWING, PAGE])
    assert bibliography.sources == []


def test_a_reply_whose_source_has_an_empty_url_is_not_lost(cite):
    answer = cite("It is old [1].", sources=[{"index": 1, "title": "A", "url": ""}])
    bibliography = Bibliography()
    assert bibliography.add(answer).citations == bibliography.resolve(answer.text).citations != []


def test_register_ignores_numbers_and_returns_the_text_that_it_does_not_keep():
    bibliography = Bibliography()
    bibliography.register([{"url": PAGE}])
    numbered = bibliography.register(
        [Source(number=1, cited=True, **STORING), {**BREWING, "number": 1}, STORING]
    )
    assert numbered == [Source(number=2, **STORING), Source(number=3, **BREWING), Source(number=2, **STORING)]
    assert [source.text for source in bibliography.sources] == [None] * 3
    assert Bibliography(sources=[Source(number=1, **BREWING)]).sources[0].text is None
    [cited] = [source for source in bibliography.resolve("It is hot [3].").sources if source.cited]
    assert (cited.key, cited.page) == ("handbook.pdf:3", "3")


def test_add_and_compact_keep_two_passages_of_one_file_apart():
    answer = Answer.from_text("It is dry [2]. It is hot [1].", [BREWING, STORING, {"url": PAGE}])
    bibliography = Bibliography()
    bibliography.register([{"url": PAGE}, STORING])
    added = bibliography.add(answer)
    assert added.text == "It is dry [2]. It is hot [3]."
    assert [source.text for source in added.sources] == [None, STORING["text"], BREWING["text"]]
    assert [source.cited for source in bibliography.sources] == [False, True, True]
    assert [source.text for source in added.compact().sources] == [STORING["text"], BREWING["text"]]


@pytest.mark.parametrize("merge", [Answer.compact, Bibliography().add])
def test_passages_that_become_one_source_keep_all_their_text(merge):
    passages = [{"url": PAGE, "text": "One."}, {"url": PAGE, "text": "Two."}]
    assert [each.text for each in merge(Answer.from_text("So [1]. So [2].", passages)).sources] == [
        "One.\n\nTwo."
    ]
    assert (
        Answer.from_text("", [{**each, "number": 1} for each in passages]).sources[0].text == "One.\n\nTwo."
    )


@pytest.mark.parametrize("merge", [Answer.compact, Bibliography().add])
def test_passages_that_become_one_source_keep_the_best_verdict_and_claim_no_page(merge):
    answer = Answer.from_text("So [1, 2].", [{"url": PAGE, "page": 3}, {"url": PAGE, "page": 9}])
    verdicts = zip(answer.citations, ["supported", "not_found"], strict=True)
    citations = [citation.model_copy(update={"verdict": verdict}) for citation, verdict in verdicts]
    merged = merge(answer.model_copy(update={"citations": citations}))
    assert ([each.page for each in merged.sources], merged.claims[0].verdict) == ([None], "supported")


def test_a_number_that_was_given_for_two_pages_names_neither():
    bibliography = Bibliography()
    numbered = bibliography.register([{"url": PAGE, "page": 3}, {"url": PAGE, "page": 9}])
    assert [each.page for each in (*numbered, *bibliography.sources)] == ["3", "9", None]


def test_two_passages_with_one_number_are_refused():
    with pytest.raises(ValueError, match=r"number 1: handbook\.pdf:3 and handbook\.pdf:4"):
        Answer.from_text("", [BREWING, {**STORING, "number": 1}])


def test_the_format_is_2_only_with_a_key():
    bibliography = Bibliography()
    bibliography.register([{"url": PAGE, "text": "One."}])
    assert bibliography.model_dump() == {
        "format": 1,
        "sources": [{"number": 1, "title": "", "url": PAGE, "cited": False}],
    }
    bibliography.register([BREWING])
    assert bibliography.model_dump()["format"] == Bibliography(sources=bibliography.sources).format == 2
    assert Bibliography.model_validate_json(bibliography.model_dump_json()) == bibliography


def test_an_extraction_comes_into_the_numbering():
    urls = ["https://b.example/", PAGE, f"{PAGE}?utm_source=x", "https://c.example/"]
    extraction = Extraction[dict](
        data={"opened": 1966},
        sources=[Source(number=number, url=url) for number, url in enumerate(urls, 1)],
        citations=[
            FieldCitation(field="opened", number=n, url=urls[n - 1], title="", claim="", verdict="supported")
            for n in (1, 2, 3)
        ],
    )
    bibliography = Bibliography()
    bibliography.register([{"url": PAGE}, BREWING])
    added = bibliography.add(extraction)
    assert (type(added), added.data) == (Extraction[dict], {"opened": 1966})
    assert [(each.number, each.url, each.verdict) for each in added.citations] == [
        (3, urls[0], "supported"),
        (1, PAGE, "supported"),
    ]
    assert [(each.number, each.cited) for each in added.sources] == [(1, True), (3, True), (4, False)]
    assert bibliography.add(added) == added


def test_a_value_keeps_its_best_verdict_when_two_of_its_sources_become_one():
    urls = [PAGE, f"{PAGE}?utm_source=x"]
    value = {"field": "opened", "title": "", "claim": "opened: 1966"}
    extraction = Extraction[dict](
        data={"opened": 1966},
        sources=[Source(number=number, url=url) for number, url in enumerate(urls, 1)],
        citations=[
            FieldCitation(number=1, url=urls[0], verdict="not_found", reason="No year.", **value),
            FieldCitation(number=2, url=urls[1], verdict="supported", quote="Opened in 1966.", **value),
        ],
    )
    assert Bibliography().add(extraction).citations == [
        FieldCitation(number=1, url=PAGE, verdict="supported", quote="Opened in 1966.", **value)
    ]


def test_add_names_what_it_cannot_take():
    with pytest.raises(TypeError, match="an Answer or an Extraction, not str"):
        Bibliography().add("It is old [1].")
