"""The command's arguments."""

import argparse
from importlib.metadata import version
from typing import NoReturn


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see --help)\n")


def parser() -> argparse.ArgumentParser:
    """Return the parser. A connection flag's name is that of the client's option."""
    connection = _Parser(add_help=False, argument_default=argparse.SUPPRESS)
    flags = connection.add_argument_group(
        "connection (the key comes from SHANNON_API_KEY, the URL from SHANNON_API_BASE)"
    )
    flags.add_argument("--model", help="default: shannon-3")
    flags.add_argument("--api", choices=["chat_completions", "messages"], help="the endpoint")
    flags.add_argument("--timeout", type=float, metavar="SECONDS", help="default: 300")
    flags.add_argument("--max-searches-per-day", type=int, metavar="N", help="a local cap")
    flags.add_argument(
        "--cache-ttl", type=float, metavar="SECONDS", help="reuse the answer to an equal question"
    )
    flags.add_argument(
        "--store-url", metavar="URL", help="Redis, to keep the cap and the cache beyond this process"
    )

    top = _Parser(
        prog="shannon-search", description="Cited web answers from the Shannon AI API (unofficial)."
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {version('shannon-search')}")
    commands = top.add_subparsers(dest="command", required=True)

    ask = commands.add_parser(
        "ask",
        parents=[connection],
        help="search the web and answer a question",
        epilog="Status: 0 answered with sources, 1 failed, 2 wrong arguments, 3 answered without sources.",
    )
    ask.add_argument("question", nargs="*", help="read from standard input if left out or -")
    form = ask.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the whole answer as JSON")
    form.add_argument("--markdown", action="store_true", help="print Markdown with links")
    ask.add_argument(
        "--verify", action="store_true", help="check each citation against its page (pages extra)"
    )
    ask.add_argument(
        "--allow-private",
        action="store_true",
        help="let --verify read private addresses, such as the emulator's",
    )

    emulate = commands.add_parser("emulate", help="serve a stand-in for the API on loopback")
    emulate.add_argument(
        "folder", nargs="?", help="text and Markdown files to search; default: a few built-in pages"
    )
    emulate.add_argument("--port", type=int, default=0, help="default: a free one")
    emulate.add_argument("--daily-searches", type=int, metavar="N", help="the allowance; default: no limit")

    commands.add_parser(
        "mcp", parents=[connection], help="serve the search_web tool over MCP's stdio (mcp extra)"
    )
    return top
