"""An answer as text that is safe to show in a terminal."""

from collections.abc import Iterator

from shannon_search.answer import Answer
from shannon_search.render.safe_text import one_line, without_controls
from shannon_search.render.wording import checked_claims, describe_source, describe_verdict, verdicts_heading


def as_terminal_text(text: str) -> str:
    """Return `text` without control codes or carriage returns, which could overwrite the screen."""
    return without_controls(text).replace("\r", "")


def lines_after_text(answer: Answer, *, bold: bool) -> Iterator[str]:
    """Yield the list of sources, and the verdicts if there are any."""
    heading = "\n\x1b[1m{}\x1b[0m" if bold else "\n{}"
    if answer.sources:
        yield heading.format("Sources")
    for source in sorted(answer.sources, key=lambda source: source.number):
        name = describe_source(source, url_as_name=False)
        yield one_line(f"[{source.number}] {name}{'' if source.cited else ' (not cited)'}")
        if source.url:
            yield f"    {one_line(source.url)}"
    if checked := checked_claims(answer):
        yield heading.format(verdicts_heading(checked))
    for citation in checked:
        reason = f" ({citation.reason})" if citation.reason else ""
        yield one_line(f"[{citation.number}] {describe_verdict(citation)}{reason}: {citation.claim}")
        if citation.quote:
            yield f'    "{one_line(citation.quote)}"'
