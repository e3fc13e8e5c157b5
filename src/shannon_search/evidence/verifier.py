"""`Verifier`: each citation checked against the page that it cites."""

import asyncio
import os
from collections.abc import Mapping

from shannon_search.answer import Answer
from shannon_search.evidence.judges.checker import Check, Model, check_claim
from shannon_search.evidence.pages.reader import PageReader
from shannon_search.evidence.text.ranking import Page
from shannon_search.evidence.text.statement import Statement

_UNCHECKED = Check("unchecked", None, 0.0)


class Verifier:
    """Checks whether cited pages say what an answer says. A verdict is a screening aid, not proof.

    Args:
        reader: Fetches the cited pages. The default reads public addresses only.
        nli_model: The Hugging Face name or the folder of a natural language inference model, which is
            loaded at once and needs the `nli` extra. Without one, claims are compared by their words.

    Example:
        ```python
        from shannon_search.evidence import Verifier

        Verifier().check("It opened in 1974.", "The bridge opened in 1966.").verdict  # "not_found"
        ```
    """

    def __init__(
        self, *, reader: PageReader | None = None, nli_model: str | os.PathLike[str] | None = None
    ) -> None:
        self._reader = PageReader() if reader is None else reader
        self._model: Model | None = None
        if nli_model is not None:
            from shannon_search.evidence.judges.nli import NliModel  # importing PyTorch takes seconds

            self._model = NliModel(os.fspath(nli_model))

    def verify(self, answer: Answer) -> Answer:
        """Return a copy of the answer with a `verdict` and a `quote` on each citation."""
        return self._judge(answer, self._reader.read(_cited_urls(answer)))

    async def averify(self, answer: Answer) -> Answer:
        """The async form of `verify`."""
        return await asyncio.to_thread(self._judge, answer, await self._reader.aread(_cited_urls(answer)))

    def check(self, claim: str, page_text: str) -> Check:
        """Judge one claim, which may hold Markdown. The result has `verdict`, `quote` and `score`."""
        for name, value in ("claim", claim), ("page_text", page_text):
            if not isinstance(value, str):
                raise TypeError(f"{name} must be a string, not {type(value).__name__}")
        return check_claim(Statement(claim), Page(page_text), self._model)

    def _judge(self, answer: Answer, texts: Mapping[str, str]) -> Answer:
        pages = {url: Page(text) for url, text in texts.items()}
        citations = []
        for citation in answer.citations:
            page = pages.get(citation.url)
            check = check_claim(Statement(citation.claim), page, self._model) if page else _UNCHECKED
            citations.append(citation.model_copy(update={"verdict": check.verdict, "quote": check.quote}))
        return answer.model_copy(update={"citations": citations})


def _cited_urls(answer: Answer) -> list[str]:
    if not isinstance(answer, Answer):
        raise TypeError(
            f"expected an Answer, not {type(answer).__name__}; `answer_from` gets one from a reply"
        )
    return list(dict.fromkeys(citation.url for citation in answer.citations))
