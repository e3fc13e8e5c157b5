"""Ways in which one sentence of a page can share a claim's words and still say something else."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import combinations

import regex

from shannon_search.evidence.judges.opposites import are_opposites
from shannon_search.evidence.text.terms import UNSPACED, Term

Terms = Sequence[Term]

_NEAR = 4
"""How many terms on each side of a word are taken to belong with it."""
_MUTUAL = frozenset({"marri", "meet", "border", "play", "face", "join", "resembl", "equal", "vs"})
_BEFORE_A_VERB = ("", ",", "be", "to", "and")
_PARTICLES = frozenset("的了在于是为和与也已はがをにでのとも은는이가을를")


def other_meaning(claim: Terms, sentence: Terms) -> str | None:
    """Say how the sentence departs from the claim, if its words show that it does."""
    for rule in _denial, _dropped_hedge, _opposite, _swapped_roles:
        if reason := rule(claim, sentence):
            return reason
    return None


def _denial(claim: Terms, sentence: Terms) -> str | None:
    for one, other in (sentence, claim), (claim, sentence):
        denied = {term.key for term in one if term.negated} - {term.key for term in one if not term.negated}
        shared = [term for term in other if term.key in denied]
        if shared and not any(term.negated for term in shared):
            return "the page denies it" if one is sentence else "the page affirms what the claim denies"
    return None


def _dropped_hedge(claim: Terms, sentence: Terms) -> str | None:
    hedges = {term.hedge for term in claim} - {""}
    if hedges - {"will"}:
        return None
    plain = {term.key for term in sentence if term.hedge in ("", "can", *hedges)}
    stated = {term.key for term in claim if term.kind == "word"} - plain
    return next(
        (f'the page qualifies it with "{term.hedge}"' for term in sentence if term.key in stated), None
    )


def _opposite(claim: Terms, sentence: Terms) -> str | None:
    links = {term.key: term.link for term in claim}
    for term in sentence:
        if {term.link, links.get(term.key)} in ({"over", "under"}, {"for", "against"}):
            return f'the page says "{term.link} {term.text}"'
    # In "sales rose but profits fell" both opposites occur, so each is placed by its neighbours.
    for place, term in enumerate(claim):
        likeness = [
            (_likeness(claim, place, sentence, spot), other.key == term.key, other.text)
            for spot, other in enumerate(sentence)
            if other.key == term.key or (are_opposites(term, other) and term.negated == other.negated)
        ]
        shared, same, word = max(likeness, default=(0, True, ""))
        if shared and not same:
            return f'the page says "{word}"'
    return None


def _likeness(claim: Terms, place: int, sentence: Terms, spot: int) -> int:
    """Count the neighbours that two terms share. The one before, often the subject, counts most."""
    ours, theirs = (
        {term.key for term in terms[max(0, at - 3) : at + 4]}
        for terms, at in ((claim, place), (sentence, spot))
    )
    same_subject = place and spot and claim[place - 1].key == sentence[spot - 1].key
    return len(ours & theirs - {claim[place].key, sentence[spot].key}) + 3 * same_subject


def _swapped_roles(claim: Terms, sentence: Terms) -> str | None:
    keys = [term.key for term in sentence]
    for place, verb in enumerate(claim):
        if (
            verb.kind != "word"
            or verb.link not in _BEFORE_A_VERB
            or [term.key for term in claim].count(verb.key) != 1
            or keys.count(verb.key) != 1
            or verb.key in _MUTUAL
        ):
            continue
        spot = keys.index(verb.key)
        ours, theirs = _roles(claim, place), _roles(sentence, spot)
        exchanged = any(
            ours[one] == theirs[other] != ours[other] == theirs[one]
            for one, other in combinations(ours.keys() & theirs.keys(), 2)
        )
        if (
            exchanged
            or _is_done_to(claim, place, sentence, spot)
            or _is_done_to(sentence, spot, claim, place)
        ):
            return "the page has the roles the other way round"
    return None


def _is_done_to(passive: Terms, place: int, active: Terms, spot: int) -> bool:
    """Whether one says "A was bought" and the other "A bought B"."""
    verb, after = passive[place], active[spot + 1 : spot + 2]
    return (
        (verb.link, active[spot].link) == ("be", "")
        and not verb.text.endswith("ing")
        and [(term.kind, term.link) for term in after] == [("name", "")]
        and after[0].key not in [term.key for term in passive[place + 1 : place + 2] if not term.link]
        and min(place, spot) > 0
        and passive[place - 1].key == active[spot - 1].key
    )


def _roles(terms: Terms, verb: int) -> dict[str, tuple[bool, str]]:
    """For the terms near a verb: whether each is on the doer's side, and its preposition."""
    following = terms[verb + 1 : verb + 1 + _NEAR]
    doers = [term.link == "by" and term.kind in ("word", "name") for term in following]
    passive = any(doers if terms[verb].link == "be" else doers[:1])
    near = [(term, not passive) for term in terms[max(0, verb - _NEAR) : verb]] + [
        (term, passive) for term in following
    ]
    keys = [term.key for term in terms]
    return {
        term.key: (acts, "" if term.link in ("by", ",") else term.link)
        for term, acts in near
        if keys.count(term.key) == 1
        and term.kind in ("word", "name")
        and term.link not in ("and", "or", "with", "be")
    }


def exchanged_word(claim: Terms, sentence: Terms) -> str | None:
    """Say so if the claim is the sentence with one word exchanged: "blue" for "red", or else a synonym."""
    keys = [term.key for term in sentence]
    edits = [
        (claim[start:end], sentence[page_start:page_end])
        for tag, start, end, page_start, page_end in SequenceMatcher(
            None, [term.key for term in claim], keys
        ).get_opcodes()
        if tag in ("replace", "delete")
    ]
    if len(edits) != 1 or not edits[0][1]:
        return None
    new, old = edits[0]
    if all(regex.match(UNSPACED, term.key) for term in new):
        exchanged = bool({letter for term in new for letter in term.key} - set("".join(keys)) - _PARTICLES)
    else:
        exchanged = (
            [term.kind for term in (*new, *old)] == ["word", "word"]
            and new[0].link == old[0].link
            and new[0].key not in keys
        )
    return f'the page says "{old[0].text}"' if exchanged else None
