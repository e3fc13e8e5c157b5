"""Where each part of a run lies: inside a tool, or in a graph's node that runs beside others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from shannon_search import Source
from shannon_search.integration import ToolScope, current_scope


@dataclass(eq=False)
class _Node:
    peers: set["_Node"]
    """The nodes of its step, itself too, that have written a reply or still may."""
    is_sent: bool
    """Whether `Send` started it, so that its peers may start later."""
    has_written: bool = False


@dataclass(frozen=True)
class Place:
    """The place of one run."""

    nodes: tuple[_Node, ...] = ()
    """The graphs' nodes around it, outermost first, as far down as the agent whose tool it is in."""
    is_in_tool: bool = False
    """A retriever counts as a tool."""
    scope: ToolScope | None = None
    """The outermost tool call around it, if a cited agent made that. Only then are its numbers final."""
    chain_sources: Sequence[Source] = ()
    """What the cited chain around it has retrieved."""

    @property
    def is_parallel(self) -> bool:
        """Whether its numbers are provisional: parallel nodes number apart until they join."""
        return any(node.is_sent or len(node.peers) > 1 for node in self.nodes)

    def note_writer(self) -> None:
        """Note that a reply is written here."""
        for node in self.nodes:
            node.has_written = True


class Places:
    """Follows the tree of runs. Each method takes the keywords of a callback."""

    def __init__(self) -> None:
        self._places: dict[UUID | None, Place] = {}
        self._nodes: dict[UUID, _Node] = {}
        self._steps: dict[tuple[UUID | None, str], set[_Node]] = {}

    def of(self, run: dict[str, Any]) -> Place:
        """Return the place of a chain or a tool."""
        return self._places.get(run["run_id"], Place())

    def around(self, run: dict[str, Any]) -> Place:
        """Return the place of a run's parent."""
        return self._places.get(run.get("parent_run_id"), Place())

    def start_chain(self, run: dict[str, Any]) -> None:
        """Note a chain, which may be a node."""
        place = self.around(run)
        step = next((tag for tag in run.get("tags") or () if tag.startswith("graph:step:")), None)
        if step and not place.is_in_tool:
            path = (run.get("metadata") or {}).get("langgraph_path", ())
            peers = self._steps.setdefault((run.get("parent_run_id"), step), set())
            node = self._nodes[run["run_id"]] = _Node(peers, is_sent="__pregel_push" in path)
            peers.add(node)
            place = replace(place, nodes=(*place.nodes, node))
        self._places[run["run_id"]] = place

    def end_chain(self, run: dict[str, Any]) -> None:
        """Note that a chain has ended."""
        if (node := self._nodes.pop(run["run_id"], None)) and not node.has_written:
            node.peers.discard(node)

    def note_chain_sources(self, run: dict[str, Any], sources: Sequence[Source]) -> None:
        """Note what a cited chain has retrieved for its writer."""
        self._places[run["run_id"]] = replace(self.of(run), chain_sources=sources)

    def start_tool(self, run: dict[str, Any]) -> None:
        """Note a tool. An agent's tools share one numbering, so the node that runs them does not count."""
        place = self.around(run)
        if not place.is_in_tool:
            place = Place(place.nodes[:-1], is_in_tool=True, scope=current_scope())
        self._places[run["run_id"]] = place
