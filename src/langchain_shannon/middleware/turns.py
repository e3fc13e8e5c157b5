"""Telling that a new turn has begun, when an earlier middleware's jump has skipped our `before_agent`."""

from collections.abc import Sequence
from typing import cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langgraph.channels import LastValue

from langchain_shannon.messages import holds_answer


class FinishCounter(LastValue[int]):
    """A state channel that counts how often LangGraph has found no next node since it was last written.

    That happens when a turn ends, but not at an interrupt or a jump. It also happens once before tools run,
    since they are sent as tasks.
    """

    def update(self, values: Sequence[int]) -> bool:
        """Take the last value, since parallel nodes may each write one."""
        return super().update(values[-1:])

    def finish(self) -> bool:
        """Count one more."""
        return self.is_available() and self.update([self.get() + 1])


def has_turn_ended(finishes: int, messages: Sequence[BaseMessage], last_read: str | None) -> bool:
    """Whether the turn of the last model call is over. `finishes` have been counted since that call.

    `last_read` is the id of the last message before that call's reply.
    """
    replies = [position for position, message in enumerate(messages) if isinstance(message, AIMessage)]
    if not replies:
        return finishes > 1  # the history was summarized, so the last reply may have asked for tools
    # A tool may have added further replies, such as a subagent's.
    position = next(
        (each for each in replies if last_read and messages[each - 1].id == last_read), replies[-1]
    )
    was_final = holds_answer(messages[position]) or not cast(AIMessage, messages[position]).tool_calls
    has_new_question = any(isinstance(message, HumanMessage) for message in messages[position:])
    return has_new_question and finishes > (0 if was_final else 1)
