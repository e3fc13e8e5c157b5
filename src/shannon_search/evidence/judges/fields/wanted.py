"""What a field asks for, as far as its name and description tell."""

import re

from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.terms import Term, terms_of
from shannon_search.extraction.facts import Fact

_KINDS = """
    name title value item year date day time number count total amount full official first last main current
    company organization firm business person city town country state region location place address type
    category legal result data usd eur
"""
_SYNONYMS = """
    founded established formed incorporated started; headquarters hq based; ceo chief; born birth; died death
    employees headcount staff workers people; population inhabitants residents people; price cost fee sells
    length long; height tall high; depth deep; width wide; weight weighs; revenue sales turnover
    author wrote; architect designed; opened inaugurated; released launched published
"""
_UNIT_NAMES = """
    m; km; cm; mm; ft foot; mile mi; yard; inch; kg; gram; tonne ton; lb lbs pound gbp; dollar usd; euro eur
    yen jpy; percent percentage; acre; hectare; second; minute; hour; kw; mw; gw; celsius; fahrenheit
"""
_TIME = re.compile(r"\b(years?|date|when|since|born|birth|death|built|start|end|release|launch|\w{2,}ed)\b")
_PLACE = re.compile(r"\b(city|town|country|state|region|location|\w*place|address|headquarters|hq|where)\b")
_PERSON = re.compile(r"\b(\w{3,}(er|or|ist)|architect|president|chair\w*|ceo|chief|by)s?( (full )?name)?$")
_BOUND = re.compile(r"\b(min|max|minimum|maximum|least|most|limit|lower|upper|capacity|range|from|to)\b")
PAST = re.compile(r"(?i)\b(former(ly)?|ex|previous(ly)?|outgoing|original(ly)?|initial(ly)?|once)\b")
"""Words for a state that has ended."""


def cues_in(text: str) -> set[str]:
    """Cut keys short, so that "founders" meets "founded", and "employees" meets "employs"."""
    return {term.key[:5] for term in terms_of(text.lower())}


GENERAL = {term.key for term in terms_of(_KINDS)}
"""Words for a kind of value. A page gives a city or a year without calling it one."""
UNITS = {
    term.key: names.split()[0]
    for names in re.split("[;\n]", _UNIT_NAMES)
    for term in terms_of(names)
    if term.kind == "word"
}
_GROUPS = [cues_in(group) for group in re.split("[;\n]", _SYNONYMS)]
_HOME = cues_in("based headquarters hq located situated lies lives address")
_AMOUNTS = cues_in("employees staff population price cost length height depth width weight revenue sales")


class Wanted:
    """A field, and the words by which a page speaks of it."""

    def __init__(self, fact: Fact, page: Page) -> None:
        own = Fact(tuple(step for step in fact.path if isinstance(step, str))[-1:], None, None).name.lower()
        words = f"{own} {fact.description or ''}".lower()
        self.names = {term.key for name in (fact.subject, *fact.peers) for term in terms_of(name)}
        """The keys in the data's names, where a figure is no value: "Route 28"."""
        self.is_listed = bool(fact.path) and isinstance(fact.path[-1], int)
        self.is_in_list = any(isinstance(step, int) for step in fact.path[-2:])
        self.is_amount = bool(cues_in(own) & _AMOUNTS) and not _TIME.search(own)
        self.is_time = bool(_TIME.search(words)) and not self.is_amount
        self.is_person = bool(_PERSON.search(fact.name.lower())) and not _PLACE.search(own)
        self.is_place = bool(_PLACE.search(words)) and not self.is_person
        self.takes_bound = bool(_BOUND.search(own))
        self.takes_past = self.is_time or bool(PAST.search(words) or re.search(r"\d{4}|\bfirst\b", words))
        self.units = {UNITS[term.key] for term in terms_of(words) if term.key in UNITS}
        cues = _cues_on(page, own, fact)
        self.is_vague = cues is None
        """Whether its words name only a kind of value, such as "year"."""
        self.cues = cues_in(own) | (_HOME if self.is_place else set()) if cues is None else cues

    def is_cue(self, term: Term) -> bool:
        """Whether a term speaks of the field."""
        return term.key[:5] in self.cues


def _cues_on(page: Page, own: str, fact: Fact) -> set[str] | None:
    """Return the most telling words for the field that the page has, or None if the field has none."""
    on_page = {key[:5] for key in page.places}
    tiers = [
        {term.key[:5] for term in terms_of(text.lower()) if term.key not in GENERAL}
        for text in (own, fact.description or "", fact.name)
    ]
    tiers[0] = tiers[0] - {key[:5] for key in UNITS} or tiers[0]
    tiers[1:] = (tier - cues_in(fact.subject) for tier in tiers[1:])
    for tier in tiers:
        if found := tier.union(*(group for group in _GROUPS if group & tier)) & on_page:
            return found
    return set() if tiers[0] or tiers[2] else None
