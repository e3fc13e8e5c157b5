"""The command's arguments."""

import argparse
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any, NoReturn

from shannon_search.cli.statuses import WRONG_ARGUMENTS

_STORE = "sqlite:///FILE or redis://HOST"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(WRONG_ARGUMENTS, f"{self.prog}: {message} (see --help)\n")


def _not_blank(value: str) -> str:
    """Refuse a blank value, which is what an unset shell variable expands to."""
    if not value.replace(",", "").strip():
        raise argparse.ArgumentTypeError("is blank")
    return value


class _ExtendList(argparse.Action):
    """Takes `a b`, `a,b` and a repeated flag alike."""

    def __call__(self, parser: object, namespace: object, values: Any, flag: object = None) -> None:
        listed = " ".join(values).replace(",", " ").split()
        setattr(namespace, self.dest, [*(getattr(namespace, self.dest) or ()), *listed])


def parse_arguments(argv: Sequence[str] | None) -> argparse.Namespace:
    """Return the arguments. A flag that sets an option of the client has that option's name."""
    top = _Parser(
        prog="shannon-search", description="Cited web answers from the Shannon AI API (unofficial)."
    )
    top.add_argument("--version", action="version", version=f"%(prog)s {version('shannon-search')}")
    commands = top.add_subparsers(dest="command", required=True)
    for name, purpose, add_flags in (
        ("ask", "search the web and answer a question", _add_ask_flags),
        ("count", "print the number of searches made since 00:00 UTC", _add_count_flags),
        ("emulate", "serve a stand-in for the API on loopback", _add_emulate_flags),
        ("mcp", "serve the search_web tool over MCP (mcp extra)", _add_mcp_flags),
    ):
        add_flags(commands.add_parser(name, help=purpose))
    arguments = top.parse_args(argv)
    if getattr(arguments, "transport", None) == "stdio" and (
        arguments.host is not None or arguments.port is not None or arguments.allowed_hosts
    ):
        top.error("--host, --port and --allowed-host need --transport streamable-http")
    return arguments


def _add_connection_flags(command: argparse.ArgumentParser) -> None:
    flags = command.add_argument_group(
        "connection (the key comes from SHANNON_API_KEY, the URL from SHANNON_API_BASE)",
        argument_default=argparse.SUPPRESS,
    )
    flags.add_argument("--model", help="default: shannon-3")
    flags.add_argument("--api", choices=["chat_completions", "messages"], help="the endpoint")
    flags.add_argument("--timeout", type=float, metavar="SECONDS", help="for each silence; default: 300")
    flags.add_argument("--total-timeout", type=float, metavar="SECONDS", help="for a whole search")
    flags.add_argument("--max-searches-per-day", type=int, metavar="N", help="a local cap")
    flags.add_argument(
        "--max-empty-searches", type=int, metavar="N", help="stop after N searches in a row without sources"
    )
    flags.add_argument(
        "--cache-ttl", type=float, metavar="SECONDS", help="reuse the answer to an equal question"
    )
    flags.add_argument(
        "--store-url", metavar="URL", help=f"{_STORE}, to keep the counts and the cache beyond this process"
    )


def _add_ask_flags(ask: argparse.ArgumentParser) -> None:
    ask.epilog = "Status: 0 answered with sources, 1 failed, 2 wrong arguments, 3 answered without sources."
    ask.add_argument(
        "question",
        nargs="*",
        help="if left out or -, read from standard input: up to 1 MiB of UTF-8, Windows-1252, "
        "or UTF-16 with a byte-order mark",
    )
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
    _add_connection_flags(ask)


def _add_count_flags(count: argparse.ArgumentParser) -> None:
    count.epilog = "It counts the searches made through that store with SHANNON_API_KEY and SHANNON_API_BASE."
    # A new process has made no searches, so without a store the count would always be 0.
    count.add_argument("--store-url", metavar="URL", type=_not_blank, required=True, help=_STORE)


def _add_emulate_flags(emulate: argparse.ArgumentParser) -> None:
    emulate.add_argument(
        "folder", nargs="?", help="text and Markdown files to search; default: a few built-in pages"
    )
    emulate.add_argument("--port", type=int, default=0, help="default: a free one")
    emulate.add_argument("--daily-searches", type=int, metavar="N", help="the allowance; default: no limit")


def _add_mcp_flags(mcp: argparse.ArgumentParser) -> None:
    mcp.epilog = "Over HTTP the server keeps no sessions, so clients outlast its restart."
    mcp.add_argument(
        "--transport", choices=["stdio", "streamable-http"], default="stdio", help="default: stdio"
    )
    for kind, effect in ("include", "keep only"), ("exclude", "drop"):
        mcp.add_argument(
            f"--{kind}-domains",
            nargs="+",
            type=_not_blank,
            action=_ExtendList,
            metavar="DOMAIN",
            help=f"{effect} the sources on these hosts and their subdomains",
        )
    http = mcp.add_argument_group("streamable HTTP (beyond loopback, set a token in SHANNON_MCP_TOKEN)")
    http.add_argument("--host", help="the address to listen on; default: 127.0.0.1")
    http.add_argument("--port", type=int, help="default: 8000; 0 takes a free one")
    http.add_argument(
        "--allowed-host",
        dest="allowed_hosts",
        action="append",
        default=[],
        metavar="NAME",
        help="a further name under which clients reach the server; may be repeated. It needs the token even "
        "on loopback, since a proxy under that name opens the server to others",
    )
    _add_connection_flags(mcp)
