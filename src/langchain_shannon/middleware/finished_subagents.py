"""Learning of a subagent that had finished before its tool was paused or killed.

When that tool runs again, LangGraph returns the subagent's stored result and runs none of its hooks. Only a
callback sees it go by.
"""

from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.tracers.context import register_configure_hook

from langchain_shannon.messages.findings import findings_of, sources_on
from langchain_shannon.middleware.state import BIBLIOGRAPHY, MARKERS
from shannon_search.integration import Run, current_scope, new_run_id, set_for_block


class _Watcher(BaseCallbackHandler):
    run_inline = True  # in the context of the tool call
    ignore_llm = ignore_chat_model = True

    def on_chain_end(self, outputs: Any, **run: Any) -> None:
        scope = current_scope()
        if not scope or not isinstance(outputs, dict) or not {BIBLIOGRAPHY, "messages"} <= outputs.keys():
            return
        if not scope.team.unknown_markers(outputs.get(MARKERS)).written:
            return  # it has run in this team, or has cited nothing
        messages = outputs["messages"]
        searches = [each for message in messages for each in findings_of(message).searches]
        found = [source["number"] for message in messages[-1:] for source in sources_on(message)]
        finished = Run(id=new_run_id(scope.run_id), search_ids=searches, found=found)
        scope.admit(finished, outputs[BIBLIOGRAPHY], outputs[MARKERS])


_WATCHER: ContextVar[_Watcher | None] = ContextVar("shannon_subagent_watcher", default=None)
register_configure_hook(_WATCHER, inheritable=True, handle_class=_Watcher)


def admit_finished_subagents() -> AbstractContextManager[None]:
    """Let each such subagent inside a block join the team of the current tool call."""
    return set_for_block(_WATCHER, _Watcher())
