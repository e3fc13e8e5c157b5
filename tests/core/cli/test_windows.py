"""What Windows does differently, imitated here: a code page for pipes, and a Ctrl-C that wakes no wait."""

import json
import os
import pty
import signal
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from shannon_search.testing import RawReply, Reply
from tests.core.cli.command import COMMAND, run
from tests.replies import eventually

TEXT = "Мост открыт в 1966 году, 桥 😀"
TITLE = "Лиссабон"
REPLY = Reply(f"{TEXT} [1].", sources=[{"title": TITLE, "url": "https://site.example/1"}])

# Windows handles Ctrl-C in another thread, so the main thread's wait for a lock or a socket goes on.
AS_ON_WINDOWS = """
import signal, threading
from shannon_search.cli import main

threading.Thread(target=threading.Event().wait, daemon=True).start()
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
raise SystemExit(main())
"""


@pytest.fixture(params=["cp1252", "cp1251"])
def _code_page(request, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", request.param)


@pytest.mark.usefixtures("_code_page")
class TestPipesGetUtf8:
    @pytest.mark.parametrize("form", [[], ["--markdown"]])
    def test_an_answer(self, emulator, form):
        emulator.script(REPLY)
        code, out, _ = run("ask", *form, "q")
        assert code == 0
        assert out.startswith(TEXT)
        assert TITLE in out

    def test_json(self, emulator):
        emulator.script(REPLY)
        assert json.loads(run("ask", "--json", "q")[1])["text"] == REPLY.text

    @pytest.mark.parametrize(
        "arguments",
        [["ask", "q"], ["emulate", TEXT], ["count", "--store-url", "x", TEXT], ["mcp", "--port", TEXT]],
        ids=lambda arguments: arguments[0],
    )
    def test_an_error(self, emulator, arguments):
        emulator.script(RawReply({"error": TEXT}, status=400))
        assert TEXT in run(*arguments)[2]

    async def test_an_mcp_result(self, emulator):
        emulator.script(REPLY)
        server = StdioServerParameters(command=COMMAND, args=["mcp"], env=dict(os.environ))
        async with Client(stdio_client(server)) as client:
            result = await client.call_tool("search_web", {"query": TITLE})
        assert result.structured_content["text"] == REPLY.text
        assert emulator.requests[0].body["messages"][0]["content"] == TITLE


def test_a_terminal_keeps_its_own_encoding(emulator, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "cp1251")
    emulator.script(REPLY)
    screen, terminal = pty.openpty()
    subprocess.run([COMMAND, "ask", "--markdown", "q"], stdout=terminal, check=True)
    assert os.read(screen, 4096).decode("cp1251").startswith("Мост открыт в 1966 году, ? ?")


def interrupt(arguments, wait_until_ready):
    command = [sys.executable, "-c", AS_ON_WINDOWS, *arguments]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_until_ready(process)
            process.send_signal(signal.SIGINT)
            return process.wait(60), process.stderr.read()
        finally:
            process.kill()


def test_ctrl_c_ends_emulate():
    assert interrupt(["emulate"], lambda process: [process.stdout.readline() for _ in range(4)]) == (130, "")


@pytest.mark.parametrize("flags", [[], ["--total-timeout", "600"]], ids=["socket", "lock"])
def test_ctrl_c_ends_a_search_that_is_still_silent(emulator, flags):
    emulator.search_delay = 600
    assert interrupt(["ask", *flags, "q"], lambda _: eventually(lambda: emulator.requests)) == (130, "")
