from functools import partial

import pytest

from shannon_search import ShannonClient
from tests.core.allowance.servers import RedisCluster, RedisServer


@pytest.fixture
def redis_server(tmp_path):
    server = RedisServer(tmp_path)
    yield server
    server.stop()


@pytest.fixture(scope="session")
def redis_cluster(tmp_path_factory):
    """It takes seconds to form, so tests share it. Each emulator has a key, and so an account, of its own."""
    cluster = RedisCluster(tmp_path_factory.mktemp("cluster"))
    yield cluster
    cluster.stop()


@pytest.fixture
def sqlite_file(tmp_path):
    return tmp_path / "store.db"


def url_of(request):
    if request.param == "sqlite":
        return f"sqlite:///{request.getfixturevalue('sqlite_file')}"
    if request.param == "memory":
        return None
    return f"{request.getfixturevalue(request.param).url}?socket_timeout=30"  # a busy machine is no outage


@pytest.fixture(params=["memory", "sqlite", "redis_server", "redis_cluster"])
def make_client(request, emulator):
    """Makes clients on each store, so that one suite tests them all."""
    return partial(ShannonClient, store_url=url_of(request))


@pytest.fixture(params=["sqlite", "redis_server", "redis_cluster"])
def make_worker(request, emulator):
    """Makes clients on each store that processes can share."""
    return partial(ShannonClient, store_url=url_of(request))
