"""The events of an agent's run."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from llama_index.core.agent.workflow import AgentInput, AgentStream, ReActAgent, ToolCall
from llama_index.core.workflow import InputRequiredEvent
from workflows.handler import WorkflowHandler

from llama_index.llms.shannon.agents.answers import answer_from_run
from llama_index.llms.shannon.agents.calls import Progress
from llama_index.llms.shannon.agents.stopping import stop_run
from llama_index.llms.shannon.agents.storage import list_agents, load_ledger
from llama_index.llms.shannon.agents.transcript import read_thread
from shannon_search import Answer, Event
from shannon_search.integration import EventStream

_ANSWER_LABEL = "Answer:"


class RunEvents(AsyncGenerator[Event]):
    """A run's events. A plain generator that is closed before its first event could not cancel the run."""

    def __init__(self, handler: WorkflowHandler) -> None:
        self._handler = handler
        self._events = _translate_run(handler)
        self._has_started = False

    async def asend(self, value: None) -> Event:
        """Return the next event."""
        self._has_started = True
        return await self._events.asend(value)

    async def athrow(self, *error: Any) -> Event:
        """Raise an error in the generator."""
        return await self._events.athrow(*error)

    async def aclose(self) -> None:
        """Cancel the run, unless it is over or waits for a person."""
        await self._events.aclose()
        if not self._has_started:
            await stop_run(self._handler)


async def _translate_run(handler: WorkflowHandler) -> AsyncGenerator[Event]:
    translator = _Translator(handler)
    try:
        async with aclosing(handler.stream_events(expose_internal=True)) as run_events:
            async for run_event in run_events:
                if isinstance(run_event, InputRequiredEvent):
                    answer = Answer(text="", finish_reason="interrupt")
                    break
                for event in await translator.translate(run_event):
                    yield event
            else:
                answer = await answer_from_run(handler)
    except BaseException:
        await stop_run(handler)
        raise
    for event in translator.stream.finish(answer):
        yield event


class _Translator:
    """Turns each of the framework's events into ours."""

    def __init__(self, handler: WorkflowHandler) -> None:
        self.stream = EventStream()
        self._ctx = handler.ctx
        self._writer: EventStream | _ReActWriter = self.stream

    async def translate(self, event: object) -> list[Event]:
        match event:
            case AgentStream():
                return self._writer.add_text(event.delta)
            case AgentInput():
                await self._start_reply(event.current_agent_name)
                return self.stream.discard_text()
            case ToolCall():
                return self.stream.discard_text()
            case Progress(query=str(query)):
                return self.stream.start_search(query)
            case Progress():
                return self.stream.add_sources(event.sources)
        return []

    async def _start_reply(self, agent_name: str) -> None:
        ledger = await load_ledger(self._ctx)
        await read_thread(self._ctx, ledger)
        self.stream.recall_sources(ledger.citable_sources())
        agents = {agent.name: agent for agent in list_agents(self._ctx)}
        is_react = isinstance(agents.get(agent_name), ReActAgent)
        self._writer = _ReActWriter(self.stream) if is_react else self.stream


class _ReActWriter:
    """Splits a reply as `ReActAgent` does: its answer is what follows the label, without the space around."""

    def __init__(self, stream: EventStream) -> None:
        self._stream = stream
        self._thought: str | None = ""  # None once the label has come
        self._space: str | None = None  # held until more text follows; None before the answer's first word

    def add_text(self, piece: str) -> list[Event]:
        if self._thought is None:
            return self._add_answer(piece)
        sent = len(self._thought)
        thought, label, answer = (self._thought + piece).partition(_ANSWER_LABEL)
        events = self._stream.add_text(thought[sent:])
        self._thought = None if label else thought
        return [*events, *self._stream.discard_text(), *self._add_answer(answer)] if label else events

    def _add_answer(self, piece: str) -> list[Event]:
        text = piece.lstrip() if self._space is None else self._space + piece
        words = text.rstrip()
        if text:
            self._space = text[len(words) :]
        return self._stream.add_text(words)
