"""Storing on a tool's result what happened inside its call."""

from dataclasses import replace
from typing import TypeVar, cast

from langchain_core.messages import ToolCall, ToolMessage
from langgraph.types import Command

from langchain_shannon.messages import holds_answer
from langchain_shannon.messages.findings import with_findings
from langchain_shannon.middleware.state import FINISHES, RUN
from shannon_search.integration import TOOL_NAME, Findings, RunLimitError, ToolScope, report_limit

_Result = TypeVar("_Result")


def with_scope_findings(result: _Result, call: ToolCall, scope: ToolScope) -> _Result:
    """Return a tool's result, be it a message, a `Command` or a list of both, with the call's findings."""
    match result:
        case ToolMessage() if result.tool_call_id == call["id"]:
            return cast(_Result, _add_findings(result, scope))
        case Command(update=dict(update)):
            # A tool may hand on a subagent's whole state, but the run in it is not ours.
            update = {name: value for name, value in update.items() if name not in (RUN, FINISHES)}
            if "messages" in update:
                update["messages"] = with_scope_findings(update["messages"], call, scope)
            return cast(_Result, replace(result, update=update))
        case list():
            return cast(_Result, [with_scope_findings(each, call, scope) for each in result])
    return result


def _add_findings(message: ToolMessage, scope: ToolScope) -> ToolMessage:
    # Each message is stored in every later checkpoint, so nothing goes on it that is known without.
    findings = scope.findings.model_copy()
    findings.has_asked = findings.has_asked and message.name != TOOL_NAME
    findings.searches = findings.searches if scope.has_limit else []
    if holds_answer(message) and not scope.subagents:
        return with_findings(message, Findings(has_asked=findings.has_asked, searches=findings.searches))
    text = str(message.text)
    if findings.sources and message.artifact is None and scope.team.disarm_result(text) == text:
        # A report with no markers but ours can be read by `answer_from`, as a search's result can.
        answer = scope.team.bibliography.resolve(text)
        if cited := [source for source in answer.sources if source.cited]:
            artifact = answer.model_copy(update={"sources": cited}).model_dump(mode="json")
            message = message.model_copy(update={"artifact": artifact})
    return with_findings(message, findings)


def limit_message(call: ToolCall, error: RunLimitError) -> ToolMessage:
    """Return the result of a tool that a limit of the run has stopped."""
    result = report_limit(error)
    artifact = result.model_dump(mode="json")
    return ToolMessage(str(result), name=call["name"], tool_call_id=call["id"], artifact=artifact)
