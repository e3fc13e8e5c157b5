"""Whether a claim's names, numbers and dates are the page's, and stand for the same things there."""

from collections.abc import Sequence
from difflib import SequenceMatcher

from shannon_search.evidence.text.numerals import rounds_to
from shannon_search.evidence.text.ranking import Page, Weights
from shannon_search.evidence.text.terms import Term, folded, word_term

Terms = Sequence[Term]

_REACH = 6
"""How many terms on each side of a value make up its setting."""
_SAME_SETTING = 0.85
_SHORT = 8
"""In a claim of more terms, so much may be reworded that only the same setting convicts a value."""
_ALIKE = 0.75
"""The share of their letters from which two names are easily taken for each other."""


def in_page_terms(claim: Terms, sentences: Sequence[Terms], page: Page) -> list[Term]:
    """Give the page's key to a rounded figure, and to two words that the page writes as one."""
    figures = [term for sentence in sentences for term in sentence if term.is_figure]
    terms: list[Term] = []
    for term, after in zip(claim, [*claim[1:], None], strict=False):
        if term.kind == "number" or (term.kind == "year" and after and not after.link):  # "about 2000 seats"
            same = (it for it in figures if it.text == term.text or rounds_to(it.key, term.key, term.link))
            term = term._replace(key=next(same, term).key)
        elif terms and not term.link and not {terms[-1].key, term.key} <= page.places.keys():
            joined = word_term(terms[-1].text + term.text)
            if joined and joined.key in page.places and joined.text.isalpha():
                term = terms.pop()._replace(key=joined.key, text=joined.text)
        terms.append(term)
    return terms


def wrong_value(claim: Terms, sentences: Sequence[Terms], page: Page) -> str | None:
    """Say how a sentence of a claim differs in a value from the closest sentences of the page."""
    weights = page.weights(claim)
    for place, value in enumerate(claim):
        if value.kind not in ("word", "name"):
            if rival := _rival(claim, place, sentences, weights):
                return f"the page says {rival}"
            if value.is_value and value.key not in page.places:
                return f"the page does not mention {value.text}"
    return _wrong_name(claim, sentences, page)


def _wrong_name(claim: Terms, sentences: Sequence[Terms], page: Page) -> str | None:
    # Word by word, "Gustave Eiffel" would fit wherever it stands, since each half vouches for the other.
    runs = runs_of(claim)
    names = [run for run in runs if run[0].kind == "name"]
    ours, *theirs = ([_as_term(run, names) for run in runs_of(each)] for each in (claim, *sentences))
    weights = {term.key: page.weights(run)[run[0].key] for term, run in zip(ours, runs, strict=True)}
    stated = [term for sentence in theirs for term in sentence]
    others = [term.text for term in stated if term.kind == "name" and term.key not in map(_spelled, names)]
    for place, (name, run) in enumerate(zip(ours, runs, strict=True)):
        if name.kind != "name":
            continue
        is_absent = any(term.certain for term in run) and all(term.key != name.key for term in stated)
        alike = (other for other in others if is_absent and _alike(name.text, other))
        if rival := next(alike, None) or _rival(ours, place, theirs, weights):
            return f"the page says {rival}"
        if is_absent and len(runs) <= _SHORT and not any(term.key in page.places for term in run):
            return f"the page does not mention {name.text}"
    return None


def runs_of(terms: Terms) -> list[list[Term]]:
    """Put the words of a name together, and every other term by itself."""
    runs: list[list[Term]] = []
    for term in terms:
        if runs and term.kind == runs[-1][0].kind == "name" and term.link in ("", "of"):
            runs[-1].append(term)
        else:
            runs.append([term])
    return runs


def _as_term(run: Terms, names: Sequence[Terms]) -> Term:
    """Let one term stand for a run. If it is one of the names, that name is its key."""
    key = next((_spelled(name) for name in names if _same_name(name, run)), run[0].key)
    return run[0]._replace(key=key, text=_spelled(run))


def _spelled(run: Terms) -> str:
    return " ".join(term.text for term in run)


def _same_name(name: Terms, run: Terms) -> bool:
    """Whether one is the other, shortened. Stems will not do: "Roberts" is not "Robert"."""
    if run[0].kind != "name":
        return any(term.key == run[0].key for term in name)
    shorter, longer = sorted(([folded(term.text) for term in each] for each in (name, run)), key=len)
    initials = [word[0] for word in longer]
    return all(word in (*longer, *initials, "".join(initials)) for word in shorter)


def _alike(name: str, other: str) -> bool:
    return name.count(" ") == other.count(" ") and SequenceMatcher(None, name, other).ratio() >= _ALIKE


def _rival(claim: Terms, place: int, sentences: Sequence[Terms], weights: Weights) -> str | None:
    """Find another name, number or date that fits a place in the claim much better than its own."""
    value = claim[place]
    is_name, is_short = value.kind == "name", len(claim) <= _SHORT
    setting = [
        (claim[near].key, near - place)
        for near in range(max(0, place - _REACH), min(len(claim), place + _REACH + 1))
        if near != place and (is_name or claim[near].kind != value.kind)
    ]
    own, best, rival = 0.0, 0.0, None
    for sentence in sentences:
        has_both = is_name and any(term.key == value.key for term in sentence)
        for spot, term in enumerate(sentence):
            if term.key == value.key:
                own = max(own, _fit(setting, sentence, spot, weights))
            elif term.kind == value.kind and (fit := _fit(setting, sentence, spot, weights)) > best:
                # A paraphrase reorders the claim's own values, and names most freely.
                is_new = term.key not in weights and not has_both
                if (is_new and is_short) or (fit >= _SAME_SETTING and (is_new or not is_name)):
                    best, rival = fit, term.text
    # A name's rival has to fit better than a figure's: pronouns keep names out of their own sentences.
    strictness = 1.5 if value.is_value and not is_name else 2
    return rival if strictness * (1 - best) < 1 - own else None


def _fit(setting: list[tuple[str, int]], sentence: Terms, spot: int, weights: Weights) -> float:
    """How much of the setting, keys at their offsets, surrounds a spot. Near and rare terms count most."""
    start = max(0, spot - 4 * _REACH)
    around = list(enumerate(sentence[start : spot + 4 * _REACH], start - spot))
    # Dates and amounts move about in a paraphrase, so for them being in the sentence counts for more.
    anywhere = 0.25 if sentence[spot].kind == "name" else 0.5
    found = total = 0.0
    for key, offset in setting:
        weight = weights[key] / abs(offset)
        total += weight
        if ratios := [offset / distance for distance, term in around if distance and term.key == key]:
            placed = max(min(1, abs(ratio)) * (1 if ratio > 0 else 0.5) for ratio in ratios)
            found += weight * (anywhere + (1 - anywhere) * placed)
    return found / total if total else 0.0
