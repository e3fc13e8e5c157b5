"""Chromium, Node.js and a web server on loopback, for the tests of front ends."""

import json
import os
import shutil
import socket
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import uvicorn
from playwright.sync_api import expect, sync_playwright

from shannon_search.testing import RawReply, Reply

NPM_PACKAGES = Path(__file__).parents[1] / ".venv-ai-sdk"
PATIENCE = 30
expect.set_options(timeout=PATIENCE * 1000)


@contextmanager
def chromium():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    assert program, "These tests need Chromium on PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@contextmanager
def open_page(browser, url):
    """Yield a new page, and fail if one of its scripts does."""
    with browser.new_context() as context:
        page, errors = context.new_page(), []
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        yield page
    assert errors == []


@contextmanager
def serve(app):
    """Yield the address of an ASGI application."""
    # Without a limit on the shutdown, a response that never ends would hang the suite.
    config = uvicorn.Config(app, log_config=None, ws="none", timeout_graceful_shutdown=PATIENCE)
    server = uvicorn.Server(config)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def run_node(*command, input):
    """Run a command beside the npm packages, with Node.js 22, and return its output."""
    assert NPM_PACKAGES.is_dir(), "Run `make test-ai-sdk`, which installs Node.js and the npm packages."
    folders = [NPM_PACKAGES / "node" / "bin", NPM_PACKAGES / "node_modules" / ".bin", os.environ["PATH"]]
    env = os.environ | {"PATH": os.pathsep.join(map(str, folders))}
    return subprocess.check_output(command, input=input, encoding="utf-8", cwd=NPM_PACKAGES, env=env)


def script_search(emulator, sources, answer):
    """Have an agent search once, find `sources`, and write `answer`."""
    call = Reply(tool_calls=[{"name": "search_web", "arguments": {"query": "the bridge"}}])
    emulator.script(call, Reply("Found [1].", sources=sources), answer)


@contextmanager
def hold_back(start, end):
    """Yield a streamed reply whose end is not sent until the block is left."""
    may_end = threading.Event()

    def event(text, finish_reason=None):
        choice = {"delta": {"content": text}, "finish_reason": finish_reason}
        return f"data: {json.dumps({'choices': [choice]})}\n\n".encode()

    def stream():
        yield event(start)
        may_end.wait()
        yield event(end, "stop") + b"data: [DONE]\n\n"

    try:
        yield RawReply(stream(), headers={"Content-Type": "text/event-stream"})
    finally:
        may_end.set()
