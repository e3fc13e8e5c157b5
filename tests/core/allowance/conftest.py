import os
import shutil
import subprocess
from functools import partial

import pytest
import redis

from shannon_search import ShannonClient
from tests.replies import eventually, unused_port


class RedisServer:
    def __init__(self, folder):
        port = unused_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self.redis = redis.Redis.from_url(self.url)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        try:
            return self.redis.ping()
        except redis.ConnectionError:
            return False

    def stop(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture
def redis_server(tmp_path):
    if not shutil.which("redis-server"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
    server = RedisServer(tmp_path)
    yield server
    server.stop()


@pytest.fixture(params=["memory", "redis"])
def make_client(request, emulator):
    """Makes clients on either store, so that one suite tests both."""
    url = request.getfixturevalue("redis_server").url if request.param == "redis" else None
    return partial(ShannonClient, store_url=url)
