"""What a tool can learn about its call."""

import asyncio
import math
import time
from collections.abc import Callable

from toolwire.access.identity import Principal
from toolwire.text import shorten

ProgressListener = Callable[[str, float | None], None]


class ToolContext:
    """One call, as its tool sees it. Every member is safe to use from any thread."""

    def __init__(
        self,
        *,
        call_id: str,
        run_id: str | None,
        principal: Principal,
        idempotency_key: str,
        deadline: float,
        on_progress: ProgressListener | None,
    ) -> None:
        self.call_id = call_id
        self.run_id = run_id
        self.principal = principal
        self.idempotency_key = idempotency_key
        self.cancelled = False
        self._deadline = deadline
        self._on_progress = on_progress

    def time_remaining(self) -> float:
        """Seconds until the tool's timeout or the caller's deadline, whichever is first."""
        return max(0.0, self._deadline - time.monotonic())

    def raise_if_cancelled(self) -> None:
        """Stops the tool if nobody waits for it any more. A long `def` tool should call this."""
        if self.cancelled:
            raise asyncio.CancelledError

    def report_progress(self, message: str, fraction: float | None = None) -> None:
        """Tells a run's reader how far the tool is. It never blocks."""
        if self._on_progress and not self.cancelled:
            known = fraction is not None and not math.isnan(fraction)
            clamped = min(max(float(fraction or 0), 0.0), 1.0) if known else None
            self._on_progress(shorten(str(message), 1000), clamped)
