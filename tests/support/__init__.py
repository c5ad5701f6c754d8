"""Small helpers that many tests share."""

import asyncio
from pathlib import Path

import pytest

from toolwire import StartupError

ROOT = Path(__file__).resolve().parents[2]


async def eventually(condition, timeout=10):
    """Waits until `condition()` is true, and returns it."""
    async with asyncio.timeout(timeout):
        while not (result := condition()):
            await asyncio.sleep(0.005)
    return result


async def events_of(client, agent="agent", input="Go.", **options):
    """All the events of one run."""
    async with client.run(agent, input, **options) as run:
        return [event async for event in run]


def kinds(events):
    return [event.WhichOneof("event") for event in events]


def bodies(events, kind):
    return [getattr(event, kind) for event in events if event.HasField(kind)]


def problems_of(app):
    """What start-up finds wrong with an app, which must be something."""
    with pytest.raises(StartupError) as raised:
        app.check()
    return raised.value.problems
