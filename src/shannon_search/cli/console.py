"""The standard streams, be they a terminal or pipes."""

import io
import os
import sys

from shannon_search.answer import Answer
from shannon_search.render.safe_text import one_line
from shannon_search.render.terminal import as_terminal_text, lines_after_text

MAX_QUESTION_BYTES = 2**20


def set_encodings() -> None:
    """Write UTF-8 to files and pipes, for which Windows would pick a code page. A terminal keeps its own."""
    for stream, errors in (sys.stdout, "replace"), (sys.stderr, "backslashreplace"):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors=errors)


def read_question() -> str:
    """Return the text on standard input."""
    from shannon_search.decoding import decode_text  # slow to load, and most runs read nothing

    data = sys.stdin.buffer.read(MAX_QUESTION_BYTES + 1)
    if len(data) > MAX_QUESTION_BYTES:
        raise ValueError(
            f"The question on standard input is past the limit of {MAX_QUESTION_BYTES >> 20} MiB."
        )
    return "\n".join(decode_text(data, "Standard input").splitlines()).strip()


def tell(message: str) -> None:
    """Write one line to standard error."""
    print(f"shannon-search: {one_line(message)}", file=sys.stderr, flush=True)


def show_progress(doing: str) -> None:
    """Say what we are waiting for, to a person; standard error in a pipe is kept for errors."""
    if sys.stderr.isatty():
        print(doing, file=sys.stderr, flush=True)


def write_text(text: str) -> None:
    """Write a piece of the answer."""
    print(as_terminal_text(text), end="", flush=True)


def write_sources(answer: Answer) -> None:
    """List the sources, and the verdicts if there are any."""
    plain = not sys.stdout.isatty() or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    for line in lines_after_text(answer, bold=not plain):
        print(line)
