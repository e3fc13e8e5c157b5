"""One page's bytes over HTTP, under the address rule and the limits on size and redirects."""

import asyncio
import errno
import socket
from collections.abc import Mapping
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


def open_session(
    *, allow_private: bool, headers: Mapping[str, str] | None, proxy: str | None
) -> aiohttp.ClientSession:
    """Return a session for the running loop. The caller limits time and concurrency."""
    guard_sockets = not allow_private and proxy is None
    session = aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, socket_factory=_public_socket if guard_sockets else None),
        middlewares=[_public_host] if proxy and not allow_private else [],
        headers=_HEADERS,
        proxy=proxy,
        timeout=aiohttp.ClientTimeout(),
        trust_env=False,  # a proxy weakens the address rule, so it is used only when asked for
        max_field_size=65_536,  # real Content-Security-Policy headers outgrow the default
    )
    session.headers.update(headers or {})
    return session


def _public_socket(target: aiohttp.AddrInfoType) -> socket.socket:
    # Every connection starts here, after name resolution, so neither DNS nor a redirect can dodge the rule.
    family, kind, protocol, _, (address, *_) = target
    _require_public(str(address))
    return socket.socket(family, kind, protocol)


async def _public_host(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Apply the rule to each request for a proxy, as far as this machine can tell where it leads."""
    host = (request.url.raw_host or "").rstrip(".")
    try:
        targets = await asyncio.get_running_loop().getaddrinfo(host, None)
    except socket.gaierror:  # behind a proxy, often only the proxy can resolve the web's names
        if "." not in host or host.endswith(".localhost"):
            _require_public(host)
    else:
        for *_, (address, *_) in targets:
            _require_public(str(address))
    return await send(request)


def _require_public(address: str) -> None:
    if not is_public(address):
        raise OSError(errno.EACCES, f"{address} is not a public address; allow_private=True permits it")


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
    except aiohttp.ClientHttpProxyError as error:  # its message holds the proxy's password
        raise UnreadableError(f"HTTP {error.status} from the proxy") from None
    except aiohttp.ClientOSError as error:
        raise UnreadableError(error.strerror if error.errno == errno.EACCES else error) from None
    async with response:
        if not 200 <= response.status < 300:
            raise UnreadableError(f"HTTP {response.status}")
        body = bytearray()
        async for chunk in response.content.iter_any():
            body += chunk
            if len(body) > max_bytes:
                raise UnreadableError(f"larger than max_bytes={max_bytes}")
        return Download(bytes(body), response.headers.get("Content-Type", ""), response.content_type)
