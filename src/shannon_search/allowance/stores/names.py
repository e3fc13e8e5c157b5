"""The names under which searches are counted. Workers of every release must agree on them."""

import hashlib
import hmac
from datetime import UTC, datetime, timedelta
from functools import lru_cache


@lru_cache(maxsize=64)
def account_id(api_key: str, base_url: str) -> str:
    """Name an account without giving its key away."""
    return hashlib.sha256(f"{base_url}\n{api_key}".encode()).hexdigest()


def hash_name(name: str) -> str:
    """Return what a user's client keeps in place of the name."""
    return hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()


def user_id(api_key: str, hashed_name: str) -> str:
    """Name a user in the store. Without the key, a reader of the store cannot test guesses at the name."""
    return hmac.digest(api_key.encode(), hashed_name.encode(), "sha256")[:16].hex()


def counter_for_today(account: str) -> str:
    """Name the account's counter for the current day in UTC."""
    return f"{account}:{datetime.now(UTC).date()}"


def end_of_day(counter: str) -> datetime:
    """Return the 00:00 UTC that ends the counter's day."""
    return datetime.fromisoformat(counter.rpartition(":")[2]).replace(tzinfo=UTC) + timedelta(days=1)
