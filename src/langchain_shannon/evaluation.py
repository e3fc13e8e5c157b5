"""`ModelJudge` and `citation_evaluator`."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage, messages_from_dict

from langchain_shannon.messages import answer_from
from langchain_shannon.messages.findings import with_passages
from langchain_shannon.unstreamed import hide_tokens
from langchain_shannon.writers import will_search
from shannon_search import Answer
from shannon_search.integration import SEARCHING_JUDGE, Json, make_judge, report_schema, verifier_or_default

if TYPE_CHECKING:
    from shannon_search.evidence import Check, Verifier


class ModelJudge:
    """A judge that asks any chat model with structured output, as `ChatJudge` asks Shannon.

    Each claim costs one call, which is traced but is in no agent's stream. If that fails, or the model's
    quote is not on the page, the claim is `"unchecked"`. It needs the `pages` extra.

    Args:
        model: A chat model, with search off.
        max_concurrency: How many calls one answer has open at a time.

    Example:
        ```python
        from langchain_shannon import ChatShannon, ModelJudge
        from shannon_search.evidence import Verifier

        verifier = Verifier(judge=ModelJudge(ChatShannon()))
        print(verifier.check("It opened in 1974.", "The bridge opened in 1966.").reason)
        ```
    """

    def __init__(self, model: BaseChatModel, *, max_concurrency: int = 4) -> None:
        if isinstance(model, type) or not hasattr(model, "with_structured_output"):
            raise TypeError(f"model must be a chat model with structured output, not {model!r:.80}.")
        if will_search(model):
            raise ValueError(SEARCHING_JUDGE)
        self._model = model.with_structured_output(report_schema().model_json_schema())
        self._judge = make_judge(self._ask, max_concurrency)

    def check(self, claim: str, page_text: str) -> "Check":
        """Judge one claim."""
        return self.check_many([(claim, page_text)])[0]

    def check_many(self, pairs: Iterable[tuple[str, str]]) -> "list[Check]":
        """Judge each `(claim, page_text)`, side by side, and return the checks in the same order."""
        return self._judge.check_many(pairs)

    def _ask(self, messages: list[tuple[str, str]]) -> object:
        return self._model.invoke(messages, hide_tokens())


def citation_evaluator(verifier: "Verifier | None" = None) -> Callable[[Json], Json]:
    """Return an evaluator for LangSmith's `evaluate`, which gives `citation_recall` and `citation_precision`.

    The target may return an agent's state, a cited message or an `Answer`; either of the last two may also be
    a value of a dict. Return the whole state of an agent with private documents, since their text is in its
    tool messages. It needs the `pages` extra.

    Args:
        verifier: Checks the citations. By default, `Verifier()`.

    Example:
        ```python
        from langchain_shannon import ChatShannon, citation_evaluator

        message = ChatShannon(web_search=True).invoke("How do bees dance?")
        print(citation_evaluator()({"output": message})["results"])
        ```
    """
    checker = verifier_or_default(verifier)

    def citations(outputs: Json) -> Json:  # LangSmith goes by the parameter's name
        scores = checker.verify(_find_answer(outputs)).scores()
        comment = f"{scores.claims} claims, of which {scores.unchecked} could not be checked"
        shares = {"citation_recall": scores.recall, "citation_precision": scores.precision}
        return {
            "results": [{"key": key, "score": share, "comment": comment} for key, share in shares.items()]
        }

    return citations


def _find_answer(outputs: object) -> Answer:
    """LangSmith passes on a dict as it is, and any other output as its `model_dump`."""
    for output in (outputs, *(outputs.values() if isinstance(outputs, Mapping) else ())):
        match output:
            case Answer() | {"text": _, "sources": _, "citations": _}:
                return Answer.model_validate(output)
            case BaseMessage() | {"type": _, "response_metadata": _}:
                return answer_from(_as_message(output))
            case {"messages": [_, *_] as given}:
                messages = list(map(_as_message, given))
                answer = answer_from(messages[-1])
                return answer.model_copy(update={"sources": with_passages(answer.sources, messages)})
    raise ValueError("These outputs hold no answer. Return an agent's state, a cited message or an Answer.")


def _as_message(given: Any) -> BaseMessage:
    if isinstance(given, BaseMessage):
        return given
    return messages_from_dict([{"type": given["type"], "data": given}])[0]
