"""One tool call: what is asked for, what comes out, and its state on the way."""

import asyncio
import json
import math
import os
import re
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from types import TracebackType
from typing import Any, Literal, Protocol, Self

from toolwire.access.identity import Principal
from toolwire.errors import Code, Effect, Failure
from toolwire.injection.scopes import Scope
from toolwire.limits.capacity import caller_key_of
from toolwire.limits.threads import Thread
from toolwire.schema.files import describe, map_files
from toolwire.schema.output import base64_excess
from toolwire.telemetry.gauges import count_refusal
from toolwire.telemetry.logs import audit, current_call_id, hiding_errors, log_and_hide
from toolwire.telemetry.spans import Attributes, Operation, error_type, tool_duration
from toolwire.text import shorten, to_json, well_formed
from toolwire.tooling.definition import Toolbox, ToolContext, ToolDefinition

_LONG_BASE64 = re.compile(r"[\w+/=\\-]{100,}", re.ASCII)

_spare_ids: list[str] = []
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_spare_ids.clear)


def new_id(prefix: str) -> str:
    if not _spare_ids:  # A system call for each id would cost a twentieth of an RPC.
        _spare_ids.extend(os.urandom(12 * 256).hex(" ", 12).split())
    return f"{prefix}_{_spare_ids.pop()}"


@dataclass(kw_only=True, slots=True)
class Caller:
    """One request's sender. All the calls of a batch or a run share one."""

    principal: Principal
    # On the clock of time.monotonic(). The front cancels the request when it passes.
    deadline: float = math.inf
    idempotency_key: str = ""
    # Whether its failures keep their tracebacks, and with them all that the call had in memory.
    wants_tracebacks: bool = False
    # Whether its replies carry a `File` as raw bytes, so that limits need not count base64.
    takes_raw_files: bool = False
    # What binding its calls' arguments has taken so far.
    binding_seconds: float = 0
    # By tool name: where this request's calls wait for one another under a `max_concurrency`.
    queues: dict[str, asyncio.Semaphore] = field(default_factory=dict)


class Arguments(Protocol):
    """As they were sent. They are read inside the call, so that a fault in them is the call's."""

    def as_json(self) -> str: ...

    def size(self) -> int:
        """How long a plain text would be that is as much work to bind."""


@dataclass(slots=True)
class JsonArguments:
    text: str

    def as_json(self) -> str:
        return self.text

    def size(self) -> int:
        return len(self.text) + 16 * self.text.count("{")


@dataclass(slots=True)
class Result:
    """What a call that succeeded gives back."""

    json: str


class Sink:
    """Takes what a call emits, on the event loop. This one drops it all."""

    # Whether a generator's items come one at a time, in place of all together in the result.
    takes_items = False

    def progress(self, message: str, fraction: float | None) -> None:
        pass

    async def item(self, json: str) -> None:
        """The generator waits until this returns."""

    def result(self, result: Result) -> None:
        """Comes while the scope is open, so raising `Failure` for it rolls the call back."""


Next = Callable[["ActiveCall"], Awaitable[Result]]
Step = Callable[["ActiveCall", Next], Awaitable[Result]]


class CallHooks:
    """Decides whether a call may run. This one has nobody to ask, and remembers nothing."""

    def check_repeat(self, call: "Call") -> None:
        """Raises `Failure` if the call was begun before, and must not be begun again."""

    def approve(self, call: "ActiveCall", call_next: Next) -> Awaitable[Result]:
        request, scope = call.request, call.tool.options.approval_scope
        # In a run the model chose the arguments, so the caller's scope approves nothing.
        if call.needs_approval() and (request.run or scope not in request.caller.principal.scopes):
            way = f" A caller who holds the scope {scope!r} may call it directly." if scope else ""
            message = f"This call of {call.tool.name} needs approval, so nothing ran.{way}"
            raise Failure(Code.TOOL_APPROVAL_REQUIRED, message)
        return call_next(call)

    def start(self, call: "ActiveCall", call_next: Next) -> Awaitable[Result]:
        """The last word before the call may have an effect. It has nothing left to wait for."""
        return call_next(call)


_NO_SINK, _NO_HOOKS = Sink(), CallHooks()


class EnclosingRun(Protocol):
    run_id: str

    @property
    def provided(self) -> Mapping[Any, object]:
        """The services that the run adds to each of its calls' scopes, by type."""


@dataclass(slots=True)
class Call:
    """What the invoker is asked to do."""

    name: str
    arguments: Arguments
    caller: Caller
    _: KW_ONLY
    call_id: str = field(default_factory=lambda: new_id("call"))
    idempotency_key: str = ""
    # The tools within reach, if not all the app's.
    toolbox: Toolbox | None = None
    run: EnclosingRun | None = None
    sink: Sink = _NO_SINK
    hooks: CallHooks = _NO_HOOKS
    # What a failure would now mean for its work.
    effect: Effect = "NONE"
    # Whether it holds its idempotency key, and so goes on when its caller leaves.
    holds_key: bool = False

    def mark(self, failure: Failure) -> Failure:
        """Gives one of its failures the effect that the call has had."""
        may_go_on = failure.code is Code.TOOL_TIMED_OUT and self.effect != "NONE"
        is_unknown = may_go_on or failure.code is Code.TOOL_OUTCOME_UNKNOWN
        if failure.code is not Code.TOOL_CALL_DENIED:
            failure.effect = "UNKNOWN" if is_unknown else self.effect
        return failure


# What every call's scope starts with.
PROVIDED_TO_CALLS = (Principal, ToolContext, Call)


class CallRecord:
    """A call's span, duration and audit line. Use it with `with`.

    The span opens at `begin`, so that a wait for a person is no part of it. A call that ends
    before that still gets one, unless it was only cancelled.
    """

    def __init__(self, call: Call, tool: ToolDefinition | None) -> None:
        """`tool` is None for a name that the app does not have."""
        self._call = call
        self._tool = tool
        self._name = tool.name if tool else shorten(call.name[:100].strip(), 64)
        self._operation: Operation | None = None
        self.content: dict[Literal["arguments", "result"], str] = {}

    def __enter__(self) -> Self:
        self._token = current_call_id.set(self._call.call_id)
        return self

    def begin(self) -> Operation:
        self._operation = tool_operation(self._name, self._call.call_id, self._tool)
        return self._operation.__enter__()

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        if isinstance(error, Failure):
            error.call_id = self._call.call_id
            count_refusal(error)
        if self._operation or isinstance(error, Exception | None):
            operation = self._operation or self.begin()
            if operation.records_content:
                self._record_content(operation)
            try:
                who, outcome = self._call.caller.principal, error_type(error) if error else "OK"
                audit(who.subject, who.tenant, self._name, outcome, operation.seconds)
            finally:
                operation.__exit__(kind, error, None)
        current_call_id.reset(self._token)

    def note_repeat(self) -> None:
        """The call gets the outcome of an earlier one, and runs nothing."""
        assert self._operation
        self._operation.span.set_attribute("toolwire.call.repeat", True)

    def _record_content(self, operation: Operation) -> None:
        tool = self._tool
        for part, text in self.content.items():
            has_files = tool and (tool.takes_files if part == "arguments" else tool.gives_files)
            shown = _without_base64(text) if has_files else text
            operation.span.set_attribute(f"gen_ai.tool.call.{part}", shown)


def tool_operation(name: str, call_id: str, tool: ToolDefinition | None) -> Operation:
    attributes: Attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.type": "function",
        "gen_ai.tool.call.id": call_id,
    }
    if tool:
        attributes["gen_ai.tool.description"] = tool.description
    # Callers can make up any number of names, and each would be a new time series.
    known = name if tool else "_OTHER"
    labels: Attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": known}
    return Operation(f"execute_tool {name}".strip(), attributes, tool_duration, labels, key=call_id)


def _without_base64(text: str) -> str:
    with suppress(ValueError, RecursionError):
        value = json.loads(text)
        described = map_files(value, lambda file, members: members | {"data": describe(file)})
        text = well_formed(to_json(described))
    # Arguments are as they were sent, so a file in them may be misspelt, or not JSON at all.
    return _LONG_BASE64.sub(lambda run: f"[{len(run[0]):,} characters]", text)


class ActiveCall:
    """A call on its way through the invoker's steps."""

    # What its wait for a thread has left of the tool's timeout.
    time_left: float
    thread: Thread | None = None
    # These are there from when it begins. It may outlast its caller, until `task` is done.
    context: ToolContext
    scope: Scope
    task: "asyncio.Task[Result | Failure] | None" = None
    # What middleware makes of the JSON of each of a generator's items.
    map_item: Callable[[str], Awaitable[str]] | None = None
    has_sent_items = False

    def __init__(
        self, request: Call, tool: ToolDefinition, record: CallRecord, max_depth: int
    ) -> None:
        self.request = request
        self.tool = tool
        self.record = record
        self.caller_key = caller_key_of(request.caller.principal)
        self._max_depth = max_depth
        self._is_bound = False

    def bind(self) -> None:
        """Sets `input`. Validators run once, for whichever step needs it first."""
        if not self._is_bound:
            began = time.perf_counter()
            try:
                self.input = self.bound_anew()
            except Failure:
                raise
            except BaseException as error:  # A validator may raise anything.
                raise log_and_hide(error, Code.TOOL_EXECUTION_FAILED, self.crash_message) from error
            finally:
                self.request.caller.binding_seconds += time.perf_counter() - began
            self._is_bound = True

    def bound_anew(self) -> Any:
        text = self.record.content["arguments"] = self.request.arguments.as_json()
        return self.tool.input.bind(text, self._max_depth)

    def needs_approval(self) -> bool:
        """Raises `Failure` for bad arguments, so that nobody is asked about them."""
        if not (rule := self.tool.options.requires_approval):
            return False
        with hiding_errors(Code.TOOL_EXECUTION_FAILED, self.crash_message, BaseException):
            self.bind()
            return bool(rule(self.input) if callable(rule) else rule)

    @property
    def is_streamed(self) -> bool:
        """Whether it is a generator whose items go out one at a time."""
        return self.request.sink.takes_items and self.tool.item is not None

    @property
    def sends_raw_files(self) -> bool:
        return self.request.caller.takes_raw_files and self.tool.gives_files

    def size_of(self, output: str) -> int:
        """What the JSON of an output or an item counts as against the limit."""
        return len(output.encode()) - (base64_excess(output) if self.sends_raw_files else 0)

    @property
    def crash_message(self) -> str:
        return f"{self.tool.name} failed unexpectedly in call {self.request.call_id}."
