"""A sentence as the terms that carry its meaning: words, names, numbers and dates."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

import regex
import Stemmer

from shannon_search.evidence.text.numerals import NUMERAL, canonical

Kind = Literal["word", "name", "number", "year", "month", "weekday"]


class Term(NamedTuple):
    """A word, a number, or two neighbouring letters of a script without spaces."""

    key: str
    """What equal terms share, whatever their case, accents, inflection or number format."""
    kind: Kind
    negated: bool = False
    """Whether it is one of the first terms after a word such as "not"."""
    certain: bool = True
    """False for a name that may only be a sentence's first word, and for "one", "first" and "second"."""

    @property
    def is_value(self) -> bool:
        """Whether it is surely a name, a number or a part of a date, for which no other wording will do."""
        return self.kind != "word" and self.certain


UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_NEGATORS = r"not(?!\ only|\ just)|no(?!\.\ ?\d)|never|neither|nor|cannot|without|[a-z]{2,6}n['’]t"
_PHRASES = r"(?:per\ cent|United\ (?:States|Kingdom|Nations)|European\ Union)\b"
_TOKEN = regex.compile(
    rf"""
    (?P<footnote>\[\d{{1,3}}\])
    | (?P<iso>\d{{4}}-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d))
    | (?P<numeral>{NUMERAL})
    | (?P<unspaced>[{UNSPACED}--\d]+)
    | (?P<negator>(?i:{_NEGATORS})\b)
    | (?P<pause>[,;:.!?()—|]|but\b)
    | (?P<word>{_PHRASES}|\p{{Lu}}(?:\.\p{{Lu}})+\b\.?|[%$€£]|{_LETTER}+)(?:['’](?:s|ll|re|ve|d|m)\b)?
    """,
    regex.VERBOSE | regex.VERSION1,
)
_YEAR = regex.compile(r"(1\d|20)\d\d")
_ACCENT = regex.compile(r"[\u0300-\u036f]")

_FUNCTION_WORDS = """
    a an the this that these those some any each every such other another own same both either
    i me my we us our you your he him his she her it its they them their himself herself itself themselves
    who whom whose which what when where why how there here
    am is are was were be been being has have had having do does did will would can could may might must
    shall should of in on at to for from by with as into onto upon about through during within between among
    via per and or but if so than then while whereas because although though since also too very
    just yet instead however moreover furthermore additionally meanwhile therefore thus according
"""
_STOP = frozenset(_FUNCTION_WORDS.split())
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = _MONTH_NAMES.split()
_MONTH_OF = {spelling: month for month in _MONTHS for spelling in (month, month[:3])} | {"sept": "september"}
_WEEKDAYS = frozenset({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"})
_NEGATION_REACH = 2
_SPELLINGS = {
    "%": "percent",
    "per cent": "percent",
    "$": "dollar",
    "€": "euro",
    "£": "pound",
    "united states": "us",
    "usa": "us",
    "united kingdom": "uk",
    "united nations": "un",
    "european union": "eu",
    "km": "kilometer",
    "m": "meter",
    "cm": "centimeter",
    "mm": "millimeter",
    "kg": "kilogram",
    "ft": "feet",
}


def terms_of(sentence: str) -> list[Term]:
    """Return the terms of one sentence, in order, without English function words."""
    terms: list[Term] = []
    negated, first = 0, True
    for token in _TOKEN.finditer(unicodedata.normalize("NFKC", sentence)):
        match token.lastgroup:
            case "pause":
                negated, first = 0, first or token[0] in ":|—"
            case "negator":
                negated, first = _NEGATION_REACH, False
            case "word" | "unspaced" | "iso" | "numeral":
                for term in _token_terms(token, first=first):
                    terms.append(term._replace(negated=True) if negated else term)
                    negated = max(0, negated - 1)
                first = False
    return terms


def _token_terms(token: regex.Match[str], *, first: bool) -> Iterator[Term]:
    if word := token["word"]:
        if term := _word_term(word, first):
            yield term
    elif run := token["unspaced"]:
        yield from (Term(run[index : index + 2], "word") for index in range(max(1, len(run) - 1)))
    elif token["iso"]:
        year, month, day = map(int, token["iso"].split("-"))
        yield from (Term(str(day), "number"), Term(_MONTHS[month - 1], "month"), Term(str(year), "year"))
    else:
        key = canonical(token)
        is_year = _YEAR.fullmatch(key) and token["digits"] and not token["power"]
        counts = token[0].casefold() not in ("one", "first", "second")
        yield Term(key, "year" if is_year else "number", certain=counts)


@lru_cache(maxsize=20_000)
def _word_term(word: str, first: bool) -> Term | None:
    key = word.casefold().replace(".", "")
    if not key.isascii():
        key = _ACCENT.sub("", unicodedata.normalize("NFD", key))
    capital = word[0].isupper()
    if key in _MONTH_OF and (capital or len(key) > 5):
        return Term(_MONTH_OF[key], "month")
    if key in _WEEKDAYS:
        return Term(key, "weekday")
    if key in _STOP and not (word.isupper() and (len(word) > 1 or not first)):  # "WHO", "vitamin A"
        return None
    key = _SPELLINGS.get(key, key).replace("metre", "meter").replace("centre", "center")
    # A stemmer must not be shared between threads, and costs next to nothing without its cache.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(key)
    if len(stem) > 5 and stem.endswith("an"):  # "Libyan" names Libya
        stem = stem[:-1]
    return Term(stem, "name" if capital else "word", certain=not (capital and first))
