import os
import pty
import re
import signal
import subprocess

import pytest

from shannon_search import Answer, ShannonClient
from shannon_search.testing import RawReply, Reply
from tests.core.cli.command import COMMAND, run, start
from tests.replies import CITED, QUESTION, SOURCES, TEXT, UNSOURCED, EndlessStream, status


def test_ask_prints_the_answer_and_its_sources(emulator):
    emulator.script(CITED)
    listed = "".join(
        f"[{n}] Page {n}{' (not cited)' * (n == 3)}\n    https://site.example/{n}\n" for n in (1, 2, 3)
    )
    assert run("ask", *QUESTION.split()) == (0, f"{TEXT}\n\nSources\n{listed}", "")


@pytest.mark.parametrize(
    ("start", "shown"), [("\n<think>Maybe [2] says so.</think>\n\n", ""), ("<b>Yes.</b> ", "<b>Yes.</b> ")]
)
def test_ask_prints_no_thinking(emulator, start, shown):
    emulator.script(Reply(start + TEXT, sources=SOURCES))
    assert run("ask", QUESTION)[1].startswith(f"{shown}{TEXT}\n\nSources\n")


def test_ask_shows_a_person_that_it_is_searching(emulator):
    screen, terminal = pty.openpty()
    subprocess.run([COMMAND, "ask", QUESTION], stdout=terminal, stderr=terminal, check=True)
    assert os.read(screen, 4096).startswith(b"Searching the web...\r\nThe 25 de Abril Bridge")


def test_json_and_markdown_for_pipes(client):
    answer = client.search(QUESTION)
    assert Answer.model_validate_json(run("ask", "--json", QUESTION)[1]) == answer
    assert run("ask", "--markdown", QUESTION)[1] == answer.to_markdown() + "\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_question_may_come_on_standard_input(emulator, encoding):
    assert run("ask", given="Is tea €10 in £?\r\n".encode(encoding))[0] == 0
    assert emulator.requests[0].body["messages"][0]["content"] == "Is tea €10 in £?"
    assert "blank" in run("ask", given="".encode(encoding))[2]


@pytest.mark.parametrize(
    ("given", "cause"),
    [(bytes(range(256)), "not text"), ("Why?".encode("utf-16-le"), "not text"), (b"a" * 2**21, "1 MiB")],
    ids=["binary", "no byte-order mark", "too long"],
)
def test_standard_input_that_is_no_question_costs_no_search(emulator, given, cause):
    code, _, err = run("ask", given=given)
    assert (code, err.count("\n"), emulator.requests) == (1, 1, [])
    assert cause in err


def test_verify_shows_verdicts_and_quotes(emulator):
    code, out, err = run("ask", "--verify", "--allow-private", QUESTION)
    assert (code, err) == (0, "")
    assert (
        '[1] supported: The 25 de Abril Bridge in Lisbon opened on 6 August 1966.\n    "The 25 de Abril'
        in out
    )


def test_verify_says_why_a_claim_is_not_supported(emulator):
    gone = emulator.base_url.replace("/v1", "/pages/gone")
    emulator.script(Reply("It is old [1].", sources=[{"url": gone}]))
    verdict = run("ask", "--verify", "--allow-private", QUESTION)[1].splitlines()[-1]
    assert re.fullmatch(r"\[1\] [\w ]+ \(.*404.*\): It is old\.", verdict)


def test_a_file_keeps_the_cap_the_cache_and_the_count_between_runs(emulator, tmp_path):
    store = "--store-url", f"sqlite:///{tmp_path}/new/store.db"
    ask = "ask", *store, "--cache-ttl", "600", "--max-searches-per-day", "1"
    assert run(*ask, QUESTION) == run(*ask, QUESTION)
    assert "limit of 1" in run(*ask, "How do bees dance?")[2]
    assert (run("count", *store), len(emulator.requests)) == ((0, "1\n", ""), 1)


def test_runs_stop_after_too_many_empty_searches(emulator, tmp_path):
    emulator.daily_searches = 0
    ask = "ask", "--store-url", f"sqlite:///{tmp_path}/store.db", "--max-empty-searches", "1", QUESTION
    assert (run(*ask)[0], run(*ask)[0], len(emulator.requests)) == (3, 1, 1)


def test_total_timeout_ends_a_stream_that_trickles(emulator):
    emulator.script(RawReply(EndlessStream()))
    code, _, err = run("ask", "--total-timeout", "1", QUESTION)
    assert (code, err.count("\n")) == (1, 1)
    assert "time" in err


def test_an_answer_without_sources_has_a_status_of_its_own(emulator):
    emulator.script(UNSOURCED)
    code, out, err = run("ask", QUESTION)
    assert (code, out, err.count("\n")) == (3, UNSOURCED.text + "\n", 1)
    assert "00:00 UTC" in err


@pytest.mark.parametrize(("sources", "expected"), [(SOURCES, 1), ([], 3)])
def test_a_refusal_does_not_pass_for_an_answer(emulator, sources, expected):
    emulator.script(Reply("I cannot help with that.", sources=sources, finish_reason="refusal"))
    code, _, err = run("ask", QUESTION)
    assert (code, err.count("\n")) == (expected, 1)
    assert "refused" in err


@pytest.mark.parametrize(
    ("arguments", "expected", "cause"),
    [
        (["ask", QUESTION], 1, "401"),
        (["ask"], 1, "blank"),
        (["ask", "--timeout", "-1", "q"], 2, "timeout"),
        (["ask", "--json", "--markdown", "q"], 2, "not allowed"),
        (["count"], 2, "--store-url"),
        (["count", "--store-url", ""], 2, "blank"),
        (["mcp", "--port", "0"], 2, "--transport"),
        (["mcp", "--include-domains", "site.example/news"], 2, "not a domain"),
        (["mcp", "--include-domains", ""], 2, "blank"),
        (["ask", "--store-url", "store.db", "q"], 2, "sqlite:///"),
        (["emulate", "no-such-folder"], 1, "no-such-folder is not a folder"),
    ],
)
def test_an_error_is_one_line(emulator, arguments, expected, cause):
    emulator.script(status(401))
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n")) == (expected, "", 1)
    assert cause in err


def test_a_missing_key_is_named():
    assert run("ask", "q") == (
        1,
        "",
        "shannon-search: The API key is missing or blank. Set SHANNON_API_KEY, or pass api_key.\n",
    )


@pytest.mark.parametrize("form", [[], ["--json"], ["--markdown"]])
def test_no_escape_code_reaches_the_terminal(emulator, form):
    nasty = "\x1b]0;x\x07\x9b2J\ud83d"
    emulator.script(Reply(f"Old{nasty} [1].", sources=[{"title": nasty, "url": SOURCES[0]["url"] + nasty}]))
    code, out, _ = run("ask", *form, "q")
    assert code == 0
    assert not set(out) & set("\x1b\x07\x9b")


@pytest.mark.parametrize(
    ("stop", "expected"),
    [
        (lambda process: process.send_signal(signal.SIGINT), 130),
        (lambda process: process.stdout.close(), 141),
    ],
    ids=["Ctrl-C", "closed pipe"],
)
def test_being_stopped_leaves_no_traceback(emulator, stop, expected):
    emulator.script(RawReply(EndlessStream()))
    with start("ask", "q") as process:
        assert process.stdout.read(4) == "word"
        stop(process)
        assert (process.wait(60), process.stderr.read()) == (expected, "")


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["mcp", "--help"]])
def test_help_into_a_closed_pipe_is_quiet(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    with start(*arguments, stdout=writing) as process:
        os.close(writing)
        assert (process.wait(60), process.stderr.read()) == (141, "")


def test_emulate_serves_a_folder_and_names_what_it_cannot_read(tmp_path):
    (tmp_path / "otters.md").write_text("# Otters\n\nOtters hold hands when they sleep.")
    (tmp_path / "photo.txt").write_bytes(bytes(range(256)))
    with start("emulate", str(tmp_path)) as process:
        try:
            lines = [process.stdout.readline().strip() for _ in range(4)]
            values = dict(line.removeprefix("export ").split("=") for line in lines[2:])
            client = ShannonClient(base_url=values["SHANNON_API_BASE"], api_key=values["SHANNON_API_KEY"])
            assert client.search("How do otters sleep?").text == "Otters hold hands when they sleep [1]."
        finally:
            process.send_signal(signal.SIGINT)
        [complaint] = process.stderr.read().splitlines()
    assert "photo.txt cannot be read" in complaint
