"""`Gate`: what is done about an answer's verdicts."""

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, get_args

from shannon_search.answer import Answer, Claim
from shannon_search.citations.grading import Failure, find_failures
from shannon_search.citations.rewrite.pipeline import drop_claims
from shannon_search.errors import UnsupportedAnswerError
from shannon_search.evidence.repair import find_unbacked, repair_claims
from shannon_search.evidence.verifier import Verifier, urls_to_read

OnFailure = Literal["keep", "remove", "raise"]


@dataclass(frozen=True)
class Gate:
    """Verifies an answer, repairs its citations, has its writer revise it, and acts on what still fails.

    A claim fails if it is `"not_found"`, or if its only markers name no source. `"unchecked"` never fails.
    Give the gate to `ShannonMiddleware`, `create_cited_chain` or `CitedQueryEngine`, or call `apply`.

    Repair never touches a citation that passes. It reads the answer's uncited pages when it needs them, and
    asks the judge once more for each move. It does not extend a list of references that the model wrote, so
    show the sources with `to_markdown`. Code outside backticks, such as `rows[7]`, is read as a marker, and
    can fail its sentence.

    Neither a draft nor the note that asks for its revision stays in the thread, and their tokens are added to
    the reply's. If a revision fails or is empty, the gate logs that and goes on with the draft. In a graph of
    your own, `max_revisions` counts for each step.

    Removal keeps Markdown well formed, but not raw HTML. It raises if no claim would be left, or if a
    table's header fails.

    Example:
        ```python
        from shannon_search import Answer
        from shannon_search.evidence import Gate, Verifier

        sources = [{"text": "Bees dance."}, {"text": "The bridge opened in 1966."}]
        answer = Gate(Verifier()).apply(Answer.from_text("The bridge opened in 1966 [1].", sources))
        assert (answer.text, answer.citations[0].moved_from) == ("The bridge opened in 1966 [2].", [1])
        ```
    """

    verifier: Verifier
    """Reads the sources and judges the claims."""
    repair: bool = True
    """Whether a failing or uncited claim is given the answer's source that backs it. Only markers change."""
    max_revisions: int = 1
    """How often the writer is told which claims fail, and writes again."""
    require_citations: bool = False
    """Whether a claim without a marker fails. A greeting or "I could not find it" is such a claim too."""
    on_failure: OnFailure = "keep"
    """Keep a claim that still fails with its verdict, remove it, or raise `UnsupportedAnswerError`.

    The judge by words rejects about a third of true claims. For `"remove"` and `"raise"`, let a model judge.
    """

    def __post_init__(self) -> None:
        if not isinstance(self.verifier, Verifier):
            raise TypeError(f"verifier must be a Verifier, such as `Verifier()`, not {self.verifier!r:.80}.")
        for name in "repair", "require_citations":
            if not isinstance(value := getattr(self, name), bool):
                raise TypeError(f"{name} must be True or False, not {value!r}.")
        if type(self.max_revisions) is not int or self.max_revisions < 0:
            raise ValueError(f"max_revisions must be a whole number from 0, not {self.max_revisions!r}.")
        if self.on_failure not in get_args(OnFailure):
            raise ValueError(f"on_failure must be 'keep', 'remove' or 'raise', not {self.on_failure!r}.")

    def apply(self, answer: Answer) -> Answer:
        """Return the answer verified and repaired, after `on_failure`. There is no writer here to revise it.

        Raises:
            UnsupportedAnswerError: A claim fails under `"raise"`, or `"remove"` would leave no claim.
        """
        return self._settle(self._review(answer))

    async def aapply(self, answer: Answer) -> Answer:
        """The async form of `apply`."""
        return self._settle(await self._areview(answer))

    def _review(self, answer: Answer) -> Answer:
        """Verify and repair. The pages that nothing cites are read only if a claim needs them."""
        cited, others = _split_urls(answer)
        pages = self.verifier._read(cited)
        answer = self.verifier._add_verdicts(answer, pages)
        if not (claims := self._find_repairable(answer)):
            return answer
        return self._repair(answer, claims, {**pages, **self.verifier._read(others)})

    async def _areview(self, answer: Answer) -> Answer:
        cited, others = _split_urls(answer)
        pages = await self.verifier._aread(cited)
        answer = await asyncio.to_thread(self.verifier._add_verdicts, answer, pages)
        if not (claims := self._find_repairable(answer)):
            return answer
        pages = {**pages, **await self.verifier._aread(others)}
        return await asyncio.to_thread(self._repair, answer, claims, pages)

    def _find_repairable(self, answer: Answer) -> list[Claim]:
        return find_unbacked(answer) if self.repair else []

    def _repair(self, answer: Answer, claims: list[Claim], pages: Mapping[str, str]) -> Answer:
        texts = {each.number: text for each in answer.sources if (text := each.text or pages.get(each.url))}
        return repair_claims(answer, claims, texts, self.verifier._judge)

    def _find_failures(self, answer: Answer) -> list[Failure]:
        return find_failures(answer, require_citations=self.require_citations)

    def _settle(self, answer: Answer) -> Answer:
        """Do with a reviewed answer what `on_failure` says."""
        if self.on_failure == "keep" or not (failures := self._find_failures(answer)):
            return answer
        # The claims stay out of the message, since they may repeat private text.
        message = f"{len(failures)} of the answer's {len(answer.claims)} claims failed the gate"
        if self.on_failure == "raise":
            raise UnsupportedAnswerError(f"{message}. The error's `answer` has the verdicts.", answer)
        rest = drop_claims(answer, [failure.claim for failure in failures])
        if not rest.claims:
            raise UnsupportedAnswerError(f"{message}, so that removing them would leave nothing.", answer)
        if self._find_failures(rest):
            raise UnsupportedAnswerError(f"{message}, and one is the header of a table.", answer)
        return rest


def _split_urls(answer: Answer) -> tuple[list[str], list[str]]:
    """Return the addresses of the cited pages, and those of the answer's other pages."""
    if not isinstance(answer, Answer):
        raise TypeError(f"A gate takes an Answer, not {type(answer).__name__}. `answer_from` reads a reply.")
    cited = urls_to_read(answer)
    pages = dict.fromkeys(source.url for source in answer.sources if source.url and not source.text)
    return cited, [url for url in pages if url not in cited]
