"""The part of the table that is about durable runs."""

import json

from tests.conformance.cases import (
    ANSWER,
    ASK,
    BIG,
    REQUEST_ID,
    TEXT,
    UP_TO_THE_CALL,
    WAIT,
    Case,
    key_of,
    with_metadata,
)
from toolwire_client import v1


def stored(*script, **options):
    """Each line of the script is a verb, and perhaps a space and a text."""
    lines = [line.partition(" ")[::2] for line in script]
    step = {"call": "stored", "name": "obedient", "script": lines, "conversation_id": "MARKER"}
    return step | options


PAUSE = 'start pause {"marker": "MARKER"}'
SILENCE = Case(
    "stored: connection goes silent",
    stored(PAUSE, "watch"),
    {"text": "It says at last"},
    events=(*UP_TO_THE_CALL, "tool_call_progress", "tool_call_completed", *ANSWER),
    meanwhile="silence",
)


def stored_cases():
    def resolved(tool, *answers):
        return stored(f"start {tool} {{}}", "watch tool_call_waiting", *answers, "watch")

    def after_a_wait(outcome):
        return (*UP_TO_THE_CALL, "tool_call_waiting", "tool_call_resolved", outcome, *ANSWER)

    def paused(**options):
        return stored(PAUSE, "watch", **options)

    ask, said = f"start {ASK}", {"text": "It says 東京"}
    other = 'successor {"text": "ab", "number": 1}'
    two_runs = (ask, "watch", f"start {other}", "watch")
    whole = (*UP_TO_THE_CALL, "tool_call_completed", *ANSWER)
    cases = [
        Case(
            "start and watch",
            stored(ask, "watch", "get"),
            said | {"state": v1.RunState.RUN_STATE_COMPLETED},
            events=whole,
        ),
        Case(
            "watch after a sequence", stored(ask, "watch turn_started", "watch"), said, events=whole
        ),
        Case(
            "watch after the end", stored(ask, "watch run_completed", "watch"), said, events=whole
        ),
        Case(
            "connection drops",
            paused(),
            {"text": "It says at last"},
            events=(*UP_TO_THE_CALL, "tool_call_progress", "tool_call_completed", *ANSWER),
            meanwhile="outage",
        ),
        Case(
            "several connections",
            stored(ask, "watch", "get", "get", retries=1),
            said,
            meanwhile="spread",
        ),
        Case("fails", stored("start break", "watch"), {"code": "ModelFailed"}),
        Case("trace", stored(ask, "watch", trace_id="MARKER"), said, check="traced"),
        Case(
            "waiting",
            stored("start guarded {}", "watch tool_call_waiting", "get"),
            {"state": v1.RunState.RUN_STATE_WAITING},
        ),
        Case(
            "approval",
            resolved("guarded", "approve"),
            {"text": "It says approved"},
            events=after_a_wait("tool_call_completed"),
        ),
        Case(
            "denial",
            resolved("guarded", "deny Not today."),
            {"text": "ToolCallDenied The call was denied, so nothing ran. Not today."},
            events=after_a_wait("tool_call_failed"),
        ),
        Case(
            "second answer",
            resolved("guarded", "approve", "deny"),
            {"code": "Conflict", "reason": "ALREADY_RESOLVED"},
        ),
        Case(
            "client's tool",
            resolved("lent", "answer " + json.dumps({"text": [TEXT, BIG + 1]})),
            {"text": f"It says {[TEXT, BIG + 1]}"},
            events=after_a_wait("tool_call_completed"),
        ),
        Case(
            "client's tool fails",
            resolved("lent", "fail Épuisé."),
            {"text": "ToolExecutionFailed Épuisé. SOLD_OUT"},
            events=after_a_wait("tool_call_failed"),
        ),
        Case(
            "cancel",
            stored(f"start {WAIT}", "watch tool_call_started", "cancel"),
            {"state": v1.RunState.RUN_STATE_CANCELLED},
            check="ended",
        ),
        Case(
            "watch of a cancelled run",
            resolved("guarded", "cancel"),
            {"code": "RunCancelled", "effect": "UNKNOWN"},
            events=(*UP_TO_THE_CALL, "tool_call_waiting", "tool_call_failed", "run_failed"),
        ),
        Case(
            "conversation, and every page of its runs",
            stored(*two_runs, "conversation", "list"),
            {"runs": 2, "messages": 8, "inputs": [other, ASK]},
        ),
        Case(
            "deleted conversation",
            stored(ask, "watch", "delete", "conversation", "list"),
            {"messages": 0, "inputs": []},
        ),
        Case("busy conversation", stored("start guarded {}", ask), {"code": "Conflict"}),
        Case("repeated request", stored(ask, "watch", ask, request_id="MARKER"), {"runs": 1}),
        Case(
            "request id used again",
            stored(*two_runs, request_id="MARKER"),
            {"code": "Conflict", "reason": "REQUEST_ID_REUSED"},
        ),
        Case("get of an unknown run", stored("get"), {"code": "RunNotFound"}),
        Case("list with no database", stored("list"), {"code": "DatabaseRequired"}, "crowded"),
        # These watches have no deadline, so one that tried again would never end.
        Case("watch of an unknown run", stored("watch"), {"code": "RunNotFound"}),
        Case("no database", stored("watch"), {"code": "DatabaseRequired"}, "tls"),
        Case(
            "wrong token", stored("watch", token=key_of("eve")), {"code": "Unauthenticated"}, "tls"
        ),
        # Only a caller who is let in learns that the server has no database.
        with_metadata(
            "metadata joins the connection's",
            stored("watch", metadata=REQUEST_ID),
            {"code": "DatabaseRequired"},
        ),
        with_metadata(
            "token wins over the connection's metadata",
            stored("watch", token=key_of("eve")),
            {"code": "Unauthenticated"},
        ),
        Case(
            "watch waits out a rate limit",
            stored("watch"),
            {"code": "DatabaseRequired"},
            "rate limited",
            meanwhile="crowd",
        ),
        Case("deadline", paused(timeout_ms=500), {"code": "DeadlineExceeded"}),
        Case(
            "deadline between tries",
            stored("watch", timeout_ms=300),
            {"code": "DeadlineExceeded"},
            "stopped",
        ),
        Case(
            "cancellation ends only the watch",
            stored(f"start {WAIT}", "watch", cancel=True),
            {"code": "Cancelled"},
            check="waiting",
            meanwhile="stop",
        ),
        Case(
            "cancellation between tries",
            stored("watch", cancel=True),
            {"code": "Cancelled"},
            "stopped",
            meanwhile="stop_soon",
        ),
        Case("client closed", paused(close=True), {"code": "Cancelled"}, meanwhile="stop_watch"),
        Case(
            "client closed between tries",
            stored("watch", close=True),
            {"code": "Cancelled"},
            "stopped",
            meanwhile="stop_soon",
        ),
    ]
    for case in cases:
        case.name = f"stored: {case.name}"
    return cases
