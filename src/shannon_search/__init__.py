"""Cited web answers from the Shannon AI API."""

from shannon_search.answer import Answer, Citation, Source

__all__ = ["Answer", "Citation", "Source"]
