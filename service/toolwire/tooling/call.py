"""What an edge hands to the invoker."""

import asyncio
import math
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from toolwire.access.identity import ANONYMOUS, Principal
from toolwire.tooling.context import ProgressListener
from toolwire.tooling.definition import ToolDefinition

# Tools by their `name_key`.
Toolbox = Mapping[str, ToolDefinition]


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

    principal: Principal = ANONYMOUS
    # On the clock of time.monotonic(). The edge cancels the request when it passes.
    deadline: float = math.inf
    idempotency_key: str = ""
    # Where this request's calls take turns at a tool that has a `max_concurrency`.
    lanes: dict[str, asyncio.Semaphore] = field(default_factory=dict)


@dataclass(slots=True)
class Call:
    name: str
    # A function lets an edge decode its own format inside the call's span. It may raise Failure.
    arguments_json: str | Callable[[], str]
    caller: Caller
    call_id: str = field(default_factory=lambda: new_id("call"))
    idempotency_key: str = ""
    # The tools within reach, if not all the app's.
    toolbox: Toolbox | None = None
    run_id: str | None = None
    # Someone who may decide has approved this call, with these arguments, and that is on record.
    approved: bool = False
    on_progress: ProgressListener | None = None
    # Sees the output while the scope is open, so that one the edge cannot carry rolls back.
    on_output: Callable[[str], None] | None = None
