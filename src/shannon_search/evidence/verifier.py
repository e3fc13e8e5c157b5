"""`Verifier`: each citation checked against the page that it cites."""

import asyncio
import os
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar, cast

from shannon_search.answer import Answer, Citation
from shannon_search.evidence.judges.check import Check, Judge, unchecked
from shannon_search.evidence.judges.guard import judged, shortened
from shannon_search.evidence.judges.local import LocalJudge
from shannon_search.evidence.pages.reader import PageReader, Pages
from shannon_search.extraction import Extraction, FieldCitation
from shannon_search.extraction.facts import facts_of
from shannon_search.options.page_source import Reader

Cited = TypeVar("Cited", bound=Answer | Extraction[Any])


class Verifier:
    """Checks whether cited pages say what an answer says. A verdict is a screening aid, not proof.

    Args:
        reader: Fetches the cited pages: a `PageReader`, or anything with its `read` and `aread`. The
            default reads public addresses only.
        nli_model: The Hugging Face name or the folder of a natural language inference model, which is
            loaded at once and needs the `nli` extra. Without one, claims are compared by their words.
        judge: Decides in the place of the built-in judge: a `ChatJudge`, or any other `Judge`.

    Example:
        ```python
        from shannon_search.evidence import Verifier

        check = Verifier().check("It opened in 1974.", "The bridge opened in 1966.")
        assert (check.verdict, check.reason) == ("not_found", "the page says 1966")
        ```
    """

    def __init__(
        self,
        *,
        reader: Reader | None = None,
        nli_model: str | os.PathLike[str] | None = None,
        judge: Judge | None = None,
    ) -> None:
        if judge is not None and nli_model is not None:
            raise ValueError("Give either judge or nli_model: nli_model is a part of the built-in judge.")
        if judge is not None and (isinstance(judge, type) or not isinstance(judge, Judge)):
            raise TypeError(f"judge must be an object with a method check(claim, page_text), not {judge!r}")
        model = None
        if nli_model is not None:
            from shannon_search.evidence.judges.nli import NliModel  # importing PyTorch takes seconds

            model = NliModel(os.fspath(nli_model))
        self._reader: Reader = PageReader() if reader is None else reader
        self._judge: Judge = LocalJudge(model) if judge is None else judge

    def verify(self, answer: Cited) -> Cited:
        """Return a copy of an `Answer` or an `Extraction`, with a `verdict` on each citation.

        A supported citation gains a `quote`, and any other a `reason`.
        """
        return self._with_verdicts(answer, self._reader.read(_cited_urls(answer)))

    async def averify(self, answer: Cited) -> Cited:
        """The async form of `verify`."""
        pages = await self._reader.aread(_cited_urls(answer))
        return await asyncio.to_thread(self._with_verdicts, answer, pages)

    def check(self, claim: str, page_text: str) -> Check:
        """Judge one claim, which may hold Markdown, against a page's text."""
        for name, value in ("claim", claim), ("page_text", page_text):
            if not isinstance(value, str):
                raise TypeError(f"{name} must be a string, not {type(value).__name__}")
        return judged(self._judge, [(claim, page_text)])[0]

    def _with_verdicts(self, answer: Cited, pages: Mapping[str, str]) -> Cited:
        cited: Sequence[Citation | FieldCitation] = answer.citations
        texts = {at: text for at, each in enumerate(cited) if (text := pages.get(each.url)) and text.strip()}
        if isinstance(answer, Extraction) and isinstance(self._judge, LocalJudge):
            facts = facts_of(answer)
            found = self._judge.check_facts([(facts[at], text) for at, text in texts.items()])
        else:
            found = judged(self._judge, [(cited[at].claim, text) for at, text in texts.items()])
        checks = dict(zip(texts, found, strict=True))
        reasons = pages.reasons if isinstance(pages, Pages) else {}
        citations = []
        for at, citation in enumerate(cited):
            check = checks.get(at) or unchecked(reasons.get(citation.url, "the page could not be read"))
            marks = {
                "verdict": check.verdict,
                "quote": check.quote,
                "reason": check.reason and shortened(check.reason),
            }
            citations.append(citation.model_copy(update=marks))
        return cast(Cited, answer.model_copy(update={"citations": citations}))

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:  # as release 0.1 stored it
            state["_judge"] = LocalJudge(state.pop("_model"))
        vars(self).update(state)


def _cited_urls(answer: Answer | Extraction[Any]) -> list[str]:
    if not isinstance(answer, Answer | Extraction):
        raise TypeError(
            f"expected an Answer, not {type(answer).__name__}; `answer_from` gets one from a reply. "
            "An Extraction will also do."
        )
    cited: Sequence[Citation | FieldCitation] = answer.citations
    return list(dict.fromkeys(citation.url for citation in cited))
