"""From what a run does to its events. Every guarantee of the event stream is kept here."""

from collections.abc import Iterable

from shannon_search.answer import Answer, Source, well_formed
from shannon_search.citations.read.resolve import for_text
from shannon_search.citations.read.stream import MarkerStream
from shannon_search.citations.sources import drop_text, identity
from shannon_search.events import (
    AnswerEvent,
    CitationEvent,
    Event,
    SearchEvent,
    SourceEvent,
    StepEvent,
    TextEvent,
)
from shannon_search.pieces import PieceMender


class EventStream:
    """Each method is told one thing that happened, and returns the events that follow from it."""

    def __init__(self) -> None:
        self._known: dict[int, Source] = {}
        self._known_list: list[Source] = []
        self._sent: dict[int, Source] = {}
        self._begin_text()

    def _begin_text(self) -> None:
        self._markers = MarkerStream()
        self._pieces: list[str] = []
        self._mender = PieceMender()
        self._citations: list[CitationEvent] = []

    def start_search(self, query: str) -> list[Event]:
        """A search starts."""
        return [SearchEvent(query=well_formed(query))]

    def add_sources(self, sources: Iterable[Source]) -> list[Event]:
        """Sources have arrived, under their final numbers. The answer has cited none of them yet."""
        new = [each.model_copy(update={"cited": False}) for each in sources if not self._was_sent(each)]
        # If they come from a run beside the writer's, they must not change what its numbers mean.
        self.recall_sources([*new, *self._known_list])
        return self._send_sources(new)

    def recall_sources(self, sources: Iterable[Source]) -> None:
        """These are all that the writer may cite. An earlier turn's is sent before its first citation."""
        self._known = {source.number: source for source in sources}
        self._known_list = list(self._known.values())

    def add_text(self, piece: str) -> list[Event]:
        """The writer has written a piece of text."""
        if not (piece := self._mender.mend(piece)):
            return []
        self._pieces.append(piece)
        events: list[Event] = [TextEvent(text=piece)]
        for start, end, numbers in self._markers.feed(piece, self._known_list):
            for number in filter(self._known.__contains__, numbers):
                self._citations.append(CitationEvent(number=number, start_index=start, end_index=end))
                events += *self._send_sources([self._known[number]]), self._citations[-1]
        return events

    def end_step(self) -> list[Event]:
        """The text so far was not the answer."""
        self._begin_text()
        return [StepEvent()]

    def discard_text(self) -> list[Event]:
        """Like `end_step`, but without an event if there is no text to discard."""
        self._mender = PieceMender()
        return self.end_step() if self._pieces else []

    def finish(self, answer: Answer) -> list[Event]:
        """The run has ended with this answer.

        It need not be what was streamed: the model may not stream, or middleware may have edited its reply.
        What is missing is sent now. If anything that was sent is wrong, all is sent again after a step.
        """
        answer = _prepare_answer(answer)
        sources = {source.number: source for source in answer.sources}
        citations = [
            CitationEvent(number=each.number, start_index=each.start_index, end_index=each.end_index)
            for each in answer.citations
        ]
        holds = (
            answer.text.startswith("".join(self._pieces))
            and set(self._citations) <= set(citations)
            and all(self._was_sent(sources[each.number]) for each in self._citations)
        )
        events = [] if holds else self.end_step()
        events += self._send_sources(
            source for source in answer.sources if source.cited or source.number not in self._known
        )
        if rest := answer.text[sum(map(len, self._pieces)) :]:
            events.append(TextEvent(text=rest))
        sent = set(self._citations)
        return [*events, *(each for each in citations if each not in sent), AnswerEvent(answer=answer)]

    def _send_sources(self, sources: Iterable[Source]) -> list[Event]:
        events: list[Event] = []
        for source in sources:
            if not self._was_sent(source):
                self._sent[source.number] = source
                events.append(SourceEvent(source=drop_text(source)))
        return events

    def _was_sent(self, source: Source) -> bool:
        sent = self._sent.get(source.number)
        return sent is source or (sent is not None and identity(sent) == identity(source))


def _prepare_answer(answer: Answer) -> Answer:
    """Return the answer without private text, and with the text that its pieces join to."""
    text = well_formed(answer.text)
    if len(text) != len(answer.text):  # two halves of a character have become one, so the markers moved
        answer = for_text(answer, text)
    return answer.model_copy(update={"text": text, "sources": list(map(drop_text, answer.sources))})
