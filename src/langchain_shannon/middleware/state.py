"""What the middleware keeps in an agent's state."""

from typing import Annotated, Any, NotRequired

from langchain.agents.middleware.types import AgentState, PrivateStateAttr

from langchain_shannon.middleware.turns import FinishCounter
from shannon_search.integration import merge_bibliographies, merge_markers

BIBLIOGRAPHY = "shannon_bibliography"
MARKERS = "shannon_markers"
RUN = "shannon_run"
FINISHES = "shannon_finishes"


def _keep_last(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    return second


class CitedState(AgentState[Any]):
    """An agent's state with its numbering, all of it plain data. Parallel nodes may write to each key."""

    shannon_bibliography: NotRequired[Annotated[dict[str, Any], merge_bibliographies]]
    """The thread's sources, as `Bibliography.model_dump` gives them."""
    shannon_markers: NotRequired[Annotated[dict[str, Any], merge_markers]]
    """Which markers the thread's models wrote, as digests."""
    shannon_run: NotRequired[Annotated[dict[str, Any], PrivateStateAttr, _keep_last]]
    shannon_finishes: NotRequired[Annotated[int, FinishCounter, PrivateStateAttr]]
