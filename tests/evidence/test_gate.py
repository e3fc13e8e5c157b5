"""Repair, and what is done with the claims that still fail."""

import asyncio
import pickle

import pytest

from shannon_search import Answer, Bibliography, Source, UnsupportedAnswerError
from shannon_search.evidence import Check, Gate, PageReader, Verifier
from shannon_search.testing import Reply
from tests.replies import DATA, QUESTION

BEES, BRIDGE, TEA = (
    "Bees dance to show food",
    "The bridge opened in 1966",
    "Green tea is brewed at 75 degrees",
)
FALSE = "The moon is made of cheese"
SOURCES = [Source(number=n, text=f"{text}.") for n, text in enumerate((BEES, BRIDGE, TEA), 1)]


@pytest.fixture(params=["sync", "async"])
def gated(request):
    def gated(answer, verifier=None, **options):
        gate = Gate(verifier or Verifier(), **options)
        answer = Answer.from_text(answer, SOURCES) if isinstance(answer, str) else answer
        result = gate.apply(answer) if request.param == "sync" else asyncio.run(gate.aapply(answer))
        check_spans(result)
        return result

    return gated


def check_spans(answer):
    """The citations are those that reading the text afresh would give."""
    fresh = Answer.from_text(answer.text, answer.sources)
    marks = {"verdict", "quote", "reason", "moved_from"}
    assert [each.model_dump(exclude=marks) for each in answer.citations] == [
        each.model_dump(exclude=marks) for each in fresh.citations
    ]
    assert (answer.sources, answer.unresolved_numbers) == (fresh.sources, fresh.unresolved_numbers)


class Pages:
    """A reader that notes what it is asked for."""

    def __init__(self, *texts):
        self.pages = {f"https://site.example/{n}": text for n, text in enumerate(texts, 1)}
        self.sources = [{"url": url} for url in self.pages]
        self.asked = []

    def read(self, urls):
        self.asked += urls
        return {url: self.pages[url] for url in urls if self.pages[url]}

    async def aread(self, urls):
        return self.read(urls)


@pytest.mark.parametrize(
    ("text", "repaired", "moved_from"),
    [
        (f"{BRIDGE} [1].", f"{BRIDGE} [2].", [1]),
        (f"{BRIDGE} [1][3].", f"{BRIDGE} [2].", [1, 3]),
        (f"{BRIDGE} ([1], [3]).", f"{BRIDGE} ([2]).", [1, 3]),
        (f"{BRIDGE}.【1, 3】", f"{BRIDGE}.【2】", [1, 3]),
        (f"{BRIDGE} [Source 1].", f"{BRIDGE} [Source 2].", [1]),
        (f"{BRIDGE} [17].", f"{BRIDGE} [2].", [17]),
        (f"{BRIDGE} [7?].", f"{BRIDGE} [2].", []),
        (f"{BRIDGE}.", f"{BRIDGE} [2].", []),
        (f"- {BRIDGE}\n- {FALSE}", f"- {BRIDGE} [2]\n- {FALSE}", []),
        (f"**{BRIDGE}.** {FALSE}.", f"**{BRIDGE}.** [2] {FALSE}.", []),
        (f"| Fact |\n|---|\n| {BRIDGE} |", f"| Fact |\n|---|\n| {BRIDGE} [2] |", []),
        (f'{{"fact": "{BRIDGE}."}}', f'{{"fact": "{BRIDGE} [2]."}}', []),
    ],
)
def test_a_claim_is_given_the_source_that_backs_it(gated, text, repaired, moved_from):
    answer = gated(text)
    [citation] = answer.citations
    assert (answer.text, citation.moved_from) == (repaired, moved_from)
    assert (citation.number, citation.verdict, citation.quote) == (2, "supported", f"{BRIDGE}.")


@pytest.mark.parametrize(
    "text", ["As [{}] says, the bridge opened in 1966 [{}].", BRIDGE + " [{}] and [{}]."]
)
def test_markers_that_words_stand_between_are_each_replaced(gated, text):
    answer = gated(text.format(1, 3))
    assert (answer.text, [each.moved_from for each in answer.citations]) == (text.format(2, 2), [[1], [3]])


def test_a_subscript_that_the_source_has_too_is_not_taken_for_a_wrong_marker(gated):
    text = "The name of the file is in sys.argv[1] when the script starts."
    assert gated(Answer.from_text(text, [{"text": f"{BEES}."}, {"text": text}])).text == text


def test_a_claim_moves_from_a_source_that_differs_in_one_value(gated):
    claim = "The Lisbon suspension bridge over the Tagus river opened to road traffic in August 1966"
    sources = [{"text": claim.replace("1966", "1999")}, {"text": claim}]
    assert gated(Answer.from_text(f"{claim} [1].", sources)).text == f"{claim} [2]."


def test_a_leading_think_block_is_not_gated(gated):
    text = f"<think>\nSource [2] seems to cover it. {BRIDGE}.\n</think>\n\n{BEES} [1]."
    answer = gated(text, on_failure="raise", require_citations=True)
    assert (answer.text, answer.scores().recall, answer.scores().precision) == (text, 1, 1)


def test_the_other_citations_keep_their_verdicts_and_follow_the_text(gated):
    answer = gated(f"{TEA}. {BRIDGE} [1][3]. {FALSE} [1]. {BEES} [1][2]. {FALSE} too [9].")
    assert answer.text == f"{TEA} [3]. {BRIDGE} [2]. {FALSE} [1]. {BEES} [1][2]. {FALSE} too [9]."
    assert [(each.verdict, each.moved_from) for each in answer.citations] == [
        ("supported", []),
        ("supported", [1, 3]),
        ("not_found", None),
        ("supported", None),
        ("not_found", None),
    ]
    assert gated(answer) == answer


@pytest.mark.parametrize(
    "text", [f"{BRIDGE.replace('1966', '1974')} [1].", f"{BRIDGE.replace('1966', '1974')} [2].", "Hello!"]
)
def test_a_claim_that_no_source_backs_is_not_moved(gated, text):
    assert gated(text).text == text


def test_a_citation_that_passes_stays_although_another_source_matches_better(gated):
    sources = [{"text": "In 1966 the bridge opened to traffic."}, {"text": f"{BRIDGE}."}]
    assert gated(Answer.from_text(f"{BRIDGE} [1].", sources)).text == f"{BRIDGE} [1]."


def test_repair_can_be_turned_off(gated):
    assert [each.verdict for each in gated(f"{BRIDGE} [1]. {TEA}.", repair=False).citations] == ["not_found"]


def test_a_marker_that_would_become_a_link_is_not_written(gated):
    answer = gated(f"{BRIDGE} [7?](https://a.example/). {TEA} [1].")
    assert [each.number for each in answer.citations][-1] == 3
    assert "[2](" not in answer.text


def test_other_pages_are_read_only_if_a_claim_needs_them_and_each_only_once(gated):
    reader = Pages(f"{BEES}.", f"{BRIDGE}.", "")
    gated(Answer.from_text(f"{BEES} [1].", reader.sources), Verifier(reader=reader))
    assert reader.asked == ["https://site.example/1"]

    reader.asked.clear()
    answer = gated(Answer.from_text(f"{BRIDGE} [1].", reader.sources), Verifier(reader=reader))
    assert (answer.citations[0].url, reader.asked) == ("https://site.example/2", [*reader.pages])


def test_a_searched_answer_is_repaired_from_its_pages_without_another_request(gated, client, emulator):
    sources = [source.model_dump(include={"url", "title"}) for source in client.search(QUESTION).sources]
    emulator.script(Reply("The 25 de Abril Bridge in Lisbon opened on 6 August 1966 [3].", sources=sources))
    answer = gated(client.search(QUESTION), Verifier(reader=PageReader(allow_private=True)))
    assert (answer.citations[0].url.rpartition("/")[2], len(emulator.requests)) == ("lisbon-bridge.md", 2)


def test_the_users_judge_confirms_a_move(gated):
    class Never:
        def check(self, claim, page_text):
            return Check("not_found", None, 0)

    assert gated(f"{BRIDGE} [1].", Verifier(judge=Never())).text == f"{BRIDGE} [1]."


@pytest.mark.parametrize("on_failure", ["keep", "remove", "raise"])
def test_what_cannot_be_checked_never_fails(gated, on_failure):
    class Broken:
        def check(self, claim, page_text):
            raise RuntimeError

    reader = Pages("", f"{BRIDGE}.")
    for answer, verifier in [
        (Answer.from_text(f"{BRIDGE} [1].", reader.sources), Verifier(reader=reader)),
        (Answer.from_text(f"{BRIDGE} [1].", SOURCES), Verifier(judge=Broken())),
    ]:
        result = gated(answer, verifier, on_failure=on_failure)
        assert (result.text, result.claims[0].verdict) == (answer.text, "unchecked")


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"{FALSE} [1]. {BEES} [1]. {FALSE} [9]. {TEA} [3]. {FALSE} [2?].", f"{BEES} [1]. {TEA} [3]."),
        (f"- {FALSE} [2]\n- {BEES} [1]\n- {FALSE} [1]", f"- {BEES} [1]"),
        (f"## Moon\n\n{FALSE} [2].\n\n## Bees\n\n{BEES} [1].", f"## Bees\n\n{BEES} [1]."),
        (f"| Fact |\n|---|\n| {FALSE} [2] |\n| {BEES} [1] |", f"| Fact |\n|---|\n| {BEES} [1] |"),
        (f"{BEES} [1].\n\n| Fact |\n|---|\n| {FALSE} [2] |", f"{BEES} [1]."),
        (
            f"Facts:\n1. {FALSE} [2]\n2. {BEES} [1]\n3. {FALSE} [2]\n4. {TEA} [3]",
            f"Facts:\n1. {BEES} [1]\n2. {TEA} [3]",
        ),
        (f"“{BEES} [1]. {FALSE} [1].”", f"“{BEES} [1].”"),
        (f"Hello! {FALSE} [1]. {BRIDGE} [1].", f"Hello! {BRIDGE} [2]."),
    ],
)
def test_removal_leaves_a_well_formed_text(gated, text, left):
    assert gated(text, on_failure="remove").text == left


@pytest.mark.parametrize("pair", ["()", '""', ("**", "**")])
def test_removal_keeps_the_sign_that_opens_what_is_left(gated, pair):
    text = f"{pair[0]}{FALSE} [1]. {BEES} [1].{pair[1]}"
    assert gated(text, on_failure="remove").text == f"{pair[0]}{BEES} [1].{pair[1]}"


def test_a_failing_header_of_a_table_cannot_be_removed(gated):
    with pytest.raises(UnsupportedAnswerError, match="header of a table"):
        gated(f"| {FALSE} [1] |\n|---|\n| {BEES} [1] |", on_failure="remove")


def test_an_uncited_claim_fails_only_on_request(gated):
    text = f"{FALSE}. {BEES} [1]."
    assert gated(text, on_failure="raise").text == text
    assert gated(text, on_failure="remove", require_citations=True).text == f"{BEES} [1]."


def test_brackets_in_a_reply_without_search_are_no_markers():
    answer = Answer(text="Take the list [1] apart.")
    assert Gate(Verifier(), on_failure="raise").apply(answer) == answer


@pytest.mark.parametrize(
    ("on_failure", "text"), [("raise", f"{BEES} [1]. {FALSE} [1]."), ("remove", f"# Moon\n\n{FALSE} [1].")]
)
def test_a_stopped_answer_is_on_the_error_with_its_verdicts(gated, on_failure, text):
    with pytest.raises(UnsupportedAnswerError, match=r"1 of the answer's \d claims") as caught:
        gated(text, on_failure=on_failure)
    answer = pickle.loads(pickle.dumps(caught.value)).answer
    assert (answer.text, answer.citations[-1].verdict) == (text, "not_found")
    assert "cheese" not in str(caught.value)


def test_moved_from_follows_a_renumbering_and_is_stored_only_where_it_is_set(gated):
    answer = gated(f"{BRIDGE} [1][3]. {TEA} [3].")
    assert ["moved_from" in each for each in answer.model_dump()["citations"]] == [True, False]
    assert len(set(Answer.model_validate_json(answer.model_dump_json()).citations)) == 2
    assert answer.compact().citations[0].moved_from == [2]

    bibliography = Bibliography()
    bibliography.register([{"text": "Another."}])
    assert bibliography.add(answer).citations[0].moved_from == [2, 4]


def test_a_stored_answer_keeps_what_was_moved():
    answer = Answer.model_validate_json((DATA / "stored" / "answer-3.json").read_bytes())
    assert [each.moved_from for each in answer.citations] == [[1], [], None]


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: Gate(Verifier(), on_failure="drop"), ValueError, "on_failure must be"),
        (lambda: Gate(Verifier(), max_revisions=-1), ValueError, "max_revisions"),
        (lambda: Gate(Verifier(), max_revisions=1.5), ValueError, "max_revisions"),
        (lambda: Gate(Verifier(), repair="no"), TypeError, "repair must be"),
        (lambda: Gate(Verifier), TypeError, "must be a Verifier"),
        (lambda: Gate(Verifier()).apply("A text [1]."), TypeError, "takes an Answer, not str"),
    ],
)
def test_a_wrong_argument_is_named(make, error, cause):
    with pytest.raises(error, match=cause):
        make()


def test_scores_leave_out_what_is_unchecked():
    sources = [*SOURCES, Source(number=4, key="gone")]
    text = f"{BEES} [1][2]. {FALSE} [1]. {BRIDGE} [2]. {FALSE}. {TEA} [4]."
    scores = Verifier().verify(Answer.from_text(text, sources)).scores()
    assert (scores.claims, scores.unchecked, scores.recall, scores.precision) == (5, 1, 2 / 4, 2 / 4)


@pytest.mark.parametrize(("text", "recall"), [("", None), (f"{FALSE}.", 0)])
def test_a_share_of_nothing_is_none(text, recall):
    scores = Answer.from_text(text, SOURCES).scores()
    assert (scores.recall, scores.precision) == (recall, None)


def test_an_answer_that_was_not_verified_has_no_scores():
    with pytest.raises(ValueError, match="not verified"):
        Answer.from_text(f"{BEES} [1].", SOURCES).scores()
