"""Whether a claim's numbers, dates and names are the page's, and stand for the same things there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache, partial

from shannon_search.evidence.text.numerals import rounds_to
from shannon_search.evidence.text.ranking import Page, Weights
from shannon_search.evidence.text.terms import Term, fold_word, terms_of

Terms = Sequence[Term]

_REACH = 6
"""How many terms on each side of a value make up its context."""
_SAME_CONTEXT = 0.85
_FEW = {"name": 6, "figure": 8}
"""In a claim of more terms, so much may be reworded that a rival must have the same context."""


def match_rounded_figures(claim: Terms, sentences: Sequence[Terms]) -> list[Term]:
    """Give the page's key to a figure that the claim rounds, such as "about 48,000" for 48,213."""
    figures = [term for sentence in sentences for term in sentence if term.is_figure]
    terms = []
    for term, after in zip(claim, [*claim[1:], None], strict=False):
        if term.kind == "number" or (term.kind == "year" and after and not after.link):  # "about 2000 seats"
            same = (it for it in figures if it.text == term.text or rounds_to(it.key, term.key, term.link))
            term = term._replace(key=next(same, term).key)
        terms.append(term)
    return terms


def find_wrong_figure(claim: Terms, sentences: Sequence[Terms], page: Page) -> str | None:
    """Say how a number or date of the claim differs from the page's closest sentences."""
    weights = page.weights(claim)
    for place, value in enumerate(claim):
        if value.kind not in ("word", "name"):
            if rival := _find_rival(claim, place, sentences, weights):
                return f"the page says {rival}"
            if value.is_value and value.key not in page.places:
                return f"the page does not mention {value.text}"
    return None


def find_wrong_name(claim: Terms, sentences: Sequence[Terms], page: Page) -> str | None:
    """Say which other name the page's closest sentences have in the place of one of the claim's."""
    # Word by word, "Gustave Eiffel" would fit wherever it stands, since each half vouches for the other.
    ours = _join_names(claim)
    weights = page.weights(ours)
    names = {term: [*map(fold_word, term.text.split())] for term in ours if term.kind == "name"}
    match = cache(partial(_match_name, names=names))
    theirs = [[*map(match, _join_names(sentence))] for sentence in sentences]
    stated = {term.key for sentence in theirs for term in sentence}
    for name in names:
        if rival := _find_rival(ours, ours.index(name), theirs, weights):
            return f"the page says {rival}"
        is_absent = name.key not in stated and not any(it.key in page.places for it in terms_of(name.text))
        if is_absent and name.certain and len(ours) <= _FEW["name"]:
            return f"the page does not mention {name.text}"
    return None


def _join_names(terms: Terms) -> list[Term]:
    """Make one term of the words of each name. It keeps the key of the first."""
    joined: list[Term] = []
    for term in terms:
        if joined and term.kind == joined[-1].kind == "name" and term.link in ("", "of"):
            joined[-1] = joined[-1]._replace(text=f"{joined[-1].text} {term.text}", certain=term.certain)
        else:
            joined.append(term)
    return joined


def _match_name(term: Term, names: Mapping[Term, list[str]]) -> Term:
    """Give a name the key of the claim's name that it shortens or extends, or else a key of its own."""
    if term.kind != "name":
        return term
    words = [*map(fold_word, term.text.split())]  # stems will not do: "Roberts" is not "Robert"
    for name, its_words in names.items():
        shorter, longer = sorted((its_words, words), key=len)
        initials = [word[0] for word in longer]
        if set(shorter) <= {*longer, *initials, "".join(initials)}:
            return term._replace(key=name.key)
    return term._replace(key=term.text)


def _find_rival(claim: Terms, place: int, sentences: Sequence[Terms], weights: Weights) -> str | None:
    """Find another name, number or date that fits a place in the claim much better than its own."""
    value = claim[place]
    is_name = value.kind == "name"
    is_short = len(claim) <= _FEW["name" if is_name else "figure"]
    context = {
        (claim[near].key, near - place): weights[claim[near].key] / abs(near - place)
        for near in range(max(0, place - _REACH), min(len(claim), place + _REACH + 1))
        if near != place and (is_name or claim[near].kind != value.kind)
    }
    own_spots = ((it, spot) for it in sentences for spot, term in enumerate(it) if term.key == value.key)
    own = max((_fit(context, sentence, spot) for sentence, spot in own_spots), default=0.0)
    if own >= 1 or not context:  # no rival can fit better, which saves the search in a long list of figures
        return None
    best, rival = 0.0, None
    for sentence in sentences:
        keys = {term.key for term in sentence}
        # Without this bound, each name of a long list would be tried in the place of each other one.
        at_most = sum(weight for (key, _), weight in context.items() if key in keys)
        if not is_short and at_most < _SAME_CONTEXT * sum(context.values()):
            continue
        for spot, term in enumerate(sentence):
            # A paraphrase reorders the claim's own values, and names most freely.
            is_new = term.key not in weights and not (is_name and value.key in keys)
            if term.key != value.key and term.kind == value.kind and (is_new or not is_name):
                fit = _fit(context, sentence, spot)
                if fit > best and (fit >= _SAME_CONTEXT or (is_new and is_short)):
                    best, rival = fit, term.text
    # A name's rival has to fit better than a figure's: pronouns keep names out of their own sentences.
    return rival if (2 if is_name else 1.5) * (1 - best) < 1 - own else None


def _fit(context: Mapping[tuple[str, int], float], sentence: Terms, spot: int) -> float:
    """Return how much of a context stands around a spot. `context` weighs each key at its offset."""
    start, distances = max(0, spot - 4 * _REACH), defaultdict(list)
    for distance, term in enumerate(sentence[start : spot + 4 * _REACH], start - spot):
        distances[term.key].append(distance)
    found = 0.0
    for (key, offset), weight in context.items():
        if ratios := [offset / distance for distance in distances[key] if distance]:
            # Half of the weight is for being near at all, and half for the side and the distance.
            placed = max(min(1, abs(ratio)) * (1 if ratio > 0 else 0.5) for ratio in ratios)
            found += weight * (1 + placed) / 2
    return found / (sum(context.values()) or 1)
