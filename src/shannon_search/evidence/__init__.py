"""Reading cited pages, and checking claims against them."""

from shannon_search.extras import needs_extra

with needs_extra("pages"):
    from shannon_search.evidence.gate import Gate
    from shannon_search.evidence.judges.chat import ChatJudge
    from shannon_search.evidence.judges.check import Check, Judge
    from shannon_search.evidence.pages.reader import PageReader
    from shannon_search.evidence.verifier import Verifier

__all__ = ["ChatJudge", "Check", "Gate", "Judge", "PageReader", "Verifier"]
