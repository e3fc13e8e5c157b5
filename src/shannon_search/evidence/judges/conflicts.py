"""Ways in which a page can share a claim's words and still say something else."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from enum import IntEnum

import regex

from shannon_search.evidence.text.ranking import Page, Weights
from shannon_search.evidence.text.terms import UNSPACED, Term

Terms = Sequence[Term]
_Setting = list[tuple[str, int]]
"""The keys around a value, each with its offset from it."""

CLOSEST = 8
"""How many of the page's sentences are compared with a claim term by term."""
_SAME_SETTING = 0.85
_REACH = 6
"""How many terms on each side of a value make up its setting."""
_PRONOUN = regex.compile(r"(It|He|She|They)\b")
_SUBJECT = 4
"""How many of a sentence's first terms are taken for its subject."""
_PARTICLES = frozenset("的了在于是为和与也已はがをにでのとも은는이가을를")


class Conflict(IntEnum):
    """How surely the words show that the page says something else."""

    NONE = 0
    LIKELY = 1
    """A paraphrase can look the same, so a model may overrule it."""
    SURE = 2


def conflict_of(claim: Terms, page: Page) -> Conflict:
    """Compare one sentence of a claim with the page's closest sentences."""
    if any(term.is_value and term.key not in page.frequency for term in claim):
        return Conflict.SURE
    weights = page.weights(claim)
    indexes = page.best(weights, CLOSEST)
    closest = [page.sentences[index].terms for index in indexes]
    if not closest:
        return Conflict.NONE
    best = closest[0]
    resolved = [_with_subject(page, index) for index in indexes]
    return max(
        Conflict.LIKELY if _denies(claim, best) or _denies(best, claim) else Conflict.NONE,
        _replacement_of(claim, best, page),
        *(
            _swap_of(claim, place, resolved if term.kind == "name" else closest, weights)
            for place, term in enumerate(claim)
        ),
        *_swaps_of_whole_names(claim, resolved, weights),
    )


def _with_subject(page: Page, index: int) -> Terms:
    """Put the opening terms of an earlier sentence in the place of an opening pronoun."""
    for earlier in range(index, max(-1, index - _REACH), -1):
        if not _PRONOUN.match(page.text, page.sentences[earlier].start):
            subject = page.sentences[earlier].terms[:_SUBJECT] if earlier < index else []
            # As plain words they are no rivals, since the pronoun may well mean something else.
            return [*(term._replace(kind="word") for term in subject), *page.sentences[index].terms]
    return page.sentences[index].terms


def _denies(one: Terms, other: Terms) -> bool:
    """Whether `one` denies what `other` states."""
    denied = {term.key for term in one if term.negated} - {term.key for term in one if not term.negated}
    shared = [term for term in other if term.key in denied]
    return bool(shared) and not any(term.negated for term in shared)


def _swaps_of_whole_names(claim: Terms, sentences: Sequence[Terms], weights: Weights) -> Iterator[Conflict]:
    """Word by word, "Gustave Eiffel" fits wherever it stands, since each half vouches for the other."""
    for place, run in enumerate(runs := _runs(claim)):
        if run[0].kind == "name":
            keys = {term.key for term in run}
            rivals = [
                [run[0] if any(term.key in keys for term in other) else other[0] for other in _runs(sentence)]
                for sentence in sentences
            ]
            yield _swap_of([other[0] for other in runs], place, rivals, weights)


def _runs(terms: Terms) -> list[list[Term]]:
    """Put neighbouring names together, and every other term by itself."""
    runs: list[list[Term]] = []
    for term in terms:
        if runs and term.kind == runs[-1][0].kind == "name":
            runs[-1].append(term)
        else:
            runs.append([term])
    return runs


def _swap_of(claim: Terms, place: int, sentences: Sequence[Terms], weights: Weights) -> Conflict:
    """Whether another name, number or date fits a place in the claim much better than its own."""
    value = claim[place]
    if value.kind == "word":
        return Conflict.NONE
    is_name = value.kind == "name"
    setting = [
        (claim[near].key, near - place)
        for near in range(max(0, place - _REACH), min(len(claim), place + _REACH + 1))
        if near != place and (is_name or claim[near].kind != value.kind)
    ]
    own = rival = 0.0
    for sentence in sentences:
        for spot, term in enumerate(sentence):
            if term.key == value.key:
                own = max(own, _fit(setting, sentence, spot, weights))
            elif term.kind == value.kind:
                fit = _fit(setting, sentence, spot, weights)
                # A paraphrase reorders the claim's own values, and names most freely.
                if term.key not in weights or (not is_name and fit >= _SAME_SETTING):
                    rival = max(rival, fit)
    # A name's rival has to fit better than a figure's: pronouns keep names out of their own sentences.
    strictness = 1.5 if value.is_value and not is_name else 2
    if strictness * (1 - rival) >= 1 - own:
        return Conflict.NONE
    # In a short claim little can have been paraphrased, and a small model mixes up who did what.
    return Conflict.SURE if rival >= _SAME_SETTING or (is_name and len(claim) <= _REACH) else Conflict.LIKELY


def _fit(setting: _Setting, sentence: Terms, spot: int, weights: Weights) -> float:
    """How much of the setting surrounds this spot, from 0 to 1. Near and rare terms count most."""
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


def _replacement_of(claim: Terms, sentence: Terms, page: Page) -> Conflict:
    """Whether the claim is the sentence with one word or name exchanged, as "blue" for "red"."""
    keys = [term.key for term in sentence]
    edits = [
        (claim[start:end], sentence[page_start:page_end])
        for tag, start, end, page_start, page_end in SequenceMatcher(
            None, [term.key for term in claim], keys
        ).get_opcodes()
        if tag in ("replace", "delete")
    ]
    if len(edits) != 1 or not edits[0][1]:
        return Conflict.NONE
    new, old = edits[0]
    if all(regex.match(UNSPACED, term.key) for term in new):
        replaced = bool({letter for term in new for letter in term.key} - set("".join(keys)) - _PARTICLES)
    elif all(term.kind == "name" for term in (*new, *old)):
        replaced = {term.key for term in claim}.isdisjoint(term.key for term in old)
    else:
        replaced = (
            [term.kind for term in new] == ["word"]
            and new[0].key not in keys
            and not all(term.is_value for term in old)
            # Where the sentence goes on, a word from elsewhere on the page is more likely an addition.
            and (len(old) == 1 or new[0].key not in page.frequency)
        )
    if not replaced:
        return Conflict.NONE
    # In a script without capitals, any word may be a name.
    return Conflict.LIKELY if new[0].key.islower() else Conflict.SURE
