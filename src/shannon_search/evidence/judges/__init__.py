"""Deciding whether a page backs a claim."""
