"""Whether a claim's names, numbers and dates are the page's, and stand for the same things there."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from shannon_search.evidence.text.numerals import rounds_to
from shannon_search.evidence.text.ranking import Page, Weights
from shannon_search.evidence.text.terms import Term, folded, word_term

Terms = Sequence[Term]

_REACH = 6
"""How many terms on each side of a value make up its setting."""
_SAME_SETTING = 0.85
_SHORT = 8
"""In a claim of more terms, so much may be reworded that only the same setting convicts a name."""
_ALIKE = 0.75
"""The share of their letters from which two names are easily taken for each other."""
_PRONOUN = re.compile(r"(It|He|She|They)\b")
_SUBJECT = 4
"""How many of a sentence's first terms are taken for its subject."""


def in_page_terms(claim: Terms, closest: Sequence[Terms], page: Page) -> list[Term]:
    """Give the page's key to a rounded figure, and to two words that the page writes as one."""
    figures = [term for sentence in closest for term in sentence if term.kind in ("number", "year")]
    terms: list[Term] = []
    for term in claim:
        if term.kind == "number":
            same = (
                it
                for it in figures
                if it.text == term.text or it.key == term.key or rounds_to(it.key, term.key, term.link)
            )
            term = term._replace(key=next(same, term).key)
        elif terms and not term.link and not {terms[-1].key, term.key} <= page.places.keys():
            joined = word_term(terms[-1].text + term.text)
            if joined and joined.key in page.places and term.text.isalpha() and terms[-1].text.isalpha():
                term = terms.pop()._replace(key=joined.key, text=joined.text)
        terms.append(term)
    return terms


def wrong_value(claim: Terms, closest: Sequence[int], page: Page) -> tuple[str | None, str | None]:
    """Say how a sentence of a claim differs in a value from the closest of the page's: surely, and likely."""
    weights = page.weights(claim)
    sentences = [page.terms(index) for index in closest]
    doubt = None
    for place, value in enumerate(claim):
        if value.kind in ("word", "name"):
            continue
        rival = _rival(claim, place, sentences, weights)
        reason = f"the page says {rival}" if rival else f"the page does not mention {value.text}"
        if (value.is_value and value.key not in page.places) or (rival and len(claim) <= _SHORT):
            return reason, None
        doubt = reason if rival else doubt
    with_subjects = [
        [*_subject(page, index), *terms] for index, terms in zip(closest, sentences, strict=True)
    ]
    return next(
        (f"the page says {name}" for name in _other_names(claim, with_subjects, weights)), None
    ), doubt


def _subject(page: Page, index: int) -> Terms:
    """Return the opening terms of an earlier sentence, if this one opens with a pronoun."""
    for earlier in range(index, max(-1, index - _REACH), -1):
        if not _PRONOUN.match(page.slice(earlier)):
            # As plain words they are no rivals, since the pronoun may well mean something else.
            return [term._replace(kind="word") for term in page.terms(earlier)[:_SUBJECT] if earlier < index]
    return []


def _other_names(claim: Terms, sentences: Sequence[Terms], weights: Weights) -> Iterator[str]:
    """Yield the names that the page has in the place of the claim's, or that are easily taken for them."""
    # Word by word, "Gustave Eiffel" would fit wherever it stands, since each half vouches for the other.
    runs, page_runs = _runs(claim), [_runs(sentence) for sentence in sentences]
    names = [run for run in runs if run[0].kind == "name"]
    theirs = [run for sentence in page_runs for run in sentence]
    others = [
        run for run in theirs if run[0].kind == "name" and not any(_same_name(name, run) for name in names)
    ]
    for name in names:
        if any(term.certain for term in name) and not any(_same_name(name, run) for run in theirs):
            yield from (_spelled(run) for run in others if _alike(name, run))
        marked = [[_as_term(run, [name, *names]) for run in sentence] for sentence in page_runs]
        if rival := _rival([run[0] for run in runs], runs.index(name), marked, weights):
            yield rival


def _as_term(run: Terms, names: Sequence[Terms]) -> Term:
    """Let one term stand for a run: that of the claim's name if it is the same, else one of its own."""
    if same := next((name[0] for name in names if _same_name(name, run)), None):
        return same
    is_like = any(run[0].key == name[0].key for name in names)
    return run[0]._replace(key=_spelled(run) if is_like else run[0].key, text=_spelled(run))


def _spelled(run: Terms) -> str:
    return " ".join(term.text for term in run)


def _alike(name: Terms, other: Terms) -> bool:
    return (
        len(name) == len(other) and SequenceMatcher(None, _spelled(name), _spelled(other)).ratio() >= _ALIKE
    )


def _runs(terms: Terms) -> list[list[Term]]:
    """Put the words of a name together, and every other term by itself."""
    runs: list[list[Term]] = []
    for term in terms:
        if runs and term.kind == runs[-1][0].kind == "name" and term.link in ("", "of"):
            runs[-1].append(term)
        else:
            runs.append([term])
    return runs


def _same_name(name: Terms, run: Terms) -> bool:
    """Whether one is the other, shortened. Stems will not do: "Roberts" is not "Robert"."""
    if run[0].kind != "name":
        return any(term.key == run[0].key for term in name)
    shorter, longer = sorted(([folded(term.text) for term in each] for each in (name, run)), key=len)
    initials = "".join(word[0] for word in longer)
    return all(word in longer or word in initials or (len(word) > 1 and word == initials) for word in shorter)


def _rival(claim: Terms, place: int, sentences: Sequence[Terms], weights: Weights) -> str | None:
    """Find another name, number or date that fits a place in the claim much better than its own."""
    value = claim[place]
    is_name, is_short = value.kind == "name", len(claim) <= _SHORT
    setting = [
        (claim[near].key, near - place)
        for near in range(max(0, place - _REACH), min(len(claim), place + _REACH + 1))
        if near != place and (is_name or claim[near].kind != value.kind)
    ]
    listed = any(term.kind == "name" for term in claim[max(0, place - 1) : place + 2] if term is not value)
    own, best, rival = 0.0, 0.0, None
    for sentence in sentences:
        has_both = is_name and any(term.key == value.key for term in sentence)
        for spot, term in enumerate(sentence):
            if term.key == value.key:
                own = max(own, _fit(setting, sentence, spot, weights))
            elif term.kind == value.kind and (fit := _fit(setting, sentence, spot, weights)) > best:
                # A paraphrase reorders the claim's own values, and names most freely.
                is_new, is_sure = term.key not in weights and not has_both, fit >= _SAME_SETTING
                if is_name:
                    is_sure &= is_new or (is_short and not listed and term.link in (value.link, "", "and"))
                if is_sure or (is_new and (is_short or not is_name)):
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
