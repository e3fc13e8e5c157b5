"""The names under which searches are counted. Workers of every release must agree on them."""

import hashlib
from datetime import UTC, datetime


def account_id(api_key: str, base_url: str) -> str:
    """Name an account without giving its key away."""
    return hashlib.sha256(f"{base_url}\n{api_key}".encode()).hexdigest()


def counter_for_today(account: str) -> str:
    """Name the account's counter for the current day in UTC."""
    return f"{account}:{datetime.now(UTC).date()}"
