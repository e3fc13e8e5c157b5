"""The `shannon-search` command."""

import os
import sys
from collections.abc import Sequence

from shannon_search.cli.statuses import INTERRUPTED, PIPE_CLOSED


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command and return its status."""
    try:
        # Loading takes long enough for a Ctrl-C to land in it.
        from shannon_search.cli.commands import run

        try:
            return run(argv)
        finally:
            print(end="", flush=True)  # a closed pipe must show here, also when `--help` exits
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # Python flushes standard output once more on its way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return PIPE_CLOSED
