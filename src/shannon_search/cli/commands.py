"""What each subcommand does."""

import json
import logging
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

import openai
from pydantic import BaseModel, ValidationError

from shannon_search.answer import Answer
from shannon_search.citations.read.thinking import end_of_thinking
from shannon_search.cli import console
from shannon_search.cli.arguments import parse_arguments
from shannon_search.cli.interrupts import exit_on_ctrl_c, wait_for_ctrl_c
from shannon_search.cli.statuses import FAILED, INTERRUPTED, NO_SOURCES, WRONG_ARGUMENTS
from shannon_search.client import ShannonClient
from shannon_search.errors import NoSourcesError
from shannon_search.integration import Searcher
from shannon_search.options import SearchOptions
from shannon_search.options.connection import OnNoSources


class _OneLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.tell(record.getMessage())


def run(argv: Sequence[str] | None) -> int:
    """Run a subcommand, turning each expected failure into one line."""
    console.set_encodings()
    arguments = parse_arguments(argv)
    logging.basicConfig(handlers=[_OneLine()], level=logging.WARNING)
    command = {"ask": _ask, "count": _count, "emulate": _emulate, "mcp": _mcp}[arguments.command]
    try:
        status = command(arguments)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        console.tell(str(first.get("ctx", {}).get("error") or f"{first['loc'][0]}: {first['msg']}"))
        if first["loc"][0] not in ("api_key", "base_url"):  # those two come from the environment
            return WRONG_ARGUMENTS
    except (openai.OpenAIError, ValueError, ImportError, OSError, OverflowError) as error:
        console.tell(str(error))
    else:
        return status
    return FAILED


def _flags_of(options: type[BaseModel], arguments: Namespace) -> dict[str, Any]:
    return {name: value for name, value in vars(arguments).items() if name in options.model_fields}


def _client(arguments: Namespace, on_no_sources: OnNoSources) -> ShannonClient:
    return ShannonClient(**_flags_of(ShannonClient, arguments), on_no_sources=on_no_sources)


def _question(words: list[str]) -> str:
    if words not in ([], ["-"]):
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise ValueError('There is no question. Try: shannon-search ask "How do bees dance?"')
    return console.read_question()


@exit_on_ctrl_c()
def _ask(arguments: Namespace) -> int:
    verifier = None
    if arguments.verify:  # first, so that a missing extra costs no search
        from shannon_search.evidence import PageReader, Verifier

        verifier = Verifier(reader=PageReader(allow_private=arguments.allow_private))
    shows_text = not (arguments.json or arguments.markdown)
    warning, begun, may_think = None, False, False
    with _client(arguments, "raise") as client:
        items = client.stream_search(_question(arguments.question))
        console.show_progress("Searching the web...")
        try:
            for item in items:
                if isinstance(item, Answer):
                    answer = item
                elif shows_text and not may_think:
                    # A reply that opens with a tag is shown once it is whole, without its thinking.
                    may_think = not begun and item.lstrip().startswith("<")
                    if not may_think and (begun or item.strip()):
                        console.write_text(item)
                        begun = True
        except NoSourcesError as error:
            answer, warning = error.answer, str(error)
        finally:
            if begun:
                print(flush=True)
    if may_think:
        console.write_text(answer.text[end_of_thinking(answer.text) :] + "\n")
    if verifier and answer.citations:
        console.show_progress("Reading the cited pages...")
        answer = verifier.verify(answer)

    if arguments.json:
        print(json.dumps(answer.model_dump(mode="json"), indent=2))  # in ASCII, which no terminal obeys
    elif arguments.markdown:
        console.write_text(answer.to_markdown() + "\n")
    else:
        console.write_sources(answer)
    if answer.finish_reason == "length":
        console.tell("The answer was cut off at the model's length limit.")
    if warning:
        console.tell(warning)
    elif answer.finish_reason == "refusal":
        console.tell("The model refused the request.")
    if not answer.sources:
        return NO_SOURCES
    return FAILED if answer.finish_reason == "refusal" else 0


@exit_on_ctrl_c()
def _count(arguments: Namespace) -> int:
    print(_client(arguments, "ignore").searches_today())
    return 0


def _emulate(arguments: Namespace) -> int:
    from shannon_search.testing import ShannonEmulator

    with ShannonEmulator(
        arguments.folder, daily_searches=arguments.daily_searches, port=arguments.port
    ) as emulator:
        print("# This is an emulator: it copies sentences from documents, and holds no language model.")
        print("# Set these in another shell, and stop it with Ctrl-C.")
        print(*(f"export {name}={value}" for name, value in emulator.env.items()), sep="\n", flush=True)
        wait_for_ctrl_c()


def _mcp(arguments: Namespace) -> int:
    # An orderly end would wait for the next line of input, or for the searches under way.
    signal.signal(signal.SIGINT, lambda *_: os._exit(INTERRUPTED))
    from shannon_search.cli.mcp import search_server, serve_http, serve_stdio

    options = SearchOptions(**_flags_of(SearchOptions, arguments))
    server = search_server(Searcher(_client(arguments, "ignore"), options))  # the tool itself tells the model
    if arguments.transport == "stdio":
        serve_stdio(server)
    else:
        port = 8000 if arguments.port is None else arguments.port
        serve_http(server, arguments.host or "127.0.0.1", port, arguments.allowed_hosts)
    return 0
