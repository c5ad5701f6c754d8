"""Reading a run's events, and keeping a watch's place between connections."""

import copy
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

from google.protobuf.message import Message

from toolwire_client import errors, v1
from toolwire_client._retries import Backoff
from toolwire_client._shared import cancelled


def _is_final(event: v1.RunEvent) -> bool:
    return event.WhichOneof("event") in ("run_completed", "run_failed")


class RunState:
    """What a run's reader remembers."""

    def __init__(self) -> None:
        self._final: v1.RunEvent | None = None

    @property
    def messages(self) -> list[v1.Message]:
        """What the run added, once it has ended well or badly. Append it to the next `history`."""
        final = self._final or v1.RunEvent()
        return [*final.run_completed.messages, *final.run_failed.messages]

    def _note(self, event: v1.RunEvent) -> v1.RunEvent:
        if _is_final(event):
            self._final = event
        return event

    def _result(self) -> v1.RunCompleted:
        if self._final is None:
            raise cancelled("The run was left early.")
        if self._final.HasField("run_failed"):
            raise errors.from_message(self._final.run_failed.error)
        return self._final.run_completed


class Run(RunState):
    """A run's events. A failed run ends with a `run_failed` event; only `result` raises for it."""

    def __init__(
        self, events: Iterator[v1.RunEvent], ending: Iterator[v1.RunEvent] | None = None
    ) -> None:
        super().__init__()
        self._events = events
        # A watch that starts after the final event gets none, so `result` asks for it again.
        self._ending = ending

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> v1.RunEvent:
        return self._note(next(self._events))

    def result(self) -> v1.RunCompleted:
        """Reads to the end, and returns the answer or raises the run's error."""
        for _ in self:
            pass
        if self._final is None and self._ending:
            for event in self._ending:
                self._note(event)
        return self._result()


class AsyncRun(RunState):
    """A run's events. A failed run ends with a `run_failed` event; only `result` raises for it."""

    def __init__(
        self, events: AsyncIterator[v1.RunEvent], ending: AsyncIterator[v1.RunEvent] | None = None
    ) -> None:
        super().__init__()
        self._events = events
        # A watch that starts after the final event gets none, so `result` asks for it again.
        self._ending = ending

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> v1.RunEvent:
        return self._note(await anext(self._events))

    async def result(self) -> v1.RunCompleted:
        """Reads to the end, and returns the answer or raises the run's error."""
        async for _ in self:
            pass
        if self._final is None and self._ending:
            async for event in self._ending:
                self._note(event)
        return self._result()


class Watch:
    """A reader's place in a durable run. One deadline covers all of its connections."""

    def __init__(self, request: Any, timeout: float | None) -> None:
        """`request` is a `WatchRunRequest`, or that of a typed agent's watch."""
        self._backoff = Backoff(timeout)
        self.has_ended = False
        self._request = copy.deepcopy(request)
        self._failure: errors.ToolwireError | None = None

    def attempt(self) -> tuple[Message, float | None]:
        """Returns the request and the timeout of the next connection."""
        if (remaining := self._backoff.remaining()) is not None and remaining <= 0:
            cause = f" The last try failed with {self._failure}" if self._failure else ""
            message = f"The timeout passed.{cause}"
            error = v1.Error(code="DeadlineExceeded", reason="DEADLINE_EXCEEDED", message=message)
            raise errors.from_message(error)
        return copy.deepcopy(self._request), remaining

    def advance(self, event: v1.RunEvent) -> None:
        self._request.after_sequence = event.sequence
        self._backoff.reset()
        self._failure = None
        self.has_ended = _is_final(event)

    def pause_after(self, failure: errors.ToolwireError) -> float:
        self._failure = failure
        pause, remaining = self._backoff.pause_after(failure), self._backoff.remaining()
        return pause if remaining is None else max(min(pause, remaining), 0)
