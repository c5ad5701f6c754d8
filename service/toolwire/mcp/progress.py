"""Passes a tool's progress on, from whichever thread it reports."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from mcp.server.session import ServerSession

from toolwire.tooling.context import ProgressListener

# A client that falls further behind misses the oldest reports.
_BACKLOG = 32
# MCP wants each report's figure above the last, even where a tool gives none.
_LEAST_STEP = 1e-6


@asynccontextmanager
async def reporting_progress(session: ServerSession) -> AsyncIterator[ProgressListener]:
    """What was reported inside the block has been sent by its end."""
    loop, wake = asyncio.get_running_loop(), asyncio.Event()
    reports: deque[tuple[str, float | None]] = deque(maxlen=_BACKLOG)
    is_open = True

    def listen(message: str, fraction: float | None) -> None:
        if is_open:
            reports.append((message, fraction))
            with suppress(RuntimeError):  # The loop has closed.
                loop.call_soon_threadsafe(wake.set)

    async def send() -> None:
        progress = 0.0
        while is_open or reports:
            if not reports:
                await wake.wait()
                wake.clear()
                continue
            message, fraction = reports.popleft()
            progress = max(fraction or 0, progress + _LEAST_STEP)
            total = None if fraction is None else max(progress, 1)
            await session.report_progress(progress, total, message)

    sending = asyncio.create_task(send())
    try:
        yield listen
    except asyncio.CancelledError:
        sending.cancel()
        raise
    finally:
        is_open = False
        wake.set()
        # A report that cannot be sent is no reason to lose the call's outcome.
        await asyncio.gather(sending, return_exceptions=True)
