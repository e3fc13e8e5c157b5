"""What is said about a checked citation, in any medium."""

from shannon_search.answer import Answer, Citation

VERDICT_LABELS = {"supported": "supported", "not_found": "not found on the page", "unchecked": "not checked"}


def checked_claims(answer: Answer) -> list[Citation]:
    """Return one citation for each pair of claim and source that has a verdict."""
    return list({(each.number, each.claim): each for each in answer.citations if each.verdict}.values())
