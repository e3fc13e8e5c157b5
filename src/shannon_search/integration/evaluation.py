"""What the adapters' judges and evaluators need. It is imported on use, since it takes the `pages` extra."""

from typing import TYPE_CHECKING, Any

from shannon_search.integration.drafts import check_verifier_and_gate

if TYPE_CHECKING:
    from pydantic import BaseModel

    from shannon_search.evidence import Verifier
    from shannon_search.evidence.judges.prompted import Ask, PromptedJudge

SEARCHING_JUDGE = (
    "A judge needs a model without web_search=True: it would spend a search on each claim, and send the "
    "sources' text to the search."
)


def make_judge(ask: "Ask", max_concurrency: int) -> "PromptedJudge":
    """Return a judge that asks a model what `ChatJudge` asks."""
    from shannon_search.evidence.judges.prompted import PromptedJudge, check_concurrency

    return PromptedJudge(ask, check_concurrency(max_concurrency))


def report_schema() -> "type[BaseModel]":
    """Return the form of that model's reply."""
    from shannon_search.evidence.judges.prompted import Report

    return Report


def verifier_or_default(verifier: Any) -> "Verifier":
    """Return the verifier that an evaluator was given, or else the one that judges by words."""
    from shannon_search.evidence import Verifier

    check_verifier_and_gate(verifier, None)
    return verifier or Verifier()
