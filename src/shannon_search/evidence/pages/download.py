"""One page's bytes over HTTP, under the address rule and the limits on size and redirects."""

import errno
import socket
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from shannon_search.evidence.pages.addresses import is_public

_HEADERS = {
    "User-Agent": f"shannon-search/{version('shannon-search')} (reads the pages that an answer cites)",
    "Accept": "text/html, application/xhtml+xml, application/pdf;q=0.9, text/plain;q=0.9, */*;q=0.1",
}


class UnreadableError(Exception):
    """A page cannot be read; the message says why."""


class Download(NamedTuple):
    """A response's body, decompressed."""

    body: bytes
    content_type: str
    """The header as sent, with its charset."""
    media_type: str
    """The type alone, in lower case; `application/octet-stream` if none was sent."""


def open_session(*, allow_private: bool) -> aiohttp.ClientSession:
    """Return a session for the running loop. The caller limits time and concurrency."""
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, socket_factory=None if allow_private else _public_socket),
        headers=_HEADERS,
        timeout=aiohttp.ClientTimeout(),
        trust_env=False,  # a proxy would connect on our behalf, out of the address rule's sight
        max_field_size=65_536,  # real Content-Security-Policy headers outgrow the default
    )


def _public_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    # Every connection starts here, after name resolution, so neither DNS nor a redirect can dodge the rule.
    family, kind, protocol, _, (address, *_) = target
    if not is_public(str(address)):
        raise OSError(errno.EACCES, f"{address} is not a public address; allow_private=True permits it")
    return socket.socket(family, kind, protocol)


async def download(
    session: aiohttp.ClientSession, url: str, *, max_bytes: int, max_redirects: int
) -> Download:
    """Fetch a URL, or raise an error that says why not."""
    if urlsplit(url).scheme not in ("http", "https"):
        raise UnreadableError("only http and https URLs are read")
    try:
        # aiohttp fails on reaching its maximum, not on passing it.
        response = await session.get(url, max_redirects=max_redirects + 1)
    except aiohttp.TooManyRedirects:
        raise UnreadableError(f"more than max_redirects={max_redirects} redirects") from None
    async with response:
        if not 200 <= response.status < 300:
            raise UnreadableError(f"HTTP status {response.status}")
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > max_bytes:
                raise UnreadableError(f"larger than max_bytes={max_bytes}")
        return Download(bytes(body), response.headers.get("Content-Type", ""), response.content_type)
