"""Writes a run's events as server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from toolwire.errors import Code, Failure
from toolwire.telemetry.logs import conceal
from toolwire.text import to_json
from toolwire.web.convert import plain_error, plain_event
from toolwire.web.exchange import Exchange, cut_short
from toolwire_client import v1

# The status waits for the first event, so that a refusal can be one. It waits no longer than this.
_STATUS_SECONDS = 3.0
_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"x-accel-buffering", b"no"),  # Or nginx would hold the events back.
]
# JSON escapes the line breaks of SSE, but not these, at which str.splitlines also splits.
_OTHER_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


async def stream_events(
    exchange: Exchange, events: AsyncGenerator[v1.RunEvent, None], keepalive: float
) -> None:
    """A stream that breaks after its status has left ends with an event of the type `error`."""
    stream = _Stream(exchange)
    try:
        await _write_all(stream, events, keepalive)
    except (Failure, asyncio.CancelledError) as error:
        if exchange.status is not None:
            failure = error if isinstance(error, Failure) else cut_short()
            await stream.write(_frame({"type": "error", "error": plain_error(failure)}), last=True)
        raise
    await stream.write("", last=True)


class _Stream:
    def __init__(self, exchange: Exchange) -> None:
        self._exchange = exchange

    async def write(self, text: str, *, last: bool = False) -> None:
        send = self._exchange.send
        if self._exchange.status is None:
            await send({"type": "http.response.start", "status": 200, "headers": list(_HEADERS)})
        await send({"type": "http.response.body", "body": text.encode(), "more_body": not last})

    async def keep_alive(self, interval: float) -> None:
        await asyncio.sleep(min(interval, _STATUS_SECONDS))
        while True:
            await self.write(": keepalive\n\n")
            await asyncio.sleep(interval)


async def _write_all(
    stream: _Stream, events: AsyncGenerator[v1.RunEvent, None], keepalive: float
) -> None:
    pinging = asyncio.create_task(stream.keep_alive(keepalive))
    try:
        async with aclosing(events):
            async for event in events:
                await stream.write(f"id: {event.sequence}\n{_frame(plain_event(event))}")
    except Failure:
        raise
    except Exception as error:
        raise conceal(error, Code.INTERNAL, "The stream of events failed.") from error
    finally:
        pinging.cancel()


def _frame(data: object) -> str:
    return f"data: {to_json(data).translate(_OTHER_BREAKS)}\n\n"
