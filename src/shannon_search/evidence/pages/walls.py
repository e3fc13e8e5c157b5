"""Notices that a site serves with status 200 in the place of the page that was asked for."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_MAX_CHARACTERS = 1000
"""No wall says more than this."""
_BARE_CHARACTERS = 200
"""Under a wall's heading, so little text is no page, whatever it says."""


class _Wall(NamedTuple):
    reason: str
    heading: str
    """A pattern for a whole title or heading."""
    notice: str
    """A pattern for a part of a sentence."""


_SIGN_IN = r"(?:sign|log)[ -]?(?:in|on|up)|subscribe|register|create (?:an?|your) (?:free )?account"
_WALLS = (
    _Wall(
        "a bot check",
        r"(?:just a|one) moment(?:, please)?|attention required|access denied|(?:403 )?forbidden|captcha"
        r"|(?:security|robot|bot|browser|human) (?:check|verification)|pardon our interruption|one more step",
        r"(?:you(?: are|['’]re)|are you|i(?: am|['’]m)) (?:not )?(?:an? )?(?:real )?"
        r"(?:human|(?:ro)?bot|person)\b"
        r"|(?:check|verify)\w* your (?:browser|connection)|security of your connection|connection is secure"
        r"|(?:complete|solve) the (?:captcha|security check|challenge|puzzle)|press (?:and|&) hold"
        r"|(?:unusual|suspicious|automated) (?:traffic|activity|requests).* your|ray id|ddos protection by"
        r"|(?:you have|you['’]ve|request (?:has|was)) (?:been )?blocked|have permission to access"
        r"|kein roboter|pas un robot|no eres un robot",
    ),
    _Wall(
        "a sign-in wall",
        rf"(?:please |members? )?(?:{_SIGN_IN})(?: or (?:{_SIGN_IN}))?(?: to \w+| required)?"
        r"|(?:members|subscribers) only|anmelden|connexion|iniciar sesión",
        rf"\b(?:{_SIGN_IN})\b.{{0,40}} to (?:continue|keep reading|read|view|see|access|unlock|your account)"
        r"|(?:must|need to|have to) (?:be (?:logged|signed)|log|sign) in\b|forgot(?:ten)? (?:your )?password"
        r"|this \w+ is .{0,30}(?:for|to) (?:\w+ )?(?:subscribers|members|registered users)"
        r"|already (?:a subscriber|a member|have an account)|reached your .{0,20}(?:limit|articles)"
        r"|melden sie sich an|connectez-vous pour|inicia sesión para",
    ),
    _Wall(
        "a page that needs JavaScript",
        r"loading|redirecting",
        r"(?:enable|turn on|activate|needs?|requires?|without|support) (?:javascript|js\b|cookies)"
        r"|javascript (?:is|must be|has been|seems to be) (?:required|needed|disabled|enabled|turned|not)"
        r"|^(?:loading|please wait)(?: \w+)?\W*$|aktivieren sie javascript|activer javascript",
    ),
    _Wall(
        "a missing page",
        r"(?:oops\W* )?(?:(?:error )?404(?: error)?|(?:error )?(?:404\W* )?(?:\w+ )?not found(?:\W*404\)?)?)"
        r"|seite nicht gefunden|page (?:introuvable|non trouvée)|página no encontrada",
        r"\b(?:this|that|the|requested) (?:page|article|url|content|post)\b.{0,50}"
        r"(?:(?:not|n['’]t|no longer) (?:be |seem to )?(?:found|exists?|available|here)"
        r"|been (?:re)?moved|been deleted)"
        r"|(?:not|n['’]t|unable to) (?:seem to )?find (?:the|that|this|what) (?:page|article|you)"
        r"|^(?:404\W* )?(?:page )?not found\W*$|nothing was found at"
        r"|seite .{0,40}(?:nicht gefunden|existiert nicht)",
    ),
)


def wall_in(text: str, headings: Sequence[str] = ()) -> str | None:
    """Name the wall that a page is: it is short, and mostly notices or headed as a wall.

    Words alone do not decide, since an article may quote them and a real page may carry a notice.
    """
    if len(text) > _MAX_CHARACTERS:
        return None
    sentences = [part.strip() for part in re.split(r"(?<=[.!?])\s|\n", text.casefold()) if part.strip()]
    # A title's parts: "Sign in | The Daily".
    titles = [
        part.strip(" .!…") for each in headings for part in re.split(r" [|·•–—/-] ", each[:200].casefold())
    ]
    notices = {
        wall: [each for each in sentences if re.search(wall.notice, each) or re.fullmatch(wall.heading, each)]
        for wall in _WALLS
    }
    noticed = set().union(*notices.values())
    for wall in _WALLS:
        headed = any(re.fullmatch(wall.heading, title) or re.match(wall.notice, title) for title in titles)
        if headed and (noticed.difference(titles) or len(text) <= _BARE_CHARACTERS):
            return wall.reason
    if 2 * sum(len(each) for each in sentences if each in noticed) > len(text):
        return max(_WALLS, key=lambda wall: len(notices[wall])).reason
    return None
