"""A value together with what it means: what a verifier looks for on a page."""

import re
from typing import Any, NamedTuple

from shannon_search.extraction.paths import Path, dotted, leaves, plain
from shannon_search.extraction.result import Extraction

_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")


class Fact(NamedTuple):
    """One leaf of an extraction's data."""

    path: Path
    description: str | None
    value: Any
    """As the data holds it, such as a `date` or an enum's member. None if the data lacks the path."""

    @property
    def name(self) -> str:
        """The names on the path as words: "founders full name" for `founders.0.full_name`."""
        names = " ".join(step for step in self.path if isinstance(step, str))
        return " ".join(_WORD_BREAK.sub(" ", names).split())

    @property
    def claim(self) -> str:
        """The fact as a statement."""
        meaning = f" ({' '.join(self.description.split()).rstrip('.')})" if self.description else ""
        value = {True: "yes", False: "no"}[self.value] if isinstance(self.value, bool) else plain(self.value)
        return f"{self.name or 'value'}{meaning}: {value}"


def facts_of(extraction: Extraction[Any]) -> list[Fact]:
    """Return the fact behind each of the extraction's citations, in their order."""
    found = {dotted(path): (path, value) for path, value in leaves(extraction.data)}
    facts = []
    for citation in extraction.citations:
        path, value = found.get(citation.field, ((), None))
        facts.append(Fact(path, citation.description, value))
    return facts
