"""`python -m tests.agents.offline MODULE` runs a module, and ends it if it reaches beyond loopback."""

import os
import runpy
import sys


def stay_on_loopback(event, arguments):
    match event, arguments:
        case ("socket.getaddrinfo" | "socket.gethostbyname", (host, *_)) | (
            "socket.connect" | "socket.sendto",
            (_, (host, *_)),
        ) if host not in ("127.0.0.1", b"127.0.0.1"):
            print(f"Stopped an outbound call to {host!r}.", file=sys.stderr, flush=True)
            os._exit(1)  # Telemetry runs in threads and swallows exceptions.


if __name__ == "__main__":
    sys.addaudithook(stay_on_loopback)
    runpy.run_module(sys.argv.pop(), run_name="__main__")
