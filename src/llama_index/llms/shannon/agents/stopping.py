"""Stopping an agent's run."""

import asyncio

from workflows.handler import WorkflowHandler


async def stop_run(handler: WorkflowHandler) -> None:
    """Cancel the run and its steps, even if the caller is cancelled meanwhile.

    Starlette cancels a task again at each `await`, which would interrupt a bare `cancel_run`.
    """
    await asyncio.shield(handler.cancel_run())
