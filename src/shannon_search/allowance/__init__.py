"""Spending the daily allowance with care: the cap, the answer cache, and searches shared in flight."""
