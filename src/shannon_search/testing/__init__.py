"""A stand-in for the Shannon API on loopback, to try the package and to test applications without a key."""

from shannon_search.testing.emulator import ShannonEmulator
from shannon_search.testing.script import RawReply, Reply, Request

__all__ = ["RawReply", "Reply", "Request", "ShannonEmulator"]
