"""Where counts and cached answers are kept: in memory, a SQLite file or Redis, behind one protocol."""

from shannon_search.allowance.stores.names import account_id, counter_for_today, hash_name, user_id
from shannon_search.allowance.stores.protocol import Store, User
from shannon_search.allowance.stores.store_urls import anchor_path, store_at

__all__ = [
    "Store",
    "User",
    "account_id",
    "anchor_path",
    "counter_for_today",
    "hash_name",
    "store_at",
    "user_id",
]
