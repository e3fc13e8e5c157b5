"""Markers, claims and citations. Nothing here does I/O.

- `read` takes a text apart, and finds its markers and claims.
- `rewrite` changes an answer's text, and keeps its citations in step.
- `sources` and `urls` tell which sources are the same.
"""
