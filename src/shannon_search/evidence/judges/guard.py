"""Any judge, held to what a verdict promises: a verbatim quote or a reason, and no claim lost to an error."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from shannon_search.answer import Verdict
from shannon_search.evidence.judges.check import Check, Judge, quoted, unchecked

logger = logging.getLogger(__name__)

Pair = tuple[str, str]

_REASON_CHARACTERS = 200


def judged(judge: Judge, pairs: Sequence[Pair]) -> list[Check]:
    """Return a check for each `(claim, page_text)`. Equal pairs are judged once."""
    distinct = list(dict.fromkeys(pairs))
    batches = [distinct] if distinct and hasattr(judge, "check_many") else [[pair] for pair in distinct]
    checks = {pair: check for batch in batches for pair, check in zip(batch, _ask(judge, batch), strict=True)}
    return [checks[pair] for pair in pairs]


def shortened(reason: str) -> str:
    """Make a reason short, whoever wrote it."""
    line = " ".join(reason.split())
    return line if len(line) <= _REASON_CHARACTERS else line[: _REASON_CHARACTERS - 1] + "…"


def _ask(judge: Judge, pairs: list[Pair]) -> list[Check]:
    try:
        checks = (
            list(judge.check_many(list(pairs))) if hasattr(judge, "check_many") else [judge.check(*pairs[0])]
        )
        if len(checks) != len(pairs):
            raise ValueError(f"check_many gave {len(checks)} checks for {len(pairs)} claims")
    except Exception as error:  # a user's judge raises whatever its own client does
        logger.warning("The judge failed", exc_info=True)
        return [unchecked(shortened(f"the judge failed: {type(error).__name__}: {error}"))] * len(pairs)
    return [_sound(check, page_text) for check, (_, page_text) in zip(checks, pairs, strict=True)]


def _sound(check: object, page_text: str) -> Check:
    if not isinstance(check, Check) or check.verdict not in get_args(Verdict):
        return unchecked(shortened(f"the judge gave no Check with a known verdict, but {check!r}"))
    if check.verdict == "supported":
        return quoted(check, page_text)
    default = "the judge found no support" if check.verdict == "not_found" else "the judge gave no verdict"
    return replace(check, quote=None, reason=shortened(str(check.reason or "")) or default)
