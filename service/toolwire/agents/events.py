"""What happens in a run. Names and fields match protos/toolwire/v1/events.proto."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from toolwire.errors import Failure
from toolwire.models import Message, Usage

WaitKind = Literal["WAIT_KIND_APPROVAL", "WAIT_KIND_CLIENT_RESULT"]
Decision = Literal["DECISION_APPROVED", "DECISION_DENIED", "DECISION_ANSWERED", "DECISION_EXPIRED"]


@dataclass(frozen=True)
class RunStarted:
    agent: str
    trace_id: str


@dataclass(frozen=True)
class TurnStarted:
    turn: int
    attempt: int


@dataclass(frozen=True)
class AssistantDelta:
    text: str


@dataclass(frozen=True)
class ToolCallStarted:
    call_id: str
    tool_name: str
    arguments_json: str


@dataclass(frozen=True)
class ToolCallProgress:
    call_id: str
    message: str
    fraction: float | None


@dataclass(frozen=True)
class ToolCallWaiting:
    call_id: str
    tool_name: str
    arguments_json: str
    kind: WaitKind
    approval_scope: str
    expire_time: datetime


@dataclass(frozen=True)
class ToolCallResolved:
    call_id: str
    decision: Decision
    decided_by: str


@dataclass(frozen=True)
class ToolCallCompleted:
    call_id: str
    tool_name: str
    output_json: str


@dataclass(frozen=True)
class ToolCallFailed:
    call_id: str
    tool_name: str
    error: Failure


@dataclass(frozen=True)
class RunCompleted:
    text: str
    output_json: str
    usage: Usage
    messages: tuple[Message, ...]


@dataclass(frozen=True)
class RunFailed:
    error: Failure
    usage: Usage
    messages: tuple[Message, ...]


Event = (
    RunStarted
    | TurnStarted
    | AssistantDelta
    | ToolCallStarted
    | ToolCallProgress
    | ToolCallWaiting
    | ToolCallResolved
    | ToolCallCompleted
    | ToolCallFailed
    | RunCompleted
    | RunFailed
)


@dataclass(frozen=True)
class RunEvent:
    run_id: str
    sequence: int
    time_ns: int
    event: Event
