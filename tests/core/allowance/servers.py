"""Real Redis servers on loopback."""

import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest
import redis

from tests.replies import eventually, unused_port


class RedisServer:
    def __init__(self, folder, *options):
        if not shutil.which("redis-server"):
            (pytest.fail if os.environ.get("CI") else pytest.skip)("redis-server is not installed")
        self.port = unused_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.redis = redis.Redis.from_url(self.url)
        command = ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", "", *options]
        self.process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        eventually(self._answers)

    def _answers(self):
        try:
            return self.redis.ping()
        except redis.ConnectionError:
            return False

    def freeze(self):
        self.process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self.process.send_signal(signal.SIGCONT)
        self.redis.ping()

    def stop(self):
        self.process.kill()
        self.process.wait()


class RedisCluster:
    def __init__(self, folder):
        self.nodes = []
        for n, slots in enumerate((range(5000), range(5000, 11000), range(11000, 16384))):
            bus = unused_port()
            options = f"--cluster-enabled yes --cluster-config-file {n}.conf --cluster-port {bus}"
            node = RedisServer(folder, *options.split())
            node.redis.execute_command("CLUSTER ADDSLOTS", *slots)
            for other in self.nodes:
                other.redis.execute_command("CLUSTER MEET", "127.0.0.1", node.port, bus)
            self.nodes.append(node)
        self.url = f"redis+cluster://127.0.0.1:{self.nodes[0].port}"
        eventually(lambda: all(node.redis.cluster("info")["cluster_state"] == "ok" for node in self.nodes))

    def freeze(self):
        for node in self.nodes:
            node.freeze()

    def thaw(self):
        for node in self.nodes:
            node.thaw()

    def stop(self):
        for node in self.nodes:
            node.stop()


@contextmanager
def frozen(server):
    server.freeze()
    try:
        yield
    finally:
        server.thaw()
