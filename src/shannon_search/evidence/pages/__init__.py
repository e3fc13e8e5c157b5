"""Fetching pages and taking their text."""
