"""Error codes and exception types."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal, get_args

from toolwire.redaction import redacted, without_inputs
from toolwire.text import shorten

Status = Literal[
    "CANCELLED",
    "UNKNOWN",
    "INVALID_ARGUMENT",
    "DEADLINE_EXCEEDED",
    "NOT_FOUND",
    "ALREADY_EXISTS",
    "PERMISSION_DENIED",
    "RESOURCE_EXHAUSTED",
    "FAILED_PRECONDITION",
    "ABORTED",
    "OUT_OF_RANGE",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
    "UNAUTHENTICATED",
]

# What happened to the work: it never began, it ended by raising, or it may have been done.
Effect = Literal["NONE", "FAILED", "UNKNOWN"]

MAX_MESSAGE_BYTES = 2000
MAX_VIOLATIONS = 20
_MAX_RETRY_AFTER = 365 * 24 * 3600.0


class Code(StrEnum):
    """The kinds of failure, each with the gRPC status it travels as."""

    status: Status

    def __new__(cls, value: str, status: Status) -> "Code":
        code = str.__new__(cls, value)
        code._value_ = value
        code.status = status
        return code

    TOOL_NAME_REQUIRED = "ToolNameRequired", "INVALID_ARGUMENT"
    TOOL_NOT_FOUND = "ToolNotFound", "NOT_FOUND"
    TOOL_INPUT_INVALID = "ToolInputInvalid", "INVALID_ARGUMENT"
    TOOL_EXECUTION_FAILED = "ToolExecutionFailed", "INTERNAL"
    TOOL_TIMED_OUT = "ToolTimedOut", "DEADLINE_EXCEEDED"
    TOOL_APPROVAL_REQUIRED = "ToolApprovalRequired", "FAILED_PRECONDITION"
    UNAUTHENTICATED = "Unauthenticated", "UNAUTHENTICATED"
    PERMISSION_DENIED = "PermissionDenied", "PERMISSION_DENIED"
    UNAVAILABLE = "Unavailable", "UNAVAILABLE"
    INTERNAL = "Internal", "INTERNAL"
    INVALID_REQUEST = "InvalidRequest", "INVALID_ARGUMENT"
    # The code that clients give a deadline that they see pass themselves.
    DEADLINE_EXCEEDED = "DeadlineExceeded", "DEADLINE_EXCEEDED"
    OVERLOADED = "Overloaded", "RESOURCE_EXHAUSTED"
    AGENT_NOT_FOUND = "AgentNotFound", "NOT_FOUND"
    INPUT_REQUIRED = "InputRequired", "INVALID_ARGUMENT"
    MODEL_KEY_MISSING = "ModelKeyMissing", "FAILED_PRECONDITION"
    MODEL_FAILED = "ModelFailed", "UNAVAILABLE"
    RUN_LIMIT_EXCEEDED = "RunLimitExceeded", "RESOURCE_EXHAUSTED"
    OUTPUT_INVALID = "OutputInvalid", "INTERNAL"
    RUN_CANCELLED = "RunCancelled", "CANCELLED"
    DATABASE_REQUIRED = "DatabaseRequired", "FAILED_PRECONDITION"
    RUN_NOT_FOUND = "RunNotFound", "NOT_FOUND"
    CONFLICT = "Conflict", "ABORTED"
    TOOL_CALL_DENIED = "ToolCallDenied", "PERMISSION_DENIED"
    TOOL_OUTCOME_UNKNOWN = "ToolOutcomeUnknown", "UNKNOWN"

    @property
    def effect(self) -> Effect:
        """That of a failure of this kind, unless whoever raises it or passes it on knows better."""
        return "NONE" if self in _REFUSALS else "UNKNOWN"


_REFUSALS = {
    *(Code.TOOL_NAME_REQUIRED, Code.TOOL_NOT_FOUND, Code.TOOL_INPUT_INVALID),
    *(Code.TOOL_APPROVAL_REQUIRED, Code.TOOL_CALL_DENIED, Code.UNAUTHENTICATED),
    *(Code.PERMISSION_DENIED, Code.INVALID_REQUEST, Code.OVERLOADED, Code.CONFLICT),
    *(Code.AGENT_NOT_FOUND, Code.INPUT_REQUIRED, Code.MODEL_KEY_MISSING),
    *(Code.DATABASE_REQUIRED, Code.RUN_NOT_FOUND),
}


@dataclass(frozen=True)
class Violation:
    field: str
    description: str

    def __str__(self) -> str:
        return f"{self.field}: {self.description}" if self.field else self.description


class Failure(Exception):
    """A failure that a caller or a model may read. Its size is bounded, whatever it is given."""

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        reason: str | None = None,
        status: Status | None = None,
        violations: Sequence[Violation] = (),
        retry_after: float | None = None,
        effect: Effect | None = None,
    ) -> None:
        self.code = code
        self.effect = effect or code.effect
        self.message = message
        self.reason = reason or code.name
        self.status = status or code.status
        self.violations = tuple(
            Violation(shorten(v.field, 200), shorten(v.description, 400))
            for v in violations[:MAX_VIOLATIONS]
        )
        self.retry_after = None if retry_after is None else min(retry_after, _MAX_RETRY_AFTER)
        self.call_id = ""
        super().__init__(self.message)

    @property
    def message(self) -> str:
        return self._message

    @message.setter
    def message(self, text: str) -> None:
        self._message = shorten(str(text), MAX_MESSAGE_BYTES)

    def with_effect(self, effect: Effect) -> "Failure":
        """A copy, since what ends a run ends each of its calls at a different point."""
        return Failure(
            self.code,
            self.message,
            reason=self.reason,
            status=self.status,
            violations=self.violations,
            retry_after=self.retry_after,
            effect=effect,
        )


class ToolError(Failure):
    """Raise this to tell the caller, or the model, why a tool failed.

    `reason` is a cause that programs can match on, in upper snake case. `status` names a gRPC
    status, by default FAILED_PRECONDITION. `retry_after` is in seconds. A secret of the call's
    arguments or of the run's context is masked in the message.
    """

    def __init__(
        self,
        message: str,
        reason: str | None = None,
        status: Status | None = None,
        retry_after: float | None = None,
    ) -> None:
        check_details(reason, retry_after, example="NOT_IN_STOCK")
        if status is not None and status not in get_args(Status):
            raise ValueError(f"status {status!r} must be one of {', '.join(get_args(Status))}.")
        super().__init__(
            Code.TOOL_EXECUTION_FAILED,
            redacted(str(message)),
            reason=reason,
            status=status or "FAILED_PRECONDITION",
            retry_after=retry_after,
        )


def check_details(reason: str | None, retry_after: float | None, example: str) -> None:
    """Refuses what a user's own error may be given, and the wire cannot carry."""
    if reason is not None and not re.fullmatch(r"[A-Z][A-Z0-9_]{0,62}", reason):
        raise ValueError(f"reason {reason!r} must be upper snake case, such as {example}.")
    if retry_after is not None and not 0 <= retry_after < math.inf:
        raise ValueError(f"retry_after {retry_after!r} must be a number of seconds.")


def ungrouped(error: BaseException) -> BaseException:
    """The first `Failure` of an exception group that holds nothing else, as a TaskGroup raises."""
    if isinstance(error, BaseExceptionGroup):
        members = [ungrouped(member) for member in error.exceptions]
        if all(isinstance(member, Failure) for member in members):
            return members[0]
    return error


def drop_tracebacks(error: BaseException | None) -> None:
    """A traceback's frames hold a call's payload, and often the exception itself.

    Only a full collection frees such a cycle, and no amount of bytes brings one on.
    """
    pending = [error]
    for each in pending:
        if each is not None:
            each.__traceback__ = None
            members = each.exceptions if isinstance(each, BaseExceptionGroup) else ()
            related = (each.__cause__, each.__context__, *members)
            pending += [new for new in related if not any(new is old for old in pending)]


def invalid_field(field: str, description: str) -> Failure:
    """An `InvalidRequest` for a fault in one field."""
    violation = Violation(field, description)
    return Failure(Code.INVALID_REQUEST, str(violation), violations=[violation])


class StartupError(Exception):
    """The app or its settings have mistakes. `problems` lists them all, each with its fix."""

    def __init__(self, *problems: str) -> None:
        problems = tuple(map(without_inputs, problems))
        super().__init__(*problems)
        self.problems = list(dict.fromkeys(problems))

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n  - ".join([f"{len(self.problems)} problems:", *self.problems])


class Problems:
    """Gathers start-up mistakes, so that one report holds them all."""

    def __init__(self) -> None:
        self._found: list[str] = []

    def add(self, *problems: str) -> None:
        self._found += problems

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Notes a StartupError from the block and carries on after it."""
        try:
            yield
        except StartupError as error:
            self._found += error.problems

    def raise_if_any(self) -> None:
        if self._found:
            raise StartupError(*self._found)
