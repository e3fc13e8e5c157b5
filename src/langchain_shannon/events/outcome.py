"""The answer of a run, whatever form its output has."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from langchain_shannon.messages import answer_from, holds_answer
from langchain_shannon.messages.annotations import WRITER
from langchain_shannon.messages.findings import sources_on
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
    meanings: dict[int, set[str | None]] = field(default_factory=dict)
    """The keys or URLs that each number has stood for, in any cited reply."""
    is_interrupted: bool = False

    def note_writer(self, sources: Sequence[Source]) -> None:
        """A writer starts, so no reply so far is the answer."""
        self.sources, self.cited_reply = sources, None

    def note_reply(self, message: BaseMessage) -> None:
        """Take in a model's reply."""
        self.reply = message
        if _is_cited(message):
            self.cited_reply = message
            for source in sources_on(message):
                self.meanings.setdefault(source["number"], set()).add(source.get("key") or source.get("url"))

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
            return self._read_text(str(self.output))
        return self._read(_last_reply(self.output) or self.cited_reply or self.reply)

    def _read(self, message: BaseMessage | None) -> Answer:
        if message is None:
            return Answer(text="")
        if holds_answer(message):
            return answer_from(message)
        if isinstance(message, ToolMessage):  # its own markers name none of our sources
            return Answer(text=str(message.text))
        return self._read_text(str(message.text))

    def _read_text(self, text: str) -> Answer:
        """Return the answer for a bare text, which a parser, a node or middleware has made from a reply."""
        for reply in (self.cited_reply, self.reply):
            if reply and holds_answer(reply) and reply.text == text:
                return answer_from(reply)
        if self.cited_reply is None:
            return Answer.from_text(text, self.sources) if self.sources else Answer(text=text)
        # The text may join replies that number apart. And if another model wrote it, its list is unknown.
        answer = answer_from(self.cited_reply)
        certain = [each for each in answer.sources if len(self.meanings[each.number]) == 1]
        sources = certain if self.reply is self.cited_reply else []
        return for_text(answer.model_copy(update={"sources": sources}), text)


def _is_cited(message: BaseMessage) -> bool:
    return isinstance(message, AIMessage) and (has_searched(message) or WRITER in message.response_metadata)


def _last_reply(output: Any) -> BaseMessage | None:
    match output:
        case {"messages": [*_, last]}:
            output = last
    return output if isinstance(output, AIMessage | ToolMessage) else None
