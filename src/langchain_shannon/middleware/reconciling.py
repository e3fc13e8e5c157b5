"""Bringing the messages of a thread into one numbering, wherever each was written."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from langchain_shannon.messages import answer_from, holds_answer, with_citations, without_citations
from langchain_shannon.messages.answers import answer_fields
from langchain_shannon.messages.findings import findings_of, sources_on, with_findings, without_findings
from langchain_shannon.messages.texts import edit_texts, written_in
from shannon_search import Answer, Source
from shannon_search.integration import MarkerMemory, Team, current_scope, may_hold_markers, translate_markers


def is_ours(message: BaseMessage) -> bool:
    """Whether we know who wrote all of the message, so that its markers name the sources that it carries."""
    if isinstance(message, ToolMessage):
        return holds_answer(message)
    return isinstance(message, AIMessage) and bool(sources_on(message))


def is_summary(message: BaseMessage) -> bool:
    """Whether a summarizer wrote the message. It has read the history with nobody's markers disarmed."""
    return message.additional_kwargs.get("lc_source") == "summarization"


def is_typed(message: BaseMessage) -> bool:
    """Whether a user wrote it. A subagent's task and a named worker's report come as user messages too."""
    return isinstance(message, HumanMessage) and not (is_summary(message) or message.name or current_scope())


def markers_written_in(message: BaseMessage) -> MarkerMemory:
    """Return what the message tells of our markers: a reply's own, or those written inside a tool call."""
    markers = findings_of(message).markers
    if isinstance(message, AIMessage) and is_ours(message):
        sources = {each["number"]: Source.model_validate(each) for each in sources_on(message)}
        markers.merge(MarkerMemory.of(written_in(message), sources))
    return markers


def reconcile(
    messages: Sequence[BaseMessage], team: Team, done: Iterable[BaseMessage] = ()
) -> list[BaseMessage]:
    """Adopt the messages' sources, and return the messages. Those whose numbers were taken are renumbered.

    The messages in `done` are known to be in the team's numbering, and are skipped.
    """
    skipped = set(map(id, done))
    carried = [() if id(message) in skipped else sources_on(message) for message in messages]
    sources = list(chain.from_iterable(carried))
    numbers = team.adopt(sources)
    if numbers == [source["number"] for source in sources]:
        return list(messages)
    reconciled, remaining = [], iter(numbers)
    for message, own in zip(messages, carried, strict=True):
        new = {source["number"]: next(remaining) for source in own}
        if any(old != number for old, number in new.items()):
            message = _renumber(message, new, team)
        reconciled.append(message)
    return reconciled


def _renumber(message: BaseMessage, numbers: Mapping[int, int], team: Team) -> BaseMessage:
    findings = findings_of(message)
    findings.markers = markers_written_in(message)  # a file may hold a copy with the old numbers
    team.remember(findings.markers)
    findings.sources = [each.model_copy(update={"number": numbers[each.number]}) for each in findings.sources]
    renumbered = with_findings(message, findings)
    if not is_ours(message):
        return renumbered  # our markers among its others are looked up, each time that it is sent
    sources = team.bibliography.sources
    renumbered = edit_texts(
        renumbered, lambda text: translate_markers(text, lambda _, old: numbers.get(old), sources)
    )
    fields = answer_fields(message)
    if not fields.get("sources"):
        return renumbered
    if isinstance(renumbered, AIMessage):
        return with_citations(without_citations(renumbered), team.bibliography.add(answer_from(message)))
    answer = team.bibliography.add(Answer.model_validate(fields))
    return renumbered.model_copy(update={"artifact": {**fields, **answer.model_dump(mode="json")}})


def prepare_for_model(message: BaseMessage, team: Team) -> BaseMessage:
    """Return a reconciled message as the model is to read it: no marker in it names the wrong source."""
    if isinstance(message, AIMessage):
        sent: BaseMessage = without_findings(without_citations(message))
        disarm = team.disarm_reply
    elif isinstance(message, ToolMessage):
        sent, disarm = message, team.disarm_result
    elif is_typed(message):
        return edit_texts(message, team.update_quoted)
    elif isinstance(message, HumanMessage):
        return edit_texts(message, team.disarm_summary if is_summary(message) else team.disarm_result)
    else:
        return message
    fields = answer_fields(message)
    if fields.get("sources") and not fields.get("unresolved_numbers"):
        return sent
    return edit_texts(
        sent, lambda text: disarm(text, _find_own_numbers(message)) if may_hold_markers(text) else text
    )


def _find_own_numbers(message: BaseMessage) -> set[int]:
    return {source["number"] for source in sources_on(message)} if is_ours(message) else set()
