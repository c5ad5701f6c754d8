"""Translates between the core's types and the messages of toolwire.v1."""

import dataclasses
import re
from collections.abc import Iterable
from datetime import timedelta
from typing import Any, get_args

from toolwire.agents.budget import Limits
from toolwire.agents.events import Event, RunEvent
from toolwire.errors import Failure, invalid_field
from toolwire.models import AssistantMessage, Message, ToolCall, ToolResult, UserMessage
from toolwire_client import v1

_EVENT_FIELDS = {
    kind: re.sub(r"\B(?=[A-Z])", "_", kind.__name__).lower() for kind in get_args(Event)
}
_MESSAGE_FIELDS = {UserMessage: "user", AssistantMessage: "assistant", ToolResult: "tool_result"}


def error_to_wire(failure: Failure) -> v1.Error:
    retry_after = failure.retry_after
    return v1.Error(
        code=failure.code.value,
        reason=failure.reason,
        message=failure.message,
        violations=plain(failure.violations),
        retry_after=None if retry_after is None else timedelta(seconds=retry_after),
    )


def event_to_wire(event: RunEvent) -> v1.RunEvent:
    body = {_EVENT_FIELDS[type(event.event)]: plain(event.event)}
    wire = v1.RunEvent(run_id=event.run_id, sequence=event.sequence, **body)
    wire.time.FromNanoseconds(event.time_ns)
    return wire


def plain(value: Any) -> Any:
    """A value as protobuf's constructors take it. Both sides use the same field names."""
    if isinstance(value, str):
        # A model can write half of a surrogate pair, which protobuf refuses.
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, Failure):
        return error_to_wire(value)
    if isinstance(value, tuple | list):
        return [plain(item) for item in value]
    if dataclasses.is_dataclass(value):
        fields = {name: plain(item) for name, item in vars(value).items()}
        kind = _MESSAGE_FIELDS.get(type(value))
        return {kind: fields} if kind else fields
    return value


def history_from_wire(history: Iterable[v1.Message]) -> list[Message]:
    return [_message_from_wire(message, index) for index, message in enumerate(history)]


def _message_from_wire(message: v1.Message, index: int) -> Message:
    match message.WhichOneof("kind"):
        case "user":
            return UserMessage(message.user.text)
        case "assistant":
            turn = message.assistant
            calls = tuple(ToolCall(c.name, c.arguments_json, c.id) for c in turn.tool_calls)
            return AssistantMessage(turn.text, calls, turn.provider_state)
        case "tool_result":
            result = message.tool_result
            return ToolResult(result.tool_call_id, result.content, result.is_error)
    raise invalid_field(f"history[{index}]", "Set one of user, assistant and tool_result.")


def limits_from_wire(limits: v1.RunLimits) -> Limits:
    given = {field.name: value for field, value in limits.ListFields()}
    if "timeout" in given:
        given["timeout"] = limits.timeout.ToNanoseconds() / 1e9
    return Limits(**given)
