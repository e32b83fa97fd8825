"""Runs blocking work beside the event loop, with cancellation and progress."""

import traceback
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

import anyio
import anyio.to_thread
from mcp import MCPError
from mcp.server.context import ServerRequestContext
from mcp_types import INVALID_PARAMS

from docsearch.calls import Call, Progress
from docsearch.errors import DocsearchError, NotFoundError

T = TypeVar("T")
Context = ServerRequestContext[Any, Any]

_MOST_CALLS = 64
_PROGRESS_SECONDS = 0.1
_RESOURCE_NOT_FOUND = -32002


@cache
def _limiter() -> anyio.CapacityLimiter:
    # Not the default one, whose threads stdio needs too.
    return anyio.CapacityLimiter(_MOST_CALLS)


async def run(context: Context, work: Callable[[], T]) -> T:
    latest: list[Progress | None] = [None]
    call = Call(lambda progress: latest.__setitem__(0, progress))

    def within_call() -> T:
        with call.running():
            return work()

    async def report() -> None:
        # Progress must only grow, so each activity goes on from where the last one ended.
        reported, base, sent = None, 0, 0
        while True:
            if (progress := latest[0]) and progress != reported:
                if reported and (progress.activity != reported.activity or progress.done < reported.done):
                    base = sent
                reported, sent = progress, max(sent + 1, base + progress.done)
                total = progress.total and max(sent, base + progress.total)
                await context.session.report_progress(sent, total, str(progress))
            await anyio.sleep(_PROGRESS_SECONDS if reported else 0.01)

    async with anyio.create_task_group() as tasks:
        if context.meta and context.meta.get("progress_token") is not None:
            tasks.start_soon(report)
        try:
            return await anyio.to_thread.run_sync(within_call, abandon_on_cancel=True, limiter=_limiter())
        except Exception as error:
            failure = error  # Raised outside, where it is not wrapped in a group.
        finally:
            call.cancelled.set()
            tasks.cancel_scope.cancel()
    # The traceback is part of a cycle, which would keep the failed call's data until the next collection.
    traceback.clear_frames(failure.__traceback__)
    raise failure


async def run_request(context: Context, work: Callable[[], T]) -> T:
    """For requests other than tool calls, whose failures are errors of the protocol."""
    try:
        return await run(context, work)
    except DocsearchError as error:
        is_legacy_miss = isinstance(error, NotFoundError) and context.protocol_version < "2026"
        raise MCPError(_RESOURCE_NOT_FOUND if is_legacy_miss else INVALID_PARAMS, sendable(str(error))) from None


def sendable(text: str) -> str:
    """One lone surrogate in a message would end a stdio server."""
    return text if text.isascii() else text.encode(errors="backslashreplace").decode()
