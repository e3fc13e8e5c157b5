"""What to look for on a page: a value's terms, its unit, and the words for its field."""

import re
from decimal import Decimal

from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term, terms_of
from shannon_search.extraction.facts import Fact

_GENERIC = """
    name title value item year date day time number num count total amount full official main current annual
    company organization firm business person city town country location place data result chief officer
    now today currently include worldwide square key history overview
    gmbh ag inc ltd llc plc sa se corp corporation group
"""
_SYNONYMS = """
    founded established formed incorporated; headquarters hq based; ceo executive; born birth
    died death; employees headcount staff workers people; population inhabitants residents; price cost
    length long; height tall high; depth deep; width wide; weight weighs; revenue sales turnover
    author wrote; architect designed; opened inaugurated; released launched published
"""
_UNITS = """
    m; km; cm; mm; ft foot sqft; mile mi; yard; inch; kg; gram; tonne ton; lb lbs pound gbp; dollar usd; cent
    euro eur; yen jpy; percent percentage pct; acre; hectare; minute; hour; kw; mw; gw; celsius; fahrenheit
"""
_TIME = re.compile(r"\b(years?|date|when|since|born|birth|death|built|start|end|release|launch|\w{2,}ed)\b")
_PLACE = re.compile(r"\b(city|\w*town|country|state|location|\w*place|address|headquarters|hq|where)\b")
_SCALE = re.compile(r"\b(thousand|million|billion)s?\b")


def keys_of(text: str) -> set[str]:
    """Return the keys of a text's terms."""
    return {term.key for term in terms_of(text)}


GENERIC = keys_of(_GENERIC)
"""Words that neither tell one field from another, nor change what is said of one."""
UNITS = {key: names.split()[0] for names in re.split("[;\n]", _UNITS) for key in keys_of(names)}
# Cues are cut to five letters, so that "founders" matches "founded", and "employees" matches "employs".
_GROUPS = [{key[:5] for key in keys_of(group)} for group in re.split("[;\n]", _SYNONYMS)]


class Field:
    """A value and its field. A *cue* is a word by which a page speaks of the field."""

    def __init__(self, fact: Fact, page: Page) -> None:
        own, description = fact.own_name.lower(), (fact.description or "").lower()
        if own in ("name", "title"):  # a page gives a name without describing it
            description = ""
        words = f"{own} {description}"
        self.value, ignored = terms_of(fact.text), GENERIC | keys_of(fact.subject)
        if isinstance(fact.value, int | float | Decimal) and (scale := _SCALE.search(words)):
            scaled = terms_of(f"{fact.text} {scale[1]}")
            if scaled and scaled[0].key in page.places:
                self.value, ignored = scaled, ignored | keys_of(scale[1])
        self.units = {UNITS[key] for key in keys_of(words) if key in UNITS}
        self.is_list = any(isinstance(step, int) for step in fact.path[-1 if fact.is_item else -2 :])
        self.is_time = bool(_TIME.search(words)) and any(term.kind == "year" for term in self.value)
        self.is_place = bool(_PLACE.search(words))

        ignored |= {*UNITS, "in", "on"}
        wordings = [keys for text in (own, description) if (keys := keys_of(text) - ignored)]
        if not wordings and not fact.is_item:  # `founders.0.name` goes by "founders"
            wordings = [keys] if (keys := keys_of(fact.name.lower()) - ignored) else []
        self.needs_cue = bool(wordings) or self.is_place
        """False if it has only generic words: a page gives a year or a name without calling it one."""
        wordings = wordings or [keys_of(own), *([{"base"}, {"locat"}] if self.is_place else [])]
        self._wordings = [[_with_synonyms(key[:5]) for key in keys] for keys in wordings]
        self.cues = {cue for wording in self._wordings for synonyms in wording for cue in synonyms}

        self.subject = fact.subject
        self.names = {name: keys_of(name) - GENERIC for name in (fact.subject, *fact.peers)}
        """The keys of each name in the data. Data without a subject is about the page's heading."""
        if not fact.subject and page.spans and not page.slice(0).endswith("."):
            self.names[""] = {term.key for term in page.terms(0) if term.kind == "name"} - GENERIC
        self.name_keys = {key for keys in self.names.values() for key in keys}

    def is_cue(self, term: Term) -> bool:
        """Whether a term is one of the field's words, or a synonym."""
        return term.key[:5] in self.cues

    def is_neutral(self, term: Term) -> bool:
        """Whether a term is accounted for: a cue, a generic word, a unit, or a part of a name in the data."""
        return self.is_cue(term) or term.key in GENERIC or term.key in UNITS or term.key in self.name_keys

    def is_named_in(self, terms: list[Term]) -> bool:
        """Whether the terms have every word of the field's name, or every word of its description."""
        present = {term.key[:5] for term in terms}
        return any(all(synonyms & present for synonyms in wording) for wording in self._wordings)


def _with_synonyms(cue: str) -> set[str]:
    return {cue}.union(*(group for group in _GROUPS if cue in group))
