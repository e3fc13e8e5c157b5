"""How a sentence can have nearly all of a claim's words and still say something else."""

from collections.abc import Sequence
from itertools import permutations

import regex

from shannon_search.evidence.text.terms import UNSPACED, Term

Terms = Sequence[Term]

_NEAR = 4
"""How many terms on each side of a verb are taken to belong with it."""
_FEW = 6
"""In a claim of up to this many terms, one exchanged word counts without the same word on both sides."""
_MUTUAL = frozenset({"marri", "meet", "border", "play", "face", "join", "resembl", "equal", "vs"})
_DOER = True, ""
"""The role of a term that is on the doer's side of its verb, with no preposition."""
_OPPOSITE_LINKS = {"over", "under"}, {"for", "against"}, {"from", "to"}
_PARTICLES = frozenset("的了在于是为和与也已はがをにでのとも은는이가을를")


def find_difference(claim: Terms, sentence: Terms) -> str | None:
    """Say how the sentence seems to depart from the claim, if it does."""
    rules = _find_denial, _find_other_link, _find_swapped_roles, _find_exchanged_word
    return next(filter(None, (rule(claim, sentence) for rule in rules)), None)


def _find_denial(claim: Terms, sentence: Terms) -> str | None:
    for one, other in (sentence, claim), (claim, sentence):
        denied = {term.key for term in one if term.negated} - {term.key for term in one if not term.negated}
        shared = [term for term in other if term.key in denied]
        if shared and not any(term.negated for term in shared):
            return "the page denies it" if one is sentence else "the page affirms what the claim denies"
    return None


def find_dropped_hedge(claim: Terms, sentence: Terms) -> str | None:
    """Say which word, such as "may" or "allegedly", makes less than a fact of what the claim states."""
    hedges = {term.hedge for term in claim} - {""}
    if hedges - {"will"}:
        return None
    plain = {term.key for term in sentence if term.hedge in ("", "can", *hedges)}
    stated = {term.key for term in claim} - plain
    hedge = next((term.hedge for term in sentence if term.key in stated), None)
    return "the page only asks it" if hedge == "?" else hedge and f'the page qualifies it with "{hedge}"'


def _find_other_link(claim: Terms, sentence: Terms) -> str | None:
    """Find a word after the opposite preposition: "from Oslo" for "to Oslo"."""
    links = {term.key: term.link for term in claim}
    opposed = (term for term in sentence if {term.link, links.get(term.key)} in _OPPOSITE_LINKS)
    return next((f'the page says "{term.link} {term.text}"' for term in opposed), None)


def _find_exchanged_word(claim: Terms, sentence: Terms) -> str | None:
    """Find a word in the place of one of the claim's. Only a model can tell an opposite from a synonym."""
    ours, theirs = [term.key for term in claim], [term.key for term in sentence]
    new = [term for term in claim if term.key not in theirs]
    old = [term for term in sentence if term.key not in ours and not term.is_value]
    if new and all(regex.match(UNSPACED, term.key) for term in new):  # a word spans several terms
        letters = {letter for term in new for letter in term.key} - {*"".join(theirs), *_PARTICLES}
        return f'the page says "{old[0].text}"' if letters and old else None
    their_neighbours = [_neighbours(theirs, spot) for spot in range(len(theirs))]
    for place, term in enumerate(claim):
        neighbours = _neighbours(ours, place)
        shared = [len(neighbours & each) for each in their_neighbours]
        # A word that is elsewhere in the sentence may still be exchanged: "sales rose while profits fell".
        if any(count for count, key in zip(shared, theirs, strict=True) if key == term.key):
            continue
        for other, count in zip(sentence, shared, strict=True):
            is_only_change = new == [term] and other in old and (count == len(neighbours) or len(old) == 1)
            in_place = count == 2 or (is_only_change and len(claim) <= _FEW)
            if in_place and other.link == term.link and not other.is_value:
                return f'the page says "{other.text}"'
    return None


def _neighbours(keys: Sequence[str], at: int) -> set[tuple[int, str]]:
    return {(step, keys[at + step]) for step in (-1, 1) if 0 <= at + step < len(keys)}


def _find_swapped_roles(claim: Terms, sentence: Terms) -> str | None:
    """Find two terms that have changed places around a word, which is taken for their verb."""
    our_keys, their_keys = [term.key for term in claim], [term.key for term in sentence]
    for place, verb in enumerate(claim):
        is_single = our_keys.count(verb.key) == their_keys.count(verb.key) == 1
        if verb.kind != "word" or verb.key in _MUTUAL or not is_single:
            continue
        ours = _find_roles(claim, place, sentence)
        theirs = _find_roles(sentence, their_keys.index(verb.key), claim)
        if any(
            ours[one] == theirs[other] != ours[other] == theirs[one]
            or (ours[one] == theirs[other] == _DOER and not ours[other][0] and not theirs[one][0])
            for one, other in permutations(ours.keys() & theirs.keys(), 2)
        ):
            return "the page has the roles the other way round"
    return None


def _find_roles(terms: Terms, verb: int, other: Terms) -> dict[str, tuple[bool, str]]:
    """For the shared terms near a verb: whether each is on the doer's side, and its preposition.

    A party that only one side names has the key "": the object in "A acquired B", and the doer in
    "A was acquired".
    """
    shared, following = {term.key for term in other}, terms[verb + 1 :]
    reach = _NEAR if terms[verb].link in ("be", ",") else 1
    has_agent = any(term.link == "by" for term in following[:reach])
    is_passive = has_agent or (terms[verb].link == "be" and terms[verb].is_past_form)
    before, after = ([it for it in side if it.key in shared] for side in (terms[:verb], following))
    near = [(term, not is_passive) for term in before[-_NEAR:]]
    # "A merged with B" has no roles, though "replaced A with B" has.
    near += [(term, has_agent) for at, term in enumerate(after[:_NEAR]) if at or term.link != "with"]
    keys = [term.key for term in terms]
    roles = {
        term.key: (acts, "" if term.link in ("by", ",", "be") else term.link)
        for term, acts in near
        if keys.count(term.key) == 1 and term.kind in ("word", "name") and term.link not in ("and", "or")
    }
    has_own_object = any(_can_be_object(term) and term.key not in shared for term in following[:1])
    if is_passive or has_own_object:
        roles[""] = is_passive, ""
    return roles


def _can_be_object(term: Term) -> bool:
    return not term.link and (term.kind == "name" or (term.kind == "word" and not term.text.endswith("ly")))
