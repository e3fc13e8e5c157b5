"""Cited data: a schema filled from one search, with the sources of each value."""

from shannon_search.extraction.cited import Cited
from shannon_search.extraction.result import Extraction, ExtractionError, FieldCitation

__all__ = ["Cited", "Extraction", "ExtractionError", "FieldCitation"]
