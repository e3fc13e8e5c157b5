"""Whether a page gives a value for a field: `founded: 1998` has no sentence to compare word by word."""

from shannon_search.evidence.judges.fields.verdict import check_fact

__all__ = ["check_fact"]
