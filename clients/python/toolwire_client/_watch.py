"""When a watch connects again, and what it then asks for."""

import math
import random
import time

from toolwire_client import errors, v1
from toolwire_client._shared import CallOptions, is_final

_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0


class Watch:
    """A reader's place in a stored run. One deadline covers all of its connections."""

    def __init__(self, run_id: str, after: int, options: CallOptions) -> None:
        timeout = options.get("timeout")
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self.has_ended = False
        self._run_id = run_id
        self._after = after
        self._options = options
        self._pause = _FIRST_PAUSE
        self._failure: errors.ToolwireError | None = None

    def attempt(self) -> tuple[v1.WatchRunRequest, CallOptions]:
        remaining = self._deadline - time.monotonic()
        if remaining <= 0:
            cause = f" The last try failed with {self._failure}" if self._failure else ""
            message = f"The timeout passed.{cause}"
            error = v1.Error(code="DeadlineExceeded", reason="DEADLINE_EXCEEDED", message=message)
            raise errors.from_message(error)
        request = v1.WatchRunRequest(run_id=self._run_id, after_sequence=self._after)
        return request, self._options | {"timeout": None if math.isinf(remaining) else remaining}

    def advance(self, event: v1.RunEvent) -> None:
        self._after, self._pause, self._failure = event.sequence, _FIRST_PAUSE, None
        self.has_ended = is_final(event)

    def pause_after(self, failure: errors.Unavailable | errors.Overloaded) -> float:
        """Seconds to wait. They vary, so that a lost replica's watchers do not return together."""
        pause = max(self._pause * random.uniform(0.5, 1), failure.retry_after or 0)
        self._pause, self._failure = min(self._pause * 2, _LONGEST_PAUSE), failure
        return max(min(pause, self._deadline - time.monotonic()), 0)
