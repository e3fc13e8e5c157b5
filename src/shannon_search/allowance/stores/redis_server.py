"""Reaching the Redis store's server or cluster: its URL, the time that it has, and its failures."""

import os
import threading
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.connection import parse_url
from redis.exceptions import AskError, RedisClusterException
from redis.retry import Retry

from shannon_search.allowance.stores.protocol import REPLY_SECONDS, StoreUnreachableError
from shannon_search.errors import ShannonError
from shannon_search.transport.deadline import Deadline

_UNREACHABLE = (redis.ConnectionError, redis.TimeoutError, RedisClusterException, TimeoutError)


class RedisServer:
    """One server, or a cluster. It connects on first use."""

    def __init__(self, url: str) -> None:
        self._is_cluster = urlsplit(url).scheme.endswith("+cluster")
        self._url = url.replace("+cluster", "", 1) if self._is_cluster else url
        asked: dict[str, Any] = parse_url(self._url)  # type: ignore[no-untyped-call]
        self.reply_seconds: float = asked.get("socket_timeout") or REPLY_SECONDS
        self._options: dict[str, Any] = {
            "socket_timeout": self.reply_seconds,
            "socket_connect_timeout": self.reply_seconds,
            # A reservation whose reply was lost must not be made twice.
            "retry": Retry(NoBackoff(), 0),
            "max_connections": 2**16,
        }
        if self._is_cluster and asked.get("db"):
            raise ValueError("A Redis Cluster has only database 0: leave the number out of store_url.")
        self._single = redis.Redis.from_url(self._url, **self._options)
        try:
            self._single.connection_pool.make_connection()  # checks the URL's options, without connecting
        except TypeError as error:
            raise ValueError(f"store_url has an unknown option: {error}") from None
        self._clusters: dict[int, Any] = {}
        self._connecting: dict[int, threading.Lock] = {}

    def run(self, script: str, keys: list[str], *arguments: str | bytes | float) -> Any:
        """Run a Lua script on the node that has the keys."""
        try:
            if not self._is_cluster:
                return self._single.eval(script, len(keys), *keys, *arguments)
            # The client would wait for each frozen node in turn, as it asks them for the cluster's layout.
            deadline = Deadline(self.reply_seconds, _cluster_timeout)
            return deadline.result_of(lambda: self._cluster().eval(script, len(keys), *keys, *arguments))
        except (redis.RedisError, *_UNREACHABLE) as error:
            if not self._is_cluster and _is_from_a_cluster(error):
                raise ShannonError(
                    "The Redis server at store_url is a node of a cluster. Begin store_url with "
                    "redis+cluster://, or with rediss+cluster:// for TLS."
                ) from error
            kind = StoreUnreachableError if isinstance(error, _UNREACHABLE) else ShannonError
            raise kind(f"The Redis server at store_url failed: {error}") from error

    def _cluster(self) -> Any:
        # Making the client connects. Each process has its own, since a fork may copy its locks while held.
        if (process := os.getpid()) not in self._clusters:
            # It is slow work, so threads that all did it at once would all run out of time.
            connecting = self._connecting.setdefault(process, threading.Lock())
            if not connecting.acquire(timeout=self.reply_seconds):
                raise _cluster_timeout()
            try:
                self._clusters[process] = self._clusters.get(process) or self._new_cluster()
            finally:
                connecting.release()
        return self._clusters[process]

    def _new_cluster(self) -> Any:
        # Before redis-py 6, a cluster's retries have a setting of their own.
        retries = {"cluster_error_retry_attempts": 0} if redis.VERSION[0] < 6 else {}
        return redis.RedisCluster.from_url(self._url, **self._options, **retries)


def _is_from_a_cluster(error: Exception) -> bool:
    # redis-py 5 leaves a redirection as the server worded it.
    said = str(error)
    return isinstance(error, AskError) or said.startswith(("MOVED ", "ASK ")) or "in cluster mode" in said


def _cluster_timeout() -> TimeoutError:
    return TimeoutError("Timeout waiting for the cluster")
