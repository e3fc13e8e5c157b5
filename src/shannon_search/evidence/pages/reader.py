"""`PageReader`: the text of many pages, fetched side by side."""

import asyncio
import logging
import math
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import aiohttp

from shannon_search.evidence.pages.download import UnreadableError, download, open_session
from shannon_search.evidence.pages.main_text import Redirect, main_text

logger = logging.getLogger("shannon_search.evidence.reader")  # the name that users configure


class Pages(dict[str, str]):
    """Texts by URL, which remember why the other URLs gave none."""

    def __init__(self) -> None:
        self.reasons: dict[str, str] = {}


@dataclass(frozen=True, kw_only=True)
class PageReader:
    """Reads the main text of web pages, PDFs and text files.

    It holds no connections between calls, so threads, event loops and processes can share one.

    Of HTML it reads what a visitor sees or can open:

    - Struck-out text is left out: `<del>`, `<s>`, `<strike>`, and `line-through` as an inline style or a
      class. A screen reader's copy of it is read, and so is `~~text~~` in a text file.
    - Text hidden by `hidden`, `aria-hidden` or an inline style is left out, unless it is nearly all of a long
      page, which a script would then reveal. Style sheets are not read.
    - A collapsed panel is read like the text around it. That is a `<details>`, a tab's panel, an element with
      `hidden="until-found"`, one that a link or an attribute such as `aria-controls` names, or the one after
      a control with `aria-expanded` or a click handler. A dialog is no panel, and what is hidden again inside
      a panel stays out.
    - A meta refresh or `Refresh` header that leads elsewhere is a redirect if it has no delay, if the page is
      unreadable, or if the page has at most 500 characters and waits at most 30 seconds.

    A page is read in one streaming pass, which keeps all visible text but menus and footers, if it has over
    40,000 nodes or 500,000 characters of text, 2,000 attributes in a tag, 2,000 elements in a block such as a
    table row, or 100 levels of nesting. That pass stops at the timeout. On any other page, extraction that
    has begun runs to its end in a thread, though the call returns on time.

    A bot check, a sign-in wall, a script shell or a "not found" page is unreadable even with status 200. It
    is known by being short and made mostly of notices, or headed as one, so an article about walls is read. A
    PDF is unreadable if it needs a password or has over 3 MB on one sheet.

    Example:
        ```python
        from shannon_search import ShannonClient
        from shannon_search.evidence import PageReader

        answer = ShannonClient().search("How do bees dance?")
        pages = PageReader().read(source.url for source in answer.sources)
        ```
    """

    allow_private: bool = False
    """Whether to connect to addresses that are not public: for the emulator and for intranets.

    Without it, loopback, private, link-local, carrier-grade NAT, multicast and reserved addresses are
    refused, also inside IPv4-mapped, NAT64 and 6to4 addresses.
    """
    timeout: float = 15.0
    """Seconds for one page, from looking up its host to extracting its text."""
    max_bytes: int = 10_000_000
    """The size of the largest page, after decompression."""
    max_redirects: int = 5
    """How many redirects are followed for one page, meta refreshes included."""
    max_concurrency: int = 8
    """How many pages one call reads at a time."""
    headers: Mapping[str, str] | None = field(default=None, repr=False, hash=False)
    """Headers to add or replace, such as `User-Agent`. They go to every site that is read."""
    proxy: str | None = field(default=None, repr=False)
    """The URL of an HTTP proxy, with any user and password. It may itself be private.

    Before each request and redirect, the reader refuses a private address, a name that resolves to one on
    this machine, and an unknown name without a dot. It cannot see how the proxy resolves a name.
    """

    def __post_init__(self) -> None:
        if not isinstance(self.allow_private, bool):  # the string "false" would turn the rule off
            raise TypeError(f"allow_private must be True or False, not {self.allow_private!r}")
        if not isinstance(self.timeout, int | float) or not 0 < self.timeout < math.inf:
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}")
        for name, least in ("max_bytes", 1), ("max_redirects", 0), ("max_concurrency", 1):
            value = getattr(self, name)
            if not isinstance(value, int) or value < least:
                raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
        if self.headers is not None:
            object.__setattr__(self, "headers", _validate_headers(self.headers))
        if self.proxy is not None and not _is_http(self.proxy):
            raise ValueError("proxy must be an http or https URL, such as http://proxy.example:3128")

    def read(self, urls: Iterable[str]) -> dict[str, str]:
        """Return each URL's main text, in the order given.

        A page that cannot be read is left out, and the reason is logged as a warning.
        """
        distinct = _distinct(urls)
        # In a thread of its own, because the caller's may already run a loop, as in a notebook.
        thread = ThreadPoolExecutor(1, "shannon-search-pages")
        try:
            return thread.submit(self._read_in_new_loop, distinct).result()
        finally:
            thread.shutdown(wait=False)

    async def aread(self, urls: Iterable[str]) -> dict[str, str]:
        """The async form of `read`."""
        page_of = {url: url.partition("#")[0].strip() for url in _distinct(urls)}
        slots = asyncio.Semaphore(self.max_concurrency)
        session = open_session(allow_private=self.allow_private, proxy=self.proxy)
        async with session, asyncio.TaskGroup() as group:
            tasks = {
                page: group.create_task(self._read_one(session, slots, page))
                for page in dict.fromkeys(page_of.values())
            }
        pages = Pages()
        for url, page in page_of.items():
            if isinstance(outcome := tasks[page].result(), str):
                pages[url] = outcome
            else:
                pages.reasons[url] = str(outcome)
        return pages

    def _read_in_new_loop(self, urls: list[str]) -> dict[str, str]:
        # `asyncio.run` would wait for the thread of a name look-up or an extraction that has timed out.
        loop = asyncio.new_event_loop()
        try:
            return loop.run_until_complete(self.aread(urls))
        finally:
            loop.close()

    async def _read_one(
        self, session: aiohttp.ClientSession, slots: asyncio.Semaphore, url: str
    ) -> str | UnreadableError:
        try:
            async with slots, asyncio.timeout(self.timeout):
                return await self._fetch_text(session, url, deadline=time.monotonic() + self.timeout)
        except TimeoutError:
            reason = f"it took longer than timeout={self.timeout} seconds"
        except UnreadableError as error:
            reason = str(error)
        except Exception as error:  # parsers raise errors of every type on what the open web sends
            reason = f"{type(error).__name__}: {error}"
        logger.warning("Could not read %r: %s", url, reason)
        return UnreadableError(reason)

    async def _fetch_text(self, session: aiohttp.ClientSession, url: str, deadline: float) -> str:
        """Follow each page that only redirects. `download` counts those with the HTTP redirects."""
        earlier: list[str] = []
        while True:
            page = await download(
                session,
                url,
                earlier,
                headers=self.headers or {},
                max_bytes=self.max_bytes,
                max_redirects=self.max_redirects,
            )
            outcome = await asyncio.to_thread(main_text, page, deadline)
            if not isinstance(outcome, Redirect):
                return outcome
            url, earlier = outcome.url, page.urls


def _validate_headers(headers: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise TypeError(f"headers must be a dict of strings, not {type(headers).__name__}")
    for name, value in headers.items():
        if not all(isinstance(text, str) and text.strip().isprintable() for text in (name, value)):
            raise ValueError(f"headers must be single lines of text, and {name!r} is not")
    return {name.strip(): value.strip() for name, value in headers.items()}


def _is_http(url: object) -> bool:
    return isinstance(url, str) and urlsplit(url).scheme in ("http", "https") and bool(urlsplit(url).hostname)


def _distinct(urls: Iterable[str]) -> list[str]:
    if isinstance(urls, str):
        raise TypeError("urls must be a list of URLs, not one string")
    listed = list(urls)
    for url in listed:
        if not isinstance(url, str):
            raise TypeError(f"each URL must be a string, not {type(url).__name__}")
    return list(dict.fromkeys(listed))
