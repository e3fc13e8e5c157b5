import shutil

import pytest

from tests.package.environments import ROOT, Environment, uv


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    """The wheel, built from the sdist."""
    folder = tmp_path_factory.mktemp("dist")
    uv("build", "--out-dir", folder, ROOT)
    assert len(list(folder.glob("*.tar.gz"))) == 1
    return next(folder.glob("*.whl"))


@pytest.fixture
def environment(tmp_path):
    yield Environment(tmp_path / "env")
    shutil.rmtree(tmp_path)  # pytest would keep three runs' worth


@pytest.fixture
def redis_url(tmp_path, monkeypatch):
    """A server for the main job of the `redis` extra."""
    from tests.core.allowance.servers import RedisServer

    server = RedisServer(tmp_path)
    monkeypatch.setenv("TEST_REDIS_URL", server.url)
    yield server.url
    server.stop()
