"""`Verifier`: each claim checked against the sources that it cites."""

import asyncio
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar, cast

from shannon_search.answer import Answer, Citation
from shannon_search.evidence.claims import CitedClaim, check_claims
from shannon_search.evidence.judges.check import Check, Judge, unchecked
from shannon_search.evidence.judges.guard import ask_judge, shorten
from shannon_search.evidence.judges.local import LocalJudge
from shannon_search.evidence.pages.reader import PageReader, Pages
from shannon_search.extraction import Extraction, FieldCitation
from shannon_search.extraction.facts import Fact, facts_of
from shannon_search.options.page_source import Reader

Cited = TypeVar("Cited", bound=Answer | Extraction[Any])
AnyCitation = Citation | FieldCitation

_NO_TEXT = "the source has no URL, and its text is not at hand"


class Verifier:
    """Checks whether cited sources say what an answer says. A verdict is a screening aid, not proof.

    Args:
        reader: Fetches the cited pages: a `PageReader`, or anything with its `read` and `aread`. The
            default reads public addresses only.
        nli_model: The Hugging Face name or the folder of a natural language inference model, which is
            loaded at once and needs the `nli` extra. Without one, claims are compared by their words.
        judge: Decides in the place of the built-in judge: a `ChatJudge`, or any other `Judge`.

    Example:
        ```python
        from shannon_search.evidence import Verifier

        check = Verifier().check("It opened in 1974.", "The bridge opened in 1966.")
        assert (check.verdict, check.reason) == ("not_found", "the page says 1966")
        ```
    """

    def __init__(
        self,
        *,
        reader: Reader | None = None,
        nli_model: str | os.PathLike[str] | None = None,
        judge: Judge | None = None,
    ) -> None:
        if judge is not None and nli_model is not None:
            raise ValueError("Give either judge or nli_model: nli_model is a part of the built-in judge.")
        if judge is not None and (isinstance(judge, type) or not isinstance(judge, Judge)):
            raise TypeError(f"judge must be an object with a method check(claim, page_text), not {judge!r}")
        model = None
        if nli_model is not None:
            from shannon_search.evidence.judges.nli import NliModel  # importing PyTorch takes seconds

            model = NliModel(os.fspath(nli_model))
        self._reader: Reader = PageReader() if reader is None else reader
        self._judge: Judge = LocalJudge(model) if judge is None else judge

    def verify(self, answer: Cited, *, subject: str = "") -> Cited:
        """Return a copy of an `Answer` or an `Extraction`, with a `verdict` on each citation.

        A claim is judged once, against all of its sources together. A citation is supported if its claim is
        and its own source backs a part of it. It then gains a `quote`, and any other a `reason`. A source's
        `text` is read in place of its page. If it has neither text nor URL, its earlier verdicts stand.

        An extracted value is looked for in the light of its field's name and description. The built-in judge
        takes data without a `subject`, `name` or `title` to be about the page's heading. Any other judge gets
        a statement with the subject, such as `The revenue of Nordwind is 45.`

        Args:
            answer: What to check.
            subject: What an `Extraction`'s data is about, such as the name in a table's row. The built-in
                judge then supports a value only if the page has every distinctive word of the subject in
                one sentence, at or above the value, and does not say the value of another name. A
                description or a translation of the page's name leaves it `"unchecked"`. A nested object
                that has a name keeps it.

        Raises:
            ValueError: `subject` came with an `Answer`, whose claims name their own subjects.
        """
        _check_subject(answer, subject)
        return self._add_verdicts(answer, self._read(urls_to_read(answer)), subject)

    async def averify(self, answer: Cited, *, subject: str = "") -> Cited:
        """The async form of `verify`."""
        _check_subject(answer, subject)
        pages = await self._aread(urls_to_read(answer))
        return await asyncio.to_thread(self._add_verdicts, answer, pages, subject)

    def check(self, claim: str, page_text: str) -> Check:
        """Judge one claim, which may hold Markdown, against a page's text."""
        for name, value in ("claim", claim), ("page_text", page_text):
            if not isinstance(value, str):
                raise TypeError(f"{name} must be a string, not {type(value).__name__}")
        return ask_judge(self._judge, [(claim, page_text)])[0]

    def _read(self, urls: list[str]) -> Mapping[str, str]:
        return self._reader.read(urls) if urls else {}

    async def _aread(self, urls: list[str]) -> Mapping[str, str]:
        return await self._reader.aread(urls) if urls else {}

    def _add_verdicts(self, answer: Cited, pages: Mapping[str, str], subject: str = "") -> Cited:
        cited: Sequence[AnyCitation] = answer.citations
        own = _own_texts(answer)
        texts = {each: own.get(each.number) or pages.get(each.url) or "" for each in cited}
        texts = {each: text for each, text in texts.items() if text and not text.isspace()}
        checks = self._check_citations(answer, texts, subject.strip(), private=bool(own))
        reasons = pages.reasons if isinstance(pages, Pages) else {}
        verified: dict[AnyCitation, AnyCitation] = {}
        for group in _group_by_claim(cited):
            verified |= _mark_claim(group, checks, reasons)
        return cast(Cited, answer.model_copy(update={"citations": [verified[each] for each in cited]}))

    def _check_citations(
        self, answer: Answer | Extraction[Any], texts: Mapping[AnyCitation, str], subject: str, private: bool
    ) -> dict[AnyCitation, Check]:
        """Return a check for each citation whose source has a text."""
        facts: dict[AnyCitation, Fact] = {}
        if isinstance(answer, Extraction):
            facts.update(zip(answer.citations, facts_of(answer, subject), strict=True))
            if isinstance(self._judge, LocalJudge):
                found = self._judge.check_facts([(facts[each], text) for each, text in texts.items()])
                return dict(zip(texts, found, strict=True))
        statements = {each: fact.statement for each, fact in facts.items() if fact.value is not None}
        claims: dict[AnyCitation, CitedClaim] = {}
        for group in _group_by_claim(texts):
            distinct = tuple(dict.fromkeys(texts[each] for each in group))
            claims |= dict.fromkeys(group, CitedClaim(statements.get(group[0], group[0].claim), distinct))
        checks = check_claims(self._judge, [*claims.values()], private)
        return {each: checks[claims[each]][text] for each, text in texts.items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:  # as release 0.1 stored it
            state["_judge"] = LocalJudge(state.pop("_model"))
        vars(self).update(state)


def _check_subject(answer: Answer | Extraction[Any], subject: str) -> None:
    if not isinstance(subject, str):
        raise TypeError(f"subject must be a string, not {type(subject).__name__}")
    if subject and isinstance(answer, Answer):
        raise ValueError("subject is for an Extraction. An Answer's claims name their own subjects.")


def _own_texts(answer: Answer | Extraction[Any]) -> dict[int, str]:
    """Return the text of each source that brings its own, by the source's number."""
    return {source.number: source.text for source in answer.sources if source.text and source.text.strip()}


def urls_to_read(answer: Answer | Extraction[Any]) -> list[str]:
    """Return the address of each cited source that brings no text of its own."""
    if not isinstance(answer, Answer | Extraction):
        raise TypeError(
            f"expected an Answer, not {type(answer).__name__}; `answer_from` gets one from a reply. "
            "An Extraction will also do."
        )
    cited: Sequence[AnyCitation] = answer.citations
    own = _own_texts(answer)
    return list(dict.fromkeys(each.url for each in cited if each.url and each.number not in own))


def _group_by_claim(citations: Iterable[AnyCitation]) -> list[list[AnyCitation]]:
    """Put the citations of one claim together. Each citation of an extracted value stands alone."""
    groups: dict[object, list[AnyCitation]] = {}
    for each in citations:
        claim = (each.claim_start, each.claim_end, each.claim) if isinstance(each, Citation) else each
        groups.setdefault(claim, []).append(each)
    return list(groups.values())


def _mark_claim(
    citations: Sequence[AnyCitation], checks: Mapping[AnyCitation, Check], reasons: Mapping[str, str]
) -> dict[AnyCitation, AnyCitation]:
    """Return the verified copy of each citation of one claim. One without a check has an unread source."""
    unread = {
        each: reasons.get(each.url, "the page could not be read") if each.url else _NO_TEXT
        for each in citations
        if each not in checks
    }
    # Private text is often dropped after the first check. What was found with it at hand stays valid.
    kept = [each for each in unread if not each.url and each.verdict]
    is_backed = any(checks[each].verdict == "supported" for each in citations if each in checks)
    marked = {}
    for each in citations:
        check = unchecked(unread[each]) if each in unread else checks[each]
        is_open = bool(unread) and not is_backed and check.verdict == "not_found"
        if is_open:
            missing, reason = next(iter(unread.items()))
            check = unchecked(f"the claim may rest on source {missing.number}, which is unread: {reason}")
        stands = each in kept or (is_open and each.verdict and len(kept) == len(unread))
        marks = {
            "verdict": check.verdict,
            "quote": check.quote,
            "reason": check.reason and shorten(check.reason),
        }
        marked[each] = each if stands else each.model_copy(update=marks)
    return marked
