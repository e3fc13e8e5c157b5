"""Structured output: `plain` for `with_structured_output`, and `cited` for `with_cited_output`."""

from langchain_shannon.structured_output.plain import parse_beside_raw

_parsed_beside_raw = parse_beside_raw  # the name in pickles of earlier releases
