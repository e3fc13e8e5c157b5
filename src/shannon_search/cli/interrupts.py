"""Ctrl-C on Windows, where it interrupts `time.sleep` but no wait for a lock or a socket."""

import os
import signal
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from shannon_search.cli.statuses import INTERRUPTED

GRACE_SECONDS = 2.0
"""How long the main thread gets to notice a Ctrl-C by itself, and to clean up."""


def wait_for_ctrl_c() -> NoReturn:
    """Do nothing until Ctrl-C raises `KeyboardInterrupt`."""
    while True:
        time.sleep(0.2)


@contextmanager
def exit_on_ctrl_c() -> Iterator[None]:
    """End the process if the block is still stuck shortly after a Ctrl-C, as in a search's long silence."""
    if threading.current_thread() is not threading.main_thread():  # only that one gets signals
        yield
        return
    signals, wakeup = socket.socketpair()
    ended = threading.Event()

    def watch() -> None:
        with signals:
            while numbers := signals.recv(64):
                if signal.SIGINT in numbers and not ended.wait(GRACE_SECONDS):
                    os._exit(INTERRUPTED)

    with wakeup:
        wakeup.setblocking(False)
        threading.Thread(target=watch, name="shannon-search-ctrl-c", daemon=True).start()
        # Python writes each signal's number there at once, whatever the main thread is waiting for.
        previous = signal.set_wakeup_fd(wakeup.fileno())
        try:
            yield
        finally:
            signal.set_wakeup_fd(previous)
            ended.set()
