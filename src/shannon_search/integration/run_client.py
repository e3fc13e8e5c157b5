"""What a component borrows from the client of one run."""

import hashlib
import json

from shannon_search.client import ShannonClient
from shannon_search.options import ConnectionOptions, reveal

_LENT = ("api_key", "store_url", "max_searches_per_day", "max_empty_searches")
_KEY_HEADERS = ("authorization", "x-api-key")


def borrow_account(
    own: ConnectionOptions, client: ShannonClient | None, *, searching: bool
) -> ConnectionOptions:
    """Return a component's options with the key, the store, the caps and the user of the run's client.

    Neither a prompt nor a key goes to another server than its own. So a component with another `base_url`
    keeps its options, or raises if its search would escape the client's caps.
    """
    if client is None:
        return own
    if client.base_url != own.base_url:
        if not searching:
            return own
        raise ValueError(
            f"The run's shannon_client is for {client.base_url}, but this search would go to {own.base_url}. "
            "Nothing was sent. Give both the same base_url."
        )
    lent = {name: getattr(client, name) for name in _LENT}
    lent |= {"cache_ttl": client.cache_ttl or own.cache_ttl, "default_headers": _merge_headers(own, client)}
    options = own._connection_with(lent)
    options._user = client._user
    return options


def _merge_headers(own: ConnectionOptions, client: ShannonClient) -> dict[str, str]:
    lent = client.default_headers or {}
    replaced = {name.lower() for name in lent}
    if client.api_key != own.api_key:
        replaced.update(_KEY_HEADERS)  # they would override the lent key
    return {
        name: text for name, text in (own.default_headers or {}).items() if name.lower() not in replaced
    } | lent


def cache_scope(options: ConnectionOptions) -> str:
    """Digest what keeps two clients' cached answers apart. The users of one client share theirs."""
    headers = sorted((options.default_headers or {}).items())
    scope = [reveal(options.api_key), reveal(options.store_url), headers]
    return hashlib.sha256(json.dumps(scope).encode()).hexdigest()
