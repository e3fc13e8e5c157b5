"""`CitationEvaluator`."""

import asyncio
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from llama_index.core.async_utils import asyncio_run
from llama_index.core.base.response.schema import AsyncStreamingResponse, Response, StreamingResponse
from llama_index.core.evaluation import BaseEvaluator, EvaluationResult

from llama_index.llms.shannon import answer_from, sources_from
from shannon_search import Answer, Source
from shannon_search.integration import find_failures, verifier_or_default

if TYPE_CHECKING:
    from shannon_search.evidence import Verifier


class CitationEvaluator(BaseEvaluator):
    """Checks a response's citations. Its score is their recall, and it passes if no claim fails.

    The feedback names the claims that fail, as a `Gate` defines that. Of a response that is not one of ours,
    the source nodes are numbered from 1, and so are `contexts`. It needs the `pages` extra.

    Args:
        verifier: Checks the citations. By default, `Verifier()`.
        require_citations: Whether a claim without a marker fails. It lowers the score in any case.

    Example:
        ```python
        from llama_index.evaluation.shannon import CitationEvaluator

        contexts = ["Tea is hot.", "Bees dance."]
        result = CitationEvaluator().evaluate(response="Bees dance [2].", contexts=contexts)
        assert (result.score, result.passing) == (1, True)
        ```
    """

    def __init__(self, verifier: "Verifier | None" = None, *, require_citations: bool = False) -> None:
        self._verifier = verifier_or_default(verifier)
        self._require_citations = require_citations

    def _get_prompts(self) -> dict[str, Any]:
        return {}

    def _update_prompts(self, prompts_dict: dict[str, Any]) -> None:
        """There are none."""

    async def aevaluate(
        self,
        query: str | None = None,
        response: str | None = None,
        contexts: Sequence[str] | None = None,
        **kwargs: Any,
    ) -> EvaluationResult:
        """Evaluate a text whose marker `[n]` names `contexts[n - 1]`."""
        if not isinstance(response, str) or contexts is None or isinstance(contexts, str):
            raise ValueError("Give the text as `response`, and a list of its sources' texts as `contexts`.")
        sources = [
            Source(number=number, key=str(number), text=text) for number, text in enumerate(contexts, 1)
        ]
        return await self._evaluate(query, Answer.from_text(response, sources), contexts)

    def evaluate_response(
        self, query: str | None = None, response: Response | None = None, **kwargs: Any
    ) -> EvaluationResult:
        """Evaluate a query engine's response."""
        result: EvaluationResult = asyncio_run(self.aevaluate_response(query, response))
        return result

    async def aevaluate_response(
        self,
        query: str | None = None,
        response: Response | StreamingResponse | AsyncStreamingResponse | None = None,
        **kwargs: Any,
    ) -> EvaluationResult:
        """Like `evaluate_response`, asynchronously. A stream is read to its end."""
        if isinstance(response, AsyncStreamingResponse):
            response = await response.get_response()
        elif isinstance(response, StreamingResponse):
            response = await asyncio.to_thread(response.get_response)
        if not isinstance(response, Response):
            raise TypeError(f"response must be a query engine's, not {type(response).__name__}.")
        # Our own nodes may hold the model's claims, which must not be evidence for themselves.
        if (response.metadata or {}).get("search_status"):
            answer = answer_from(response)
        else:
            answer = Answer.from_text(response.response or "", sources_from(response.source_nodes))
        return await self._evaluate(query, answer, [node.get_content() for node in response.source_nodes])

    async def _evaluate(self, query: str | None, answer: Answer, contexts: Sequence[str]) -> EvaluationResult:
        answer = await self._verifier.averify(answer)
        scores, failures = answer.scores(), find_failures(answer, require_citations=self._require_citations)
        lines = [f"{len(failures)} of {scores.claims} claims fail; {scores.unchecked} could not be checked."]
        lines += [f"- {claim.text} ({reason})" for claim, reason in failures]
        return EvaluationResult(
            query=query,
            contexts=contexts,
            response=answer.text,
            passing=not failures,
            score=scores.recall,
            feedback="\n".join(lines),
        )
