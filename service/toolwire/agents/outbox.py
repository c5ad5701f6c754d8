"""Holds a live run's events until its reader takes them."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress

from toolwire.agents.events import (
    AssistantDelta,
    Event,
    RunCompleted,
    RunEvent,
    RunFailed,
    ToolCallProgress,
)

_CAPACITY = 32
_MAX_JOINED_TEXT = 4096
# A message costs more to send than a chunk does to read, and no eye sees a pause this short.
_TEXT_INTERVAL = 0.03


class Outbox:
    """A queue that never refuses an event. A writer that awaits `room` keeps it bounded."""

    def __init__(self, run_id: str) -> None:
        self._run_id = run_id
        self._waiting: deque[tuple[int, Event]] = deque()
        self._has_events = asyncio.Event()
        self._has_room = asyncio.Event()

    def put(self, event: Event) -> None:
        if isinstance(event, AssistantDelta) and self._waiting:
            when, last = self._waiting[-1]
            # Every message costs the same to send, so text that is already waiting goes as one.
            if isinstance(last, AssistantDelta) and len(last.text) < _MAX_JOINED_TEXT:
                self._waiting[-1] = when, AssistantDelta(last.text + event.text)
                return
        if isinstance(event, ToolCallProgress) and len(self._waiting) >= _CAPACITY:
            self._drop_progress_of(event.call_id)
        self._waiting.append((time.time_ns(), event))
        self._has_events.set()

    def _drop_progress_of(self, call_id: str) -> None:
        # A tool cannot wait for room, so its new report takes the place of its last.
        for entry in reversed(self._waiting):
            if isinstance(entry[1], ToolCallProgress) and entry[1].call_id == call_id:
                return self._waiting.remove(entry)

    async def room(self) -> None:
        while len(self._waiting) >= _CAPACITY:
            self._has_room.clear()
            await self._has_room.wait()

    async def __aiter__(self) -> AsyncIterator[RunEvent]:
        """Numbers the events as they leave, so that joining and dropping make no gaps."""
        sequence, event = 0, None
        while not isinstance(event, RunCompleted | RunFailed):
            if isinstance(event, AssistantDelta):
                await self._let_text_gather()
            while not self._waiting:
                await self._next_event()
            when, event = self._waiting.popleft()
            self._has_room.set()
            sequence += 1
            yield RunEvent(self._run_id, sequence, when, event)

    async def _let_text_gather(self) -> None:
        """Holds further text back for a moment, unless another event follows it."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_TEXT_INTERVAL):
                while len(self._waiting) < 2 and all(
                    isinstance(event, AssistantDelta) for _, event in self._waiting
                ):
                    await self._next_event()

    async def _next_event(self) -> None:
        self._has_events.clear()
        await self._has_events.wait()
