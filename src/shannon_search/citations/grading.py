"""What an answer's verdicts come to: its scores, and the claims that fail."""

from collections.abc import Iterable
from typing import NamedTuple

from shannon_search.answer import Answer, Claim, Scores, Verdict
from shannon_search.citations.read.annotations import find_overlap
from shannon_search.citations.read.claims import citations_by_claim
from shannon_search.citations.read.reading import read


class Failure(NamedTuple):
    """A claim that must not stand as it is."""

    claim: Claim
    reason: str


def score_answer(answer: Answer) -> Scores:
    """See `Answer.scores`."""
    if any(citation.verdict is None for citation in answer.citations):
        raise ValueError("This answer is not verified. Score what `Verifier().verify(answer)` returns.")
    claims, citations = answer.claims, citations_by_claim(answer.citations)
    verdicts = [claim.verdict for claim in claims]
    counted = [each for claim in claims for each in citations.get((claim.start_index, claim.end_index), ())]
    return Scores(
        claims=len(verdicts),
        unchecked=verdicts.count("unchecked"),
        recall=_share_supported(verdicts),
        precision=_share_supported(citation.verdict for citation in counted),
    )


def find_failures(answer: Answer, *, require_citations: bool) -> list[Failure]:
    """Return the claims of a verified answer that fail, in text order. An unchecked one never does."""
    citations = citations_by_claim(answer.citations)
    # In a reply that had no sources and asked for none, brackets were never markers.
    may_cite = answer.sources or answer.unresolved_numbers or answer.search_status != "off"
    markers = read(answer.text, answer.sources).markers if may_cite else []
    failures = []
    for claim in answer.claims:
        span = claim.start_index, claim.end_index
        if claim.verdict == "not_found":
            failures.append(Failure(claim, citations[span][0].reason or "its sources do not back it"))
        elif not claim.numbers and find_overlap(markers, *span) is not None:
            failures.append(Failure(claim, "its marker names no source"))
        elif not claim.numbers and require_citations:
            failures.append(Failure(claim, "it cites no source"))
    return failures


def _share_supported(verdicts: Iterable[Verdict | None]) -> float | None:
    counted = [verdict for verdict in verdicts if verdict != "unchecked"]
    return counted.count("supported") / len(counted) if counted else None
