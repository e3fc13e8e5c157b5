import subprocess
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from tests.replies import unused_port

HERE = Path(__file__).parent
INSTALLED = HERE.parents[1] / ".venv-llama-cpp"


def is_up(origin):
    with suppress(OSError), urllib.request.urlopen(f"{origin}/health"):
        return True
    return False


@pytest.fixture(scope="session")
def llama_cpp(tmp_path_factory):
    """The base URL of llama.cpp's server, as `make test-llama-cpp` installs it."""
    port, log = unused_port(), tmp_path_factory.mktemp("llama_cpp") / "server.log"
    command = [
        INSTALLED / "server/bin/llama-server",
        *("--model", INSTALLED / "model.gguf", "--chat-template-file", HERE / "chat_template.jinja"),
        *("--host", "127.0.0.1", "--port", str(port), "--offline", "--no-webui"),
        # One slot and one thread, so that the arithmetic, and with it each reply, is the same in every run.
        *("--parallel", "1", "--threads", "1", "--ctx-size", "1024"),
    ]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 120
            while not is_up(f"http://127.0.0.1:{port}"):
                assert server.poll() is None, log.read_text()
                assert time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()
