"""`include_domains` and `exclude_domains`."""

import re
from collections.abc import Sequence
from urllib.parse import unquote, urlsplit

from pydantic import field_validator

from shannon_search.options.checked import CheckedOptions

_DOMAIN = re.compile(r"(?:https?://)?(?:\*?\.)?([\w-]+(?:\.[\w-]+)*)\.?/?", re.IGNORECASE)


class Domains(CheckedOptions):
    """Which sites a reply may rest on. The API has no such filter, so these cannot steer the search."""

    include_domains: Sequence[str] | None = None
    """Keep only the sources on these hosts and their subdomains, in any letter case.

    `https://example.org/` and `*.example.org` are read as `example.org`. A path, a port or another wildcard
    is refused. If no source is left, a retriever returns nothing, and the tool and the query engine say so.
    """
    exclude_domains: Sequence[str] | None = None
    """Drop the sources on these hosts and their subdomains, also where they are included."""

    @field_validator("include_domains", "exclude_domains", mode="before")
    @classmethod
    def _as_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else list(value) if isinstance(value, set) else value

    @field_validator("include_domains", "exclude_domains")
    @classmethod
    def _are_hosts(cls, value: Sequence[str] | None) -> list[str] | None:
        return None if value is None else [_parse_domain(domain) for domain in value]

    @property
    def _filters(self) -> bool:
        return bool(self.include_domains or self.exclude_domains)

    def _allows(self, url: str) -> bool:
        """Whether a source stays. One whose host cannot be read passes neither filter."""
        if not self._filters:
            return True
        try:
            # A browser ends the host at a backslash too.
            host = _normalize_host(unquote(urlsplit(url.strip().replace("\\", "/")).hostname or ""))
        except ValueError:
            return False

        def is_on(domains: Sequence[str] | None) -> bool:
            return any(f".{host}".endswith(f".{domain}") for domain in domains or ())

        is_included = not self.include_domains or is_on(self.include_domains)
        return bool(host) and is_included and not is_on(self.exclude_domains)


def _parse_domain(domain: str) -> str:
    if found := _DOMAIN.fullmatch(domain.strip()):
        return _normalize_host(found[1])
    raise ValueError(
        f"{domain!r} is not a domain. Give a host such as 'example.org', which covers its subdomains; "
        "a path, a port or a wildcard inside the name cannot be matched."
    )


def _normalize_host(host: str) -> str:
    return host.encode("idna").decode().lower().removesuffix(".")
