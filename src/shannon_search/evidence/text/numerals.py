"""One spelling for each number, so that `1,500,000`, `1500000` and `1.5 million` are equal."""

from decimal import Decimal

import regex

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_WORDS: dict[str, float] = (
    {word: value for value, word in enumerate(_SMALL.split())}
    | {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
    | {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
    | {"half": 0.5, "quarter": 0.25}
)
NUMBER_WORDS = "|".join(_WORDS)
_UNITS = "|".join(word for word, value in _WORDS.items() if 1 <= value < 10)
_POWERS = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_POWERS |= {"k": 3, "m": 6, "b": 9, "bn": 9, "万": 4, "萬": 4, "亿": 8, "億": 8}
_GROUPED_BY_DOTS = regex.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_ENGLISH = regex.compile(r"(?i)\b(the|is|are|was|were|of|and|has|at|to|it)\b")
_ROUGHLY = Decimal("0.1")
"""However round a figure is, "about" reaches no further than this share of it."""

NUMERAL = rf"""
    (?:
        (?P<minus>(?<![^\s(])(?:[-−]|minus\ ))?
        (?:
            (?P<grouped>
                [1-9]\d{{0,2}}(?:,\d\d){{0,4}}(?:[,'’\ ]\d{{3}}){{1,8}}(?!\d)(?:\.\d+)?
            )
          | (?P<digits>\d{{1,3}}(?:\.\d{{3}})+,\d+|\d+(?:\.\d+)+|\d+,\d\d?(?!\d|,\d)|\d+)
        )
        (?:(?:st|nd|rd|th|s)\b)?
      | (?P<spelled>(?i:(?:{_TENS.replace(" ", "|")})[-\ ](?:{_UNITS})|{NUMBER_WORDS}))\b
    )
    (?:
        [-\s]?(?P<power>(?i:hundred|thousand|million|billion|trillion|bn)\b|[万萬亿億])
      | (?P<power>k|(?<=[$€£][\d.,]{{1,9}})[KmMbB])\b
    ){{0,2}}
"""
"""A verbose pattern for one number in NFKC text, in digits of any script or in English words."""


def normalize_numeral(match: regex.Match[str]) -> str:
    """Spell a match of `NUMERAL` in ASCII digits, without separators or needless zeros."""
    if match["spelled"]:
        digits = str(sum(_WORDS.get(word, 0) for word in regex.split("[- ]", match["spelled"].casefold())))
    elif match["grouped"]:
        digits = regex.sub(r"[^\d.]", "", match["grouped"])
    else:
        digits = match["digits"].replace(".", "" if _dots_group(match) else ".").replace(",", ".")
    try:
        value = Decimal(digits)
    except ArithmeticError:  # a version, a dotted date or an address: it equals only itself
        return digits
    power = sum(_POWERS.get(word.casefold(), 0) for word in match.captures("power"))
    sign = "-" if match["minus"] else ""
    if len(digits) + power > 28:  # beyond this, Decimal's arithmetic rounds
        return sign + match[0]
    return f"{sign}{value.scaleb(power).normalize():f}"


def _dots_group(match: regex.Match[str]) -> bool:
    """Whether dots mark thousands. A single one is a decimal point in English, unless zeros give it away."""
    digits = match["digits"]
    if not _GROUPED_BY_DOTS.fullmatch(digits):
        return False
    is_decimal = match["power"] or (_ENGLISH.search(match.string) and not digits.endswith("00"))
    return len(regex.findall("[.,]", digits)) > 1 or not is_decimal


def rounds_to(exact: str, figure: str, bound: str) -> bool:
    """Whether a canonical number can be given as "about", "over" or "under" another."""
    try:
        stated = Decimal(figure)
        excess = Decimal(exact) - stated
        step = Decimal(1).scaleb(int(stated.normalize().as_tuple().exponent))
    except ArithmeticError:
        return False
    near = _ROUGHLY * abs(stated)
    reach = {"over": 0 < excess < max(step, near), "under": 0 < -excess < max(step, near)}
    return abs(excess) <= min(step / 2, near) if bound == "about" else reach.get(bound, False)
