"""The answer of a run, whatever form its output has."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langchain_shannon.messages import answer_from, holds_answer
from langchain_shannon.messages.annotations import WRITER
from langchain_shannon.writers import has_searched
from shannon_search import Answer, Source
from shannon_search.integration import for_text


@dataclass
class Outcome:
    """What a run has come to so far, outside its tools."""

    output: Any = None
    """Of the chain that has ended last. In the end, that is the outermost."""
    reply: BaseMessage | None = None
    """The last reply of any model."""
    cited_reply: BaseMessage | None = None
    """The last one that has searched, or that was given citations."""
    sources: Sequence[Source] = ()
    """Those that the last writer was given."""
    is_interrupted: bool = False

    def note_writer(self, sources: Sequence[Source]) -> None:
        """A writer starts, so no reply so far is the answer."""
        self.sources, self.cited_reply = sources, None

    def note_reply(self, message: BaseMessage) -> None:
        """Take in a model's reply."""
        self.reply = message
        if _is_cited(message):
            self.cited_reply = message

    def note_output(self, output: Any) -> None:
        """Take in a chain's output. Until a model has replied, an answer in it is an earlier turn's."""
        self.output = output
        if self.reply and (message := _last_reply(output)) and _is_cited(message):
            self.note_reply(message)

    def answer(self) -> Answer:
        """Return the answer. If the output is neither a text nor a message, it is the last cited reply."""
        if self.is_interrupted:
            answer = self._read(self.cited_reply)
            return answer.model_copy(update={"finish_reason": "interrupt"})
        if isinstance(self.output, Answer):
            return self.output
        if isinstance(self.output, str):
            answer = self._read(self.reply)
            return answer if answer.text == self.output else for_text(answer, str(self.output))
        return self._read(_last_reply(self.output) or self.cited_reply or self.reply)

    def _read(self, message: BaseMessage | None) -> Answer:
        if message is None:
            return Answer(text="")
        if holds_answer(message):
            return answer_from(message)
        # Middleware may have replaced the writer's message. A tool's own markers name none of our sources.
        if isinstance(message, AIMessage) and self.sources:
            return Answer.from_text(str(message.text), self.sources)
        return Answer(text=str(message.text))


def _is_cited(message: BaseMessage) -> bool:
    return isinstance(message, AIMessage) and (has_searched(message) or WRITER in message.response_metadata)


def _last_reply(output: Any) -> BaseMessage | None:
    match output:
        case {"messages": [*_, last]}:
            output = last
    return output if isinstance(output, AIMessage | ToolMessage) else None
