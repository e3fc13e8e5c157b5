"""A value together with what it means: what a verifier looks for on a page."""

import re
from collections.abc import Iterator, Mapping
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from shannon_search.extraction.paths import Path, dotted, leaves, parts_of, plain
from shannon_search.extraction.result import Extraction

_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z])")
_NAMING = [
    re.compile(r"(?i)((full|official|legal|company|organi[sz]ation|product) )?name"),
    re.compile(r"(?i)title|company|organi[sz]ation|product"),
]


class Fact(NamedTuple):
    """One leaf of an extraction's data."""

    path: Path
    description: str | None
    value: Any
    """As the data holds it, such as a `date` or an enum's member. None if the data lacks the path."""
    subject: str = ""
    """What the value is said of: the name of the nearest object around it that has one."""
    peers: tuple[str, ...] = ()
    """The names of the subject and of the objects beside it."""
    is_item: bool = False
    """Whether the subject is an item of a list."""
    is_subject_given: bool = False
    """Whether the subject is the caller's. The model, which saw the sources, has then not confirmed it."""

    @property
    def name(self) -> str:
        """The names on the path as words: "founders full name" for `founders.0.full_name`."""
        names = " ".join(step for step in self.path if isinstance(step, str))
        return " ".join(_WORD_BREAK.sub(" ", names).split())

    @property
    def own_name(self) -> str:
        """The last name on the path as words: "full name" for `founders.0.full_name`."""
        names = [step for step in self.path if isinstance(step, str)]
        return _WORD_BREAK.sub(" ", names[-1]) if names else ""

    @property
    def text(self) -> str:
        """The value as a page might write it: a date without its time, a number without an exponent."""
        if isinstance(self.value, date):
            return self.value.isoformat()[:10]
        is_decimal = isinstance(self.value, float | Decimal)
        return f"{Decimal(str(self.value)):f}" if is_decimal else str(plain(self.value))

    @property
    def claim(self) -> str:
        """The short form that a citation shows: `founded (The year of founding): 1998`."""
        owner = f" of {' '.join(self.subject.split())}" if self.is_item else ""
        return f"{self.name or 'value'}{owner}{self._meaning}: {self._shown_value}"

    @property
    def statement(self) -> str:
        """The fact as a full sentence with its subject, for a judge that reads claims."""
        subject = " ".join(self.subject.split())
        if not isinstance(self.value, bool):
            owner = f" of {subject}" if subject else ""
            return f"The {self.name or 'value'}{self._meaning}{owner} is {self._shown_value}."
        verb = "" if re.match(r"(is|was|has|can) ", self.name) else "is "
        clause = re.sub(r"(?i)^(whether|true if) ", "", self.description or f"it {verb}{self.name}")
        opening = f"For {subject}, it" if subject else "It"
        return f"{opening} is {'true' if self.value else 'not true'} that {clause.rstrip('.')}."

    @property
    def _meaning(self) -> str:
        return f" ({' '.join(self.description.split()).rstrip('.')})" if self.description else ""

    @property
    def _shown_value(self) -> Any:
        return {True: "yes", False: "no"}[self.value] if isinstance(self.value, bool) else plain(self.value)


def facts_in(data: Any, subject: str = "") -> dict[Path, Fact]:
    """Return a fact for each leaf, as yet without its description. `subject` names the data as a whole."""
    whole = Fact((), None, None, subject, is_subject_given=bool(subject))
    return {fact.path: fact for fact in _facts(data, whole)}


def facts_of(extraction: Extraction[Any], subject: str = "") -> list[Fact]:
    """Return the fact behind each of the extraction's citations, in their order."""
    found = {dotted(path): fact for path, fact in facts_in(extraction.data, subject).items()}
    return [
        found.get(citation.field, Fact((), None, None))._replace(description=citation.description)
        for citation in extraction.citations
    ]


def _facts(value: Any, outer: Fact, peers: tuple[str, ...] = ()) -> Iterator[Fact]:
    if (parts := parts_of(value)) is None:
        yield from (outer._replace(value=leaf) for _, leaf in leaves(value))
        return
    # The caller's subject outranks a field such as `company`, which is then a value like any other.
    key, name = (None, "") if outer.is_subject_given and not outer.path else _find_name(outer.path, parts)
    inner = Fact(outer.path, None, None, name, peers, _is_item(outer.path)) if name else outer
    names = (_find_name((*outer.path, step), parts_of(part) or {})[1] for step, part in parts.items())
    named = tuple(filter(None, names))
    for step, part in parts.items():
        yield from _facts(part, (outer if step == key else inner)._replace(path=(*outer.path, step)), named)


def _find_name(path: Path, parts: Mapping[str | int, Any]) -> tuple[str | None, str]:
    """Return the field that names an object, if one does, and the name."""
    texts = {key: part for key, part in parts.items() if isinstance(key, str) and type(part) is str and part}
    for pattern in _NAMING:
        for key, text in texts.items():
            if pattern.fullmatch(_WORD_BREAK.sub(" ", key)):
                return key, text
    if _is_item(path):  # as in {"city": "Oslo", "population": 700000}
        return next(((key, text) for key, text in list(texts.items())[:1] if text[0].isupper()), (None, ""))
    # As in {"Nordwind": {"founded": 1989}}.
    is_keyed = path and str(path[-1])[:1].isupper() and any(str(key).islower() for key in parts)
    return None, str(path[-1]) if is_keyed else ""


def _is_item(path: Path) -> bool:
    return bool(path) and isinstance(path[-1], int)
