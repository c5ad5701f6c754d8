"""Passes an inner run's events on to the reader of the run around it."""

from collections import Counter
from dataclasses import replace

from toolwire.agents.events import (
    AttemptFailed,
    Event,
    InnerEvent,
    RunCompleted,
    RunEvent,
    RunFailed,
    RunStarted,
    ToolCallCompleted,
    ToolCallFailed,
    ToolCallProgress,
    ToolCallStarted,
    TurnStarted,
)
from toolwire.agents.run import Run
from toolwire.errors import Failure
from toolwire.tooling.call import Call
from toolwire.tooling.definition import Toolbox, name_key


class Relay:
    def __init__(self, outer: Run, call: Call, app_tools: Toolbox) -> None:
        self._app_tools = app_tools
        self._events = outer.events
        self._call_id = call.call_id
        # Each run's events are counted again, since not all that it numbered are passed on.
        self._counts: Counter[str] = Counter()
        # Middleware may redact the call's output, which comes of what the agent reads and writes.
        self._hides_content = bool(outer.tools[name_key(call.name)].middleware)

    async def pass_on(self, entry: RunEvent) -> None:
        """A deeper run's event is not wrapped again, since protobuf limits how deep one nests."""
        inner = entry.event if isinstance(entry.event, InnerEvent) else None
        call_id, entry = (inner.call_id, inner.event) if inner else (self._call_id, entry)
        if isinstance(event := entry.event, RunCompleted | RunFailed):
            event = replace(event, messages=())
        if self._hides_content:
            if (bare := self._without_content(event)) is None:
                return
            event = bare
        self._counts[entry.run_id] += 1
        entry = replace(entry, sequence=self._counts[entry.run_id], event=event)
        await self._events.relay(InnerEvent(call_id, entry))

    def _without_content(self, event: Event) -> Event | None:
        """What happened, with no text that a model or a tool wrote. Any other event is dropped."""
        match event:
            case RunStarted():
                return event
            case TurnStarted(cause=cause):
                return replace(event, cause=cause and _bare(cause))
            case AttemptFailed(error=error) | RunFailed(error=error):
                return replace(event, error=_bare(error))
            case ToolCallStarted(call_id, name):
                return ToolCallStarted(call_id, self._known(name), "")
            case ToolCallProgress(call_id, _, fraction):
                return ToolCallProgress(call_id, "", fraction)
            case ToolCallCompleted(call_id, name):
                return ToolCallCompleted(call_id, name, "")
            case ToolCallFailed(call_id, name, error):
                return ToolCallFailed(call_id, self._known(name), _bare(error))
            case RunCompleted():
                return replace(event, text="", output_json="")
        return None

    def _known(self, tool_name: str) -> str:
        """A model can ask for a tool by any name."""
        return tool_name if name_key(tool_name) in self._app_tools else ""


def _bare(error: Failure) -> Failure:
    bare = error.with_effect(error.effect)
    bare.message, bare.violations = "The details are left out, since the call has middleware.", ()
    return bare
