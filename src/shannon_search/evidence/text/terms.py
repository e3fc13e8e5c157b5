"""A sentence as the terms that carry its meaning: words, names, numbers and dates."""

import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

import regex
import Stemmer

from shannon_search.evidence.text.numerals import NUMBER_WORDS, NUMERAL, normalize_numeral

Kind = Literal["word", "name", "number", "year", "month", "weekday"]


class Term(NamedTuple):
    """A word, a number, or two neighbouring letters of a script without spaces."""

    key: str
    """What equal terms share, whatever their case, accents, inflection or number format."""
    kind: Kind
    text: str
    """As it is written."""
    link: str = ""
    """What ties it to the terms before: a preposition, "be", ",", "about", "over" or "under"; or "'s"."""
    negated: bool = False
    """Whether it is one of the first terms after a word such as "not"."""
    hedge: str = ""
    """The word that makes it less than a fact, such as "may" or "plans"; or "?"."""
    certain: bool = True
    """False for a name that may only be a sentence's first word, and for a number word with other uses."""

    @property
    def is_value(self) -> bool:
        """Whether it is surely a name, a number or a part of a date, for which no other wording will do."""
        return self.kind != "word" and self.certain

    @property
    def is_figure(self) -> bool:
        """Whether it is a number or a year."""
        return self.kind in ("number", "year")

    @property
    def is_past_form(self) -> bool:
        """Whether it looks like an English verb in the past: "opened", "sold", "beaten"."""
        return self.text.endswith("ed") or _BASE_FORMS.get(self.text, self.text) != self.text


SOFT_HYPHEN = "\xad"
UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_LETTER = rf"[[\p{{L}}\p{{M}}]--{UNSPACED}]"
_NEGATORS = r"""
    not(?!\ only|\ just)|no(?!\.\ ?\d)|never|neither|nor|cannot|without|except|excluding|[a-z]{2,6}n['’]t
    |none|nobody|nothing|rarely|seldom|hardly|nicht|kein(?:e[mnrs]?)?|(?-i:pas)|jamais|nunca|não
    |(?:fail(?:s|ed)?|refus(?:es|ed)|declined|unable|yet)(?=\ to)
"""
_HEDGES = r"""
    (?-i:may|will)|might|could|would|should|can|possibl[ey]|perhaps|maybe|probably|almost|nearly
    |(?:un)?likely|potentially|(?:reported|supposed|purported|apparent)ly|alleg\w+|rumou?r\w*
    |whether|propos(?:es?|ed|ing|al)|considers|(?:consider|debat|mull)ing|weighing(?=\ an?\b)
    |(?P<deed>accuse[sd]|denie[sd]|suspect(?:s|ed|(?=\ the\b)))
    |(?:(?:suggest|claim|think|predict|fear)(?:s|ed)?|(?:believ|speculat)e[sd]?)
      (?=\ (?:that|the|s?he|it|they)\b)
    |(?:plan(?:s|ned|ning)?|(?:intend|aim|expect|want|seek|seem|appear|threaten|attempt|offer)(?:s|ed|ing)?
      |(?:hop|promis|pledg|schedul|prepar|believ|agre)(?:es?|ed|ing)|tr(?:ies|ied|ying)|set
      |due(?=\ to\ (?:be|open|close|start))
      |going|about|thought|said|forecast|projected|predicted|talks|slated|poised|tipped|permission
    )(?=\ to\b)|(?:was|were)(?=\ to\ have\b)|plan(?:s|ning)(?=\ (?:an?|the|on)\b)
"""
_BOUNDS = r"""
    (?P<about>about|around|roughly|approximately|approx\.|circa|some|nearly|almost|close\ to|an\ estimated
      |[~≈]|etwa|rund|environ|cerca\ de)
    |(?P<over>over|above|more\ than|at\ least)|(?P<under>under|below|(?:less|fewer)\ than|at\ most|up\ to)
"""
_PHRASES = r"(?:per\ cent|United\ (?:States|Kingdom|Nations)|European\ Union|\p{Lu}+\d+\p{Lu}\w*)\b"
_TOKEN = regex.compile(
    rf"""
    (?!\s)(?:
      (?P<footnote>\[\d{{1,3}}\])
    | (?P<bound>(?i:{_BOUNDS}))(?=\ ?[$€£]?(?:\d|(?i:{NUMBER_WORDS})\b))
    | (?P<iso>\d{{4}}-(?:0[1-9]|1[0-2])-[0-3]\d(?!\d))
    | (?P<numeral>{NUMERAL})
    | (?P<unspaced>[{UNSPACED}--\d]+)
    | (?P<negator>(?i:{_NEGATORS})\b)
    | (?P<hedge>(?i:{_HEDGES})\b)
    | (?P<pause>[,;:.!?()—|]|but\b)
    | (?P<particle>on|in)(?=\ (?:at|in|on|by|for|after|before)\b|[.,]?$)
    | (?P<word>{_PHRASES}|\p{{Lu}}(?:\.\p{{Lu}})+\b\.?|[%$€£]|{_LETTER}+)
      (?:['’](?:(?P<owns>s)|ll|re|ve|d|m)\b)?
    )
    """,
    regex.VERBOSE | regex.VERSION1,
)
_POWER_OF_UNIT = regex.compile(r"\b([kcm]?m|ft|mi)([²³23])(?!\w)")
_RAISED = regex.compile(r"(\b10)?(⁻?[⁰¹²³⁴-⁹]+)")
_ASIDE = regex.compile(r"(?<=\b(?:may|might|could|would|not)), [^,]{1,40},")
"""An aside after a hedge or a denial, as in "may, in rare cases, cause". Its comma would end their reach."""
_SENTENCE_HEDGE = regex.compile(
    r"""(?ix)
    \b(?:unconfirmed|rumou?rs|(?:reported|alleged|supposed|apparent)ly(?=[,.]))\b | \?$
    | \b(?:suspect|recommend|urge|demand|hope|legend|myth|goal)(?:s|e?d)?(?=\b[^.]{0,30}\bthat\b)
    | (?<=\bthat\b[^.,]{1,80}\b(?:is|was)\ )(?:false|untrue)\b
    """
)
"""A hedge that applies to its whole sentence, and not only to the next terms."""
_YEAR = regex.compile(r"(1\d|20)\d\d")
_AMERICAN = {"our": "or", "tre": "ter", "is": "iz"}
_BRITISH = regex.compile(r"(?<=...)our|(?<=..)tre(?=s?$)|(?<=....)is(?=e[sd]?$|ing$|ation)")
_ACCENT = regex.compile(r"[\u0300-\u036f]")

_FUNCTION_WORDS = """
    a an the this that these those any each every such other another own same both either
    i me my we us our you your he him his she her it its they them their himself herself itself themselves
    who whom whose which what when where why how there here
    is are was were be been being has have had having do does did will would can could may might must
    shall should of in on at to for from by with as into onto upon about through during within between among
    against until via per and or but if so than then while whereas because although though since also too very
    despite hence just yet instead however moreover furthermore additionally meanwhile therefore thus
    according
"""
_STOP = frozenset(_FUNCTION_WORDS.split())
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = _MONTH_NAMES.split()
_MONTH_OF = {spelling: month for month in _MONTHS for spelling in (month, month[:3])} | {"sept": "september"}
_WEEKDAYS = frozenset({"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"})
_IRREGULAR = """
    bite:bit:bitten lend:lent hide:hid:hidden seek:sought overtake:overtook:overtaken feed:fed
    beat:beaten begin:began:begun break:broke:broken bring:brought build:built buy:bought catch:caught
    choose:chose:chosen draw:drew:drawn drive:drove:driven eat:ate:eaten fall:fell:fallen fight:fought
    fly:flew:flown forbid:forbade:forbidden give:gave:given go:went:gone grow:grew:grown hold:held keep:kept
    know:knew:known lead:led leave:left lose:lost make:made meet:met pay:paid rise:rose:risen run:ran say:said
    see:saw:seen sell:sold send:sent shoot:shot shrink:shrank:shrunk sing:sang:sung sink:sank:sunk
    speak:spoke:spoken spend:spent steal:stole:stolen strike:struck take:took:taken teach:taught tell:told
    throw:threw:thrown uphold:upheld win:won write:wrote:written become:became come:came show:shown
"""
_BASE_FORMS = {form: verb.split(":")[0] for verb in _IRREGULAR.split() for form in verb.split(":")}
_BE = frozenset({"is", "are", "was", "were", "be", "been", "being"})
_LINK_WORDS = "of in on at to for from by with into than against and or"
_LINKS = frozenset(_LINK_WORDS.split())
_REACH = 2
"""How many terms a negation or a hedge governs."""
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
    link, hedge, negated, hedged, first = "", "", 0, 0, True
    for token in _TOKEN.finditer(_ASIDE.sub(" ", _normalize(sentence))):
        kind, written = token.lastgroup, token[0]
        for term in _token_terms(token, first):
            if kind == "owns" and link in ("", "be"):
                link = "'s"
            if link or negated or hedged:
                term = Term(
                    term.key, term.kind, term.text, link, negated > 0, hedge if hedged else "", term.certain
                )
                if written not in "$€£":  # "about $5" qualifies the number
                    link, negated, hedged = "", max(0, negated - 1), max(0, hedged - 1)
            terms.append(term)
        word = written.casefold()
        if kind == "pause":
            link, negated, hedged = ",", 0, 0
        elif kind == "negator":
            negated = _REACH
        elif kind == "hedge":
            hedge, hedged = word, _REACH
        elif kind == "bound":
            link = next(name for name in ("about", "over", "under") if token[name])
        else:
            link = "be" if word in _BE else word if word in _LINKS else link
        first = word in ":|—" or (first and kind in ("pause", "footnote"))
    overall = _SENTENCE_HEDGE.search(sentence)
    return [term._replace(hedge=overall[0].casefold()) for term in terms] if overall else terms


def _normalize(sentence: str) -> str:
    """Apply NFKC, but not to raised digits, which it would join to the number or word before them."""
    sentence = _POWER_OF_UNIT.sub(
        lambda unit: f"{'square' if unit[2] in '²2' else 'cubic'} {unit[1]}", sentence
    )
    if sentence.isascii():
        return sentence
    # After 10 they are an exponent, and elsewhere most likely a footnote.
    sentence = _RAISED.sub(lambda raised: f"10 {raised[2]}" if raised[1] else "", sentence)
    return unicodedata.normalize("NFKC", sentence.replace(SOFT_HYPHEN, ""))


def _token_terms(token: regex.Match[str], first: bool) -> list[Term]:
    if word := token["word"] or token["deed"]:
        term = word_term(word, first)
        return [term] if term else []
    written = token[0]
    match token.lastgroup:
        case "particle":  # with no object it has a meaning of its own: "switched on at noon"
            return [Term(written, "word", written)]
        case "unspaced":
            pairs = (written[index : index + 2] for index in range(max(1, len(written) - 1)))
            return [Term(pair, "word", pair) for pair in pairs]
        case "iso":
            year, month, day = map(int, written.split("-"))
            return [
                Term(str(day), "number", written),
                Term(_MONTHS[month - 1], "month", written),
                Term(str(year), "year", written),
            ]
        case "numeral":
            key = normalize_numeral(token)
            is_year = _YEAR.fullmatch(key) and token["digits"] and not token["power"]
            counts = written.casefold() not in ("one", "first", "second", "half", "quarter")
            return [Term(key, "year" if is_year else "number", written, certain=counts)]
    return []


@lru_cache(maxsize=20_000)
def word_term(word: str, first: bool = False) -> Term | None:
    """Return a word's term, or None for a function word. `first` says that it opens a sentence."""
    key = fold_word(word)
    capital = word[0].isupper()
    if key in _MONTH_OF and (capital or len(key) > 5):
        return Term(_MONTH_OF[key], "month", word)
    if key in _WEEKDAYS:
        return Term(key, "weekday", word)
    if word.casefold() in _STOP and not (
        word.isupper() and (len(word) > 1 or not first)
    ):  # "WHO", "vitamin A"
        return None
    key = _BRITISH.sub(lambda ending: _AMERICAN[ending[0]], _BASE_FORMS.get(key, key))
    # A stemmer must not be shared between threads, and costs next to nothing without its cache.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(key)
    return Term(stem, "name" if capital else "word", word, certain=not (capital and first))


@lru_cache(maxsize=20_000)
def fold_word(word: str) -> str:
    """Return a word without its case, dots and accents, and an abbreviation as what it stands for."""
    key = _ACCENT.sub("", unicodedata.normalize("NFD", word.casefold().replace(".", "")))
    return _SPELLINGS.get(key, key)
