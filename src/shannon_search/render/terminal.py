"""An answer as text that is safe to show in a terminal."""

from collections.abc import Iterator

from shannon_search.answer import Answer
from shannon_search.render.safe_text import one_line, without_controls
from shannon_search.render.verdicts import VERDICT_LABELS, checked_claims


def as_terminal_text(text: str) -> str:
    """Return a piece of the answer. A carriage return could overwrite what is on the screen."""
    return without_controls(text).replace("\r", "")


def lines_after_text(answer: Answer, *, bold: bool) -> Iterator[str]:
    """Yield the list of sources, and the verdicts if there are any."""
    heading = "\n\x1b[1m{}\x1b[0m" if bold else "\n{}"
    if answer.sources:
        yield heading.format("Sources")
    for source in sorted(answer.sources, key=lambda source: source.number):
        yield one_line(f"[{source.number}] {source.title}{'' if source.cited else ' (not cited)'}")
        yield f"    {one_line(source.url)}"
    if checked := checked_claims(answer):
        yield heading.format("Claims checked against their pages")
    for citation in checked:
        verdict = VERDICT_LABELS[str(citation.verdict)]
        reason = f" ({citation.reason})" if citation.reason else ""
        yield one_line(f"[{citation.number}] {verdict}{reason}: {citation.claim}")
        if citation.quote:
            yield f'    "{one_line(citation.quote)}"'
