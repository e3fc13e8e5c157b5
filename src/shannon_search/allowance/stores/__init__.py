"""Where counts and cached answers are kept: in memory, a SQLite file or Redis, behind one protocol."""

from shannon_search.allowance.stores.names import account_id, counter_for_today
from shannon_search.allowance.stores.protocol import Store
from shannon_search.allowance.stores.store_urls import anchor_path, store_at

__all__ = ["Store", "account_id", "anchor_path", "counter_for_today", "store_at"]
