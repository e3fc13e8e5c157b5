"""English words that say the opposite of each other."""

from collections import defaultdict

from shannon_search.evidence.text.terms import Term, terms_of

_PAIRS = """
    rise increase grow growth gain climb raise jump soar surge boost expand double up
        / fall decrease decline drop shrink reduce reduction lower cut plunge slump halve down
    high higher highest more most maximum above large larger largest big bigger biggest major majority
        / low lower lowest less least fewer minimum below small smaller smallest minor minority
    win victory beat / lose;  profit gain surplus / loss deficit;  succeed success pass / fail failure
    approve accept allow permit grant uphold adopt pass support endorse legalize
        / reject refuse ban forbid prohibit deny block overturn veto oppose repeal
    open launch start begin / close shut end stop finish cancel;  buy acquire / sell
    improve better best good strengthen strong stronger / worsen worse worst bad weaken weak weaker
    before earlier early earliest / after later late latest;  first / last
    old older oldest / young younger youngest new newest
    long longer longest tall taller tallest / short shorter shortest
    fast faster fastest quick / slow slower slowest
    hot hotter hottest warm warmer warmest / cold colder coldest cool cooler;  wet wettest / dry driest
    north northern / south southern;  east eastern / west western;  import / export;  public / private
    cause / prevent;  include add / exclude remove;  hire join / fire dismiss leave quit;  born / die
    safe harmless beneficial / dangerous harmful toxic
    guilty convict / innocent acquit;  true confirm / false deny
    cheap cheaper cheapest / expensive;  rich richest / poor poorest;  positive / negative
    common / rare
    mandatory compulsory required / optional voluntary;  heavy heavier heaviest / light lighter lightest
    arrive / depart
    praise welcome / criticize condemn;  love like / hate;  easy easier / hard harder difficult;  full / empty
    percent / percentage;  on / off;  in / out
    lengthen prolong extend / shorten;  tighten / loosen relax ease
    wide widen / narrow;  deep / shallow
    advance / retreat;  accelerate speed / slow;  enable / disable;  inside / outside;  clean / dirty polluted
"""
_NEGATING = ("un", "in", "im", "il", "ir", "non", "dis", "anti")

_OPPOSITES: dict[str, set[str]] = defaultdict(set)
for _pair in _PAIRS.replace("\n        /", "/").replace(";", "\n").strip().splitlines():
    _one, _other = ({term.key for term in terms_of(side.strip())} for side in _pair.split("/"))
    for _key in _one | _other:
        _OPPOSITES[_key] |= _other if _key in _one else _one


def are_opposites(one: Term, other: Term) -> bool:
    """Whether two terms are listed as opposites, or one is the other with a prefix such as "un"."""
    shorter, longer = sorted((one.text.lower(), other.text.lower()), key=len)
    return other.key in _OPPOSITES.get(one.key, ()) or (
        len(shorter) > 3 and longer.endswith(shorter) and longer.removesuffix(shorter) in _NEGATING
    )
