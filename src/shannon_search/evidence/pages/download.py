"""One page's bytes over HTTP, under the address rule and the limits on size and redirects."""

import asyncio
import errno
import socket
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from shannon_search.evidence.pages.addresses import is_public

_HEADERS = {
    "User-Agent": f"shannon-search/{version('shannon-search')} (reads the pages that an answer cites)",
    "Accept": "text/html, application/xhtml+xml, application/pdf;q=0.9, text/plain;q=0.9, */*;q=0.1",
}
_CREDENTIALS = ("authorization", "cookie", "proxy-authorization")
"""The headers that aiohttp drops when a redirect leads to another origin."""


class UnreadableError(Exception):
    """A page cannot be read; the message says why."""


class Download(NamedTuple):
    """A response's body, decompressed."""

    body: bytes
    content_type: str
    """The header as sent, with its charset."""
    media_type: str
    """The type alone, in lower case; `application/octet-stream` if none was sent."""
    refresh: str
    """The `Refresh` header, if one was sent."""
    urls: list[str]
    """Each URL that was requested on the way here. The last is this page's."""


def open_session(*, allow_private: bool, proxy: str | None) -> aiohttp.ClientSession:
    """Return a session for the running loop. The caller limits time and concurrency."""
    guard_sockets = not allow_private and proxy is None
    return aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, socket_factory=_public_socket if guard_sockets else None),
        middlewares=[_public_host] if proxy and not allow_private else [],
        headers=_HEADERS,
        proxy=proxy,
        timeout=aiohttp.ClientTimeout(),
        trust_env=False,  # a proxy weakens the address rule, so it is used only when asked for
        max_field_size=65_536,  # real Content-Security-Policy headers outgrow the default
    )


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
    session: aiohttp.ClientSession,
    url: str,
    earlier: Sequence[str],
    *,
    headers: Mapping[str, str],
    max_bytes: int,
    max_redirects: int,
) -> Download:
    """Fetch a URL, or raise an error that says why not. `earlier` has the URLs that redirected to it."""
    too_many = f"more than max_redirects={max_redirects} redirects"
    if len(earlier) > max_redirects:
        raise UnreadableError(too_many)
    if urlsplit(url).scheme not in ("http", "https"):
        raise UnreadableError("only http and https URLs are read")
    if any(urlsplit(each)[:2] != urlsplit(url)[:2] for each in earlier):
        headers = {name: value for name, value in headers.items() if name.lower() not in _CREDENTIALS}
    try:
        # aiohttp fails on reaching its maximum, not on passing it.
        limit = max_redirects - len(earlier) + 1
        response = await session.get(url, headers=headers, proxy_headers=headers, max_redirects=limit)
    except aiohttp.TooManyRedirects:
        raise UnreadableError(too_many) from None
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
        return Download(
            bytes(body),
            content_type=response.headers.get("Content-Type", ""),
            media_type=response.content_type,
            refresh=response.headers.get("Refresh", ""),
            urls=[*earlier, *(str(each.url) for each in (*response.history, response))],
        )
