"""The sources that a message carries, so that its markers keep their meaning wherever it goes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from langchain_core.messages import BaseMessage

from langchain_shannon.messages.answers import answer_fields, answer_from
from shannon_search import Source
from shannon_search.integration import Findings

_FINDINGS = "shannon_findings"

_Message = TypeVar("_Message", bound=BaseMessage)


def findings_of(message: BaseMessage) -> Findings:
    """Return what the middleware has stored on the message."""
    return Findings.model_validate(message.response_metadata.get(_FINDINGS, {}))


def with_findings(message: _Message, findings: Findings) -> _Message:
    """Return the message with these findings, if there are any."""
    if not (fields := findings.model_dump(mode="json", exclude_defaults=True)):
        return message
    metadata = {**message.response_metadata, _FINDINGS: {"format": findings.format, **fields}}
    return message.model_copy(update={"response_metadata": metadata})


def without_findings(message: _Message) -> _Message:
    """Undo `with_findings`."""
    if _FINDINGS not in message.response_metadata:
        return message
    metadata = {name: value for name, value in message.response_metadata.items() if name != _FINDINGS}
    return message.model_copy(update={"response_metadata": metadata})


def sources_on(message: BaseMessage) -> list[Mapping[str, Any]]:
    """Return the dumped sources of the message's answer and of its findings."""
    found = message.response_metadata.get(_FINDINGS, {})
    return [*answer_fields(message).get("sources", ()), *found.get("sources", ())]


def with_passages(sources: Iterable[Source], messages: Sequence[BaseMessage]) -> list[Source]:
    """Return the sources, each private one with its `text` if one of the messages still holds that."""
    sources = list(sources)
    wanted = {source.key for source in sources if source.key and not source.text}
    texts: dict[str | None, str] = {}
    for message in reversed(messages):
        if not wanted:
            break
        if any(source.get("key") in wanted for source in sources_on(message)):
            listed = answer_from(message).sources if answer_fields(message) else []
            texts |= {
                each.key: each.text
                for each in (*listed, *findings_of(message).sources)
                if each.key and each.text
            }
            wanted -= texts.keys()
    return [
        each.model_copy(update={"text": texts[each.key]}) if each.key in texts else each for each in sources
    ]
