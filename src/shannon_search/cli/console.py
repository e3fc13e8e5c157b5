"""Writing to a terminal or a pipe."""

import os
import sys

from shannon_search.answer import Answer
from shannon_search.render.markdown import VERDICT_LABELS, checked_claims
from shannon_search.render.safe_text import one_line, without_controls


def tell(message: str) -> None:
    """Write one line to standard error."""
    print(f"shannon-search: {one_line(message)}", file=sys.stderr, flush=True)


def show_progress(doing: str) -> None:
    """Say what we are waiting for, to a person; standard error in a pipe is kept for errors."""
    if sys.stderr.isatty():
        print(doing, file=sys.stderr, flush=True)


def write_text(text: str) -> None:
    """Write a piece of the answer. A carriage return could overwrite what is on the screen."""
    print(without_controls(text).replace("\r", ""), end="", flush=True)


def _heading(text: str) -> str:
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return f"\n{text}" if plain else f"\n\x1b[1m{text}\x1b[0m"


def write_sources(answer: Answer) -> None:
    """List the sources, and the verdicts if there are any."""
    if answer.sources:
        print(_heading("Sources"))
    for source in sorted(answer.sources, key=lambda source: source.number):
        print(one_line(f"[{source.number}] {source.title}{'' if source.cited else ' (not cited)'}"))
        print(f"    {one_line(source.url)}")
    if checked := checked_claims(answer):
        print(_heading("Claims checked against their pages"))
    for citation in checked:
        print(one_line(f"[{citation.number}] {VERDICT_LABELS[str(citation.verdict)]}: {citation.claim}"))
        if citation.quote:
            print(f'    "{one_line(citation.quote)}"')
