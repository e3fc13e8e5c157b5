"""What each subcommand does."""

import io
import json
import logging
import sys
import threading
from argparse import Namespace
from collections.abc import Sequence

import openai
from pydantic import ValidationError

from shannon_search.answer import Answer
from shannon_search.cli import console
from shannon_search.cli.arguments import parser
from shannon_search.client import ShannonClient
from shannon_search.decoding import decoded
from shannon_search.errors import NoSourcesError

FAILED = 1
WRONG_ARGUMENTS = 2
NO_SOURCES = 3
MAX_QUESTION_BYTES = 2**20


class _OneLine(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        console.tell(record.getMessage())


def run(argv: Sequence[str] | None) -> int:
    """Run a subcommand, turning each expected failure into one line."""
    arguments = parser().parse_args(argv)
    logging.basicConfig(handlers=[_OneLine()], level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        status = {"ask": _ask, "emulate": _emulate, "mcp": _mcp}[arguments.command](arguments)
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


def _client(arguments: Namespace, on_no_sources: str) -> ShannonClient:
    options = {name: value for name, value in vars(arguments).items() if name in ShannonClient.model_fields}
    return ShannonClient.model_validate({**options, "on_no_sources": on_no_sources})


def _question(words: list[str]) -> str:
    if words not in ([], ["-"]):
        return " ".join(words)
    if not words and sys.stdin.isatty():
        raise ValueError('There is no question. Try: shannon-search ask "How do bees dance?"')
    data = sys.stdin.buffer.read(MAX_QUESTION_BYTES + 1)
    if len(data) > MAX_QUESTION_BYTES:
        raise ValueError(
            f"The question on standard input is past the limit of {MAX_QUESTION_BYTES >> 20} MiB."
        )
    return "\n".join(decoded(data, "standard input").splitlines()).strip()


def _ask(arguments: Namespace) -> int:
    verifier = None
    if arguments.verify:  # first, so that a missing extra costs no search
        from shannon_search.evidence import PageReader, Verifier

        verifier = Verifier(reader=PageReader(allow_private=arguments.allow_private))
    shows_text = not (arguments.json or arguments.markdown)
    warning, begun = None, False
    with _client(arguments, "raise") as client:
        items = client.stream_search(_question(arguments.question))
        console.show_progress("Searching the web...")
        try:
            for item in items:
                if isinstance(item, Answer):
                    answer = item
                elif shows_text:
                    console.write_text(item)
                    begun = True
        except NoSourcesError as error:
            answer, warning = error.answer, str(error)
        finally:
            if begun:
                print(flush=True)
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
    return 0 if answer.sources else NO_SOURCES


def _emulate(arguments: Namespace) -> int:
    from shannon_search.testing import ShannonEmulator

    with ShannonEmulator(
        arguments.folder, daily_searches=arguments.daily_searches, port=arguments.port
    ) as emulator:
        print("# This is an emulator: it copies sentences from documents, and holds no language model.")
        print("# Set these in another shell, and stop it with Ctrl-C.")
        print(*(f"export {name}={value}" for name, value in emulator.env.items()), sep="\n", flush=True)
        threading.Event().wait()
    return 0


def _mcp(arguments: Namespace) -> int:
    from shannon_search.cli.mcp_server import serve

    serve(_client(arguments, "ignore"))  # the tool itself tells the model
    return 0
