"""The messages that the writer of a cited chain is sent."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

from langchain_core import prompts  # it loads its classes, which is slow, when one is first used
from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    convert_to_messages,
    merge_message_runs,
)
from langchain_core.prompt_values import PromptValue

from langchain_shannon.messages import without_citations
from langchain_shannon.messages.texts import edit_texts
from shannon_search.integration import HOW_TO_CITE, check_question, disarm_markers, remove_old_markers

Prompt: TypeAlias = "str | prompts.BasePromptTemplate[Any] | None"


def check_prompt(prompt: Prompt) -> None:
    """Raise if the prompt would not show the writer its passages and the question."""
    if isinstance(prompt, prompts.BasePromptTemplate):
        if set(prompt.input_variables) != {"context", "question"}:
            raise ValueError(
                "The prompt's variables must be `context` and `question`, "
                f"not {prompt.input_variables}. Fill any other with `partial`."
            )
    elif not isinstance(prompt, str | None):
        raise TypeError(f"prompt must be a string or a prompt template, not {type(prompt).__name__}.")
    elif prompt and "{context}" in prompt:
        raise ValueError("A string as prompt holds only instructions. For {context}, use a prompt template.")


@dataclass(frozen=True)
class Conversation:
    """The chain's input. Apart from system messages, none of its messages has a marker left that links."""

    question: str
    """The last user message as it was written. It is all that a retriever gets."""
    system: list[BaseMessage]
    history: list[BaseMessage]
    turn: list[BaseMessage]
    """The last user message, and any after it."""

    @classmethod
    def read(cls, given: object) -> Self:
        """Read a question, a list of messages, or a dict that has them under `messages`."""
        if isinstance(given, Mapping) and "messages" in given:
            given = given["messages"]
        if not isinstance(given, str | BaseMessage | list | tuple | PromptValue):
            raise TypeError(
                f"The input must be a question or a list of messages, not {type(given).__name__}."
            )
        messages = convert_to_messages([given] if isinstance(given, str | BaseMessage) else given)
        system: list[BaseMessage] = []
        while messages and isinstance(messages[0], SystemMessage):
            system.append(messages.pop(0))
        asked = [position for position, message in enumerate(messages) if isinstance(message, HumanMessage)]
        if not asked:
            raise ValueError("There is no question to retrieve for: the input has no user message.")
        last, shown = asked[-1], list(map(_without_markers, messages))
        return cls(check_question(str(messages[last].text)), system, shown[:last], shown[last:])

    def to_messages(self, prompt: Prompt, context: str) -> list[BaseMessage]:
        """Return the writer's messages. The history goes before the last message of a template."""
        opening: list[BaseMessage]
        if isinstance(prompt, prompts.BasePromptTemplate):
            filled = prompt.format_prompt(context=context, question=str(self.turn[0].text))
            *opening, question = filled.to_messages()
        else:
            # The API searches for the last user message, so private text stays out of that.
            opening = [SystemMessage("\n\n".join(filter(None, [prompt, HOW_TO_CITE, context])))]
            question = self.turn[0]
        # Some models take only one system message.
        opening = merge_message_runs([*self.system, *opening], chunk_separator="\n\n")
        return [*opening, *self.history, question, *self.turn[1:]]


def _without_markers(message: BaseMessage) -> BaseMessage:
    if isinstance(message, AIMessage):
        return edit_texts(without_citations(message), remove_old_markers)
    return message if isinstance(message, SystemMessage) else edit_texts(message, disarm_markers)
