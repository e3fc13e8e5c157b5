"""Makes any judge keep a verdict's promises: a verbatim quote or a reason, and no claim lost to an error."""

import logging
import traceback
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from shannon_search.answer import Verdict
from shannon_search.evidence.judges.check import Check, Judge, require_quote, unchecked

logger = logging.getLogger(__name__)

Pair = tuple[str, str]

_REASON_CHARACTERS = 200


def ask_judge(judge: Judge, pairs: Sequence[Pair], private: bool = False) -> list[Check]:
    """Return a check for each `(claim, page_text)`. Equal pairs are judged once.

    With `private`, a reason never repeats an error's message or a malformed result, which may hold the text.
    """
    distinct = list(dict.fromkeys(pairs))
    batches = [distinct] if distinct and hasattr(judge, "check_many") else [[pair] for pair in distinct]
    results = (check for batch in batches for check in _ask_batch(judge, batch, private))
    checks = dict(zip(distinct, results, strict=True))
    return [checks[pair] for pair in pairs]


def report_failure(error: Exception, private: bool) -> Check:
    """Log where a judge raised, and return the check of its claims. The error's message is never logged."""
    reason = f"the judge failed: {type(error).__name__}"
    logger.warning("%s\n%s", reason, "".join(traceback.format_tb(error.__traceback__)))
    return unchecked(reason if private else shorten(f"{reason}: {error}"))


def shorten(reason: str) -> str:
    """Cut a reason to one short line."""
    line = " ".join(reason.split())
    return line if len(line) <= _REASON_CHARACTERS else line[: _REASON_CHARACTERS - 1] + "…"


def _ask_batch(judge: Judge, pairs: list[Pair], private: bool) -> list[Check]:
    try:
        checks = (
            list(judge.check_many(list(pairs))) if hasattr(judge, "check_many") else [judge.check(*pairs[0])]
        )
    except Exception as error:  # a user's judge raises whatever its own client does
        return [report_failure(error, private)] * len(pairs)
    if len(checks) != len(pairs):
        return [unchecked(f"the judge gave {len(checks)} checks for {len(pairs)} claims")] * len(pairs)
    return [_validate(check, text, private) for check, (_, text) in zip(checks, pairs, strict=True)]


def _validate(check: object, page_text: str, private: bool) -> Check:
    if not isinstance(check, Check) or check.verdict not in get_args(Verdict):
        given = f"a {type(check).__name__}" if private else repr(check)
        return unchecked(shorten(f"the judge gave no Check with a known verdict, but {given}"))
    if check.verdict == "supported":
        return require_quote(check, page_text)
    default = "the judge found no support" if check.verdict == "not_found" else "the judge gave no verdict"
    return replace(check, quote=None, reason=shorten(str(check.reason or "")) or default)
