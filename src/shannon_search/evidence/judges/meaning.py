"""Ways in which one sentence of a page can share a claim's words and still say something else."""

from collections.abc import Sequence
from itertools import permutations, takewhile

import regex

from shannon_search.evidence.judges.opposites import are_opposites
from shannon_search.evidence.text.terms import UNSPACED, Term

Terms = Sequence[Term]

_NEAR = 4
"""How many terms on each side of a word are taken to belong with it."""
_FEW = 6
"""In a claim of up to this many terms, an exchanged word counts wherever it stands."""
_MUTUAL = frozenset({"marri", "meet", "border", "play", "face", "join", "resembl", "equal", "vs"})
_DOER = True, ""
_PARTICLES = frozenset("的了在于是为和与也已はがをにでのとも은는이가을를")


def other_meaning(claim: Terms, sentence: Terms) -> str | None:
    """Say how the sentence departs from the claim, if its words show that it does."""
    for rule in _denial, _dropped_hedge, _opposite, _swapped_roles:
        if reason := rule(claim, sentence):
            return reason
    return None


def swapped_names(claim: Terms, sentence: Terms) -> str | None:
    """Compare the roles of two names around one word, which holds however the rest is worded."""
    triples = (claim[place : place + 3] for place in range(len(claim) - 2))
    deeds = (each for each in triples if [term.kind for term in each] == ["name", "word", "name"])
    return next(filter(None, (_swapped_roles(deed, sentence) for deed in deeds)), None)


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
    stated = {term.key for term in claim} - plain
    hedge = next((term.hedge for term in sentence if term.key in stated), None)
    return "the page only asks it" if hedge == "?" else hedge and f'the page qualifies it with "{hedge}"'


def _opposite(claim: Terms, sentence: Terms) -> str | None:
    links = {term.key: term.link for term in claim}
    for term in sentence:
        both = {term.link, links.get(term.key)}
        if both in ({"over", "under"}, {"for", "against"}, {"from", "to"}) or (
            term.kind == "number" and both == {"by", "to"}
        ):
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
    in_place = sum(
        weight
        for step, weight in ((-2, 1), (-1, 3), (1, 1))
        if 0 <= place + step < len(claim)
        and 0 <= spot + step < len(sentence)
        and claim[place + step].key == sentence[spot + step].key
    )
    return len(ours & theirs - {claim[place].key, sentence[spot].key}) + in_place


def _swapped_roles(claim: Terms, sentence: Terms) -> str | None:
    keys = [term.key for term in sentence]
    for place, verb in enumerate(claim):
        if (
            verb.kind != "word"
            or [term.key for term in claim].count(verb.key) != 1
            or keys.count(verb.key) != 1
            or verb.key in _MUTUAL
        ):
            continue
        spot = keys.index(verb.key)
        ours, theirs = _roles(claim, place, sentence), _roles(sentence, spot, claim)
        exchanged = any(
            ours[one] == theirs[other] != ours[other] == theirs[one]
            or (ours[one] == theirs[other] == _DOER and not ours[other][0] and not theirs[one][0])
            for one, other in permutations(ours.keys() & theirs.keys(), 2)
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


def _is_turned_round(terms: Terms, verb: int) -> bool:
    """Whether the doer comes last, as in "A was hired by B" and in "A's father, B"."""
    following = terms[verb + 1 :][:_NEAR]
    if verb and terms[verb - 1].link == "'s":
        return any(term.link in ("", ",") for term in following[:1])
    if terms[verb].link in ("be", ","):
        clause = takewhile(lambda term: term.link not in (",", "be"), following)
        return any(term.link == "by" and term.kind in ("word", "name", "number") for term in clause)
    return any(term.link == "by" and term.kind in ("word", "name") for term in following[:1])


def _roles(terms: Terms, verb: int, other: Terms) -> dict[str, tuple[bool, str]]:
    """For the shared terms near a verb: whether each is on the doer's side, and its preposition."""
    passive = _is_turned_round(terms, verb)
    shared = {term.key for term in other}
    before, after = ([it for it in side if it.key in shared] for side in (terms[:verb], terms[verb + 1 :]))
    before = before[-_NEAR:]
    subject = next((at for at, term in enumerate(before) if term.link == "whom"), 0)  # "A, whom B hired"
    near = [(term, at >= subject and not passive) for at, term in enumerate(before)]
    # "A merged with B" has no roles, though "replaced A with B" has.
    near += [
        (term, passive)
        for at, term in enumerate(after[:_NEAR])
        if term.link != "be" and (at or term.link != "with")
    ]
    keys = [term.key for term in terms]
    return {
        term.key: (acts, "" if term.link in ("by", ",", "be", "whom") else term.link)
        for term, acts in near
        if keys.count(term.key) == 1 and term.kind in ("word", "name") and term.link not in ("and", "or")
    }


def doubt_about(claim: Terms, sentence: Terms) -> str | None:
    """Say how the sentence departs from the claim in a way that a faithful paraphrase may share."""
    return _exchanged_word(claim, sentence) or _not_yet_done(claim, sentence)


def _not_yet_done(claim: Terms, sentence: Terms) -> str | None:
    """Find "to resign" for "resigned": a wish after "urged", though a fact after "managed"."""
    done = {term.key for term in claim if term.text.endswith("ed") and not term.hedge}
    done -= {term.key for term in sentence if term.link != "to" or term.text.endswith(("ed", "ing"))}
    return next((f'the page says "to {term.text}"' for term in sentence if term.key in done), None)


def _exchanged_word(claim: Terms, sentence: Terms) -> str | None:
    """Find one word exchanged: "blue" for "red", or else a synonym."""
    ours, theirs = [term.key for term in claim], [term.key for term in sentence]
    new = [place for place, key in enumerate(ours) if key not in theirs]
    old = [spot for spot, term in enumerate(sentence) if term.key not in ours and not term.is_value]
    if new and all(regex.match(UNSPACED, ours[place]) for place in new):  # a word spans several terms
        letters = {letter for place in new for letter in ours[place]} - set("".join(theirs)) - _PARTICLES
        return f'the page says "{sentence[old[0]].text}"' if letters and old else None
    if len(new) != 1 or claim[new[0]].is_value or ours[new[0]] in ("on", "in"):
        return None
    [place] = new
    sides = [step for step in (-1, 1) if 0 <= place + step < len(ours)]
    keys = dict(enumerate(theirs))
    for spot in old:
        in_its_place = all(keys.get(spot + step) == ours[place + step] for step in sides)
        if (in_its_place and sentence[spot].link == claim[place].link) or (
            len(old) == 1 and len(claim) <= _FEW
        ):
            return f'the page says "{sentence[spot].text}"'
    return None
