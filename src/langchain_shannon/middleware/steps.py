"""Where the parallel tool calls of one step find their team, since they cannot see each other's state."""

from collections.abc import Hashable, Mapping
from typing import Any
from weakref import WeakValueDictionary

from cachetools import LRUCache
from langchain_core.runnables import RunnableConfig

from langchain_shannon.middleware.state import BIBLIOGRAPHY, MARKERS, RUN
from shannon_search.integration import TEAM_LOCK, Team

# A running call keeps its team alive. The cache bridges the gaps between calls, and a pause for approval.
# If a team is dropped, the next step still finds on the tools' messages what they did.
_TEAMS: WeakValueDictionary[tuple[Hashable, Hashable], Team] = WeakValueDictionary()
_RECENT: LRUCache[tuple[Hashable, Hashable], Team] = LRUCache(256)


def team_for_tools(state: Mapping[str, Any], config: RunnableConfig) -> Team:
    """Return the team of the step that runs with this state and config."""
    # Each replay of a checkpoint runs under a checkpoint id of its own, and so gets a team of its own.
    checkpoint = tuple(config.get("configurable", {}).get("checkpoint_map", {}).values())
    key = _name_step(state), checkpoint or id(state)
    with TEAM_LOCK:
        team = _RECENT[key] = _TEAMS.setdefault(key, Team(state.get(BIBLIOGRAPHY), state.get(MARKERS)))
    return team


def end_step(state: Mapping[str, Any]) -> Team | None:
    """Return the team of the tools that have just run, unless it is gone or replays make it ambiguous."""
    step = _name_step(state)
    with TEAM_LOCK:
        match [key for key in _TEAMS if key[0] == step]:
            case [key]:
                team = _TEAMS.pop(key, None)
                _RECENT.pop(key, None)
                return team
    return None


def _name_step(state: Mapping[str, Any]) -> Hashable:
    run = state.get(RUN, {})
    return run.get("id"), run.get("last_read")
