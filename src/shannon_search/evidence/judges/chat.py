"""`ChatJudge`: a chat model reads the page's best passages and decides."""

from collections.abc import Iterable
from typing import Self, Unpack

import openai

from shannon_search.call import Call
from shannon_search.evidence.judges.check import Check, unchecked
from shannon_search.evidence.judges.prompted import FUNCTION, PromptedJudge, Report, check_concurrency
from shannon_search.options import ConnectionKwargs, ConnectionOptions
from shannon_search.wire.request import function_choice

_TOOL = {"name": FUNCTION, "description": Report.__doc__, "parameters": Report.model_json_schema()}
_REQUEST = {"tools": [{"type": "function", "function": _TOOL}], "tool_choice": function_choice(FUNCTION)}


class ChatJudge:
    """A judge that asks a chat model: Shannon, or any server of the same protocol. It never searches.

    Each claim costs one request. If that fails, or the model's quote is not on the page, the claim is
    `"unchecked"` with the reason.

    Args:
        max_concurrency: How many requests one call of `check_many` has open at a time.
        **options: The connection options of `ShannonClient`, such as `model` and `timeout`. A `base_url`
            needs its own `api_key`, so that Shannon's key never goes to another vendor.

    Example:
        ```python
        from shannon_search.evidence import ChatJudge, Verifier

        verifier = Verifier(judge=ChatJudge())
        print(verifier.check("It opened in 1974.", "The bridge opened in 1966.").reason)
        ```
    """

    def __init__(self, *, max_concurrency: int = 4, **options: Unpack[ConnectionKwargs]) -> None:
        if options.get("base_url") and options.get("api_key") is None:
            raise ValueError(
                "A ChatJudge with a base_url needs its own api_key, so that Shannon's is not sent there."
            )
        self._max_concurrency = check_concurrency(max_concurrency)
        self._options = ConnectionOptions(**options)

    def check(self, claim: str, page_text: str) -> Check:
        """Judge one claim."""
        return self.check_many([(claim, page_text)])[0]

    def check_many(self, pairs: Iterable[tuple[str, str]]) -> list[Check]:
        """Judge each `(claim, page_text)`, side by side, and return the checks in the same order."""
        return PromptedJudge(self._ask, self._max_concurrency).check_many(pairs)

    def close(self) -> None:
        """Close the connections. A later call opens new ones."""
        self._options.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exc_info: object) -> None:
        self.close()

    def _ask(self, prompt: list[tuple[str, str]]) -> Check | str:
        messages = [{"role": role, "content": text} for role, text in prompt]
        try:
            answer = Call(self._options, messages, _REQUEST, stream=False).answer()
        except openai.APIStatusError as error:
            return unchecked(f"the judge's server answered HTTP {error.status_code}")
        except openai.OpenAIError as error:
            return unchecked(f"the judge failed: {error}")
        return answer.tool_calls[0].arguments if answer.tool_calls else ""
