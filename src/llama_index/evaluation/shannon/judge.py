"""`ModelJudge`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from llama_index.core.llms import LLM
from llama_index.core.prompts import ChatPromptTemplate

from llama_index.llms.shannon.writers import will_search
from shannon_search.integration import SEARCHING_JUDGE, make_judge, report_schema

if TYPE_CHECKING:
    from shannon_search.evidence import Check


class ModelJudge:
    """A judge that asks any LLM, as `ChatJudge` asks Shannon.

    Each claim costs one call. If that fails, or the model's quote is not on the page, the claim is
    `"unchecked"`. It needs the `pages` extra.

    Args:
        llm: An LLM, with search off.
        max_concurrency: How many calls one answer has open at a time.

    Example:
        ```python
        from llama_index.evaluation.shannon import ModelJudge
        from llama_index.llms.shannon import Shannon
        from shannon_search.evidence import Verifier

        verifier = Verifier(judge=ModelJudge(Shannon()))
        print(verifier.check("It opened in 1974.", "The bridge opened in 1966.").reason)
        ```
    """

    def __init__(self, llm: LLM, *, max_concurrency: int = 4) -> None:
        if not isinstance(llm, LLM):
            raise TypeError(f"llm must be an LLM, not {type(llm).__name__}.")
        if will_search(llm):
            raise ValueError(SEARCHING_JUDGE)
        self._llm = llm
        self._judge = make_judge(self._ask, max_concurrency)

    def check(self, claim: str, page_text: str) -> "Check":
        """Judge one claim."""
        return self.check_many([(claim, page_text)])[0]

    def check_many(self, pairs: Iterable[tuple[str, str]]) -> "list[Check]":
        """Judge each `(claim, page_text)`, side by side, and return the checks in the same order."""
        return self._judge.check_many(pairs)

    def _ask(self, messages: list[tuple[str, str]]) -> object:
        # The texts go in as values, so that braces in a page are not taken for variables.
        template = ChatPromptTemplate.from_messages([(role, f"{{{role}}}") for role, _ in messages])
        return self._llm.structured_predict(report_schema(), template, None, **dict(messages))
