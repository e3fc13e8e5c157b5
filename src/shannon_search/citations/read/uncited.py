"""The statements of an answer that cite nothing."""

import re

from shannon_search.answer import Answer
from shannon_search.citations.read.annotations import overlapped
from shannon_search.citations.read.claims import Statements
from shannon_search.citations.read.layout import masked
from shannon_search.citations.read.reading import read

_LETTER = re.compile(r"[^\W\d_]")
_ASKS_OR_INTRODUCES = re.compile(r"""[?？؟:：][!！]?[*_"'”’»」』)）]*$""")
_BOLD_TITLE = re.compile(r"(\*\*|__)[^*_]*[^*_.!。！]\1")


def uncited_claims(answer: Answer) -> list[str]:
    """See `Answer.uncited_claims`."""
    reading = read(answer.text, answer.sources)
    statements = Statements(reading, [marker[:2] for marker in reading.markers])
    cited = sorted((citation.start_index, citation.end_index) for citation in answer.citations)
    titles = {heading for heading, _ in reading.references}
    words = masked(answer.text, reading.literals, " ")
    claims = []
    for position, (start, end, block) in enumerate(statements.spans):
        claim = statements.words(position)
        is_title = block.kind in ("heading", "header") or (start, end) in titles
        is_title = is_title or bool(not block.container and _BOLD_TITLE.fullmatch(claim))
        says_something = block.kind == "row" or _LETTER.search(words, start, end)
        if (
            claim
            and says_something
            and not is_title
            and not _ASKS_OR_INTRODUCES.search(claim[-12:])
            and overlapped(cited, start, end) is None
        ):
            claims.append(claim)
    return claims
