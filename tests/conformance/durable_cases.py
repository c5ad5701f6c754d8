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


def durable(*script, **options):
    """Each line of the script is a verb, and perhaps a space and a text."""
    lines = [line.partition(" ")[::2] for line in script]
    step = {"call": "durable", "name": "obedient", "script": lines, "conversation_id": "MARKER"}
    return step | options


PAUSE = 'start pause {"marker": "MARKER"}'
SILENCE = Case(
    "durable: connection goes silent",
    durable(PAUSE, "watch"),
    {"text": "It says at last"},
    events=(*UP_TO_THE_CALL, "tool_call_progress", "tool_call_completed", *ANSWER),
    meanwhile="silence",
)


def durable_cases():
    def resolved(tool, *answers):
        return durable(f"start {tool} {{}}", "watch tool_call_waiting", *answers, "watch")

    def after_a_wait(outcome):
        return (*UP_TO_THE_CALL, "tool_call_waiting", "tool_call_resolved", outcome, *ANSWER)

    def paused(**options):
        return durable(PAUSE, "watch", **options)

    ask, said = f"start {ASK}", {"text": "It says 東京"}
    other = 'successor {"text": "ab", "number": 1}'
    two_runs = (ask, "watch", f"start {other}", "watch")
    # Together they are over gRPC's 4 MiB, and the model's window has room for one.
    long_runs = [line for n in range(14) for line in (f"start {n % 10}{'x' * 320_000}", "watch")]
    whole = (*UP_TO_THE_CALL, "tool_call_completed", *ANSWER)
    cases = [
        Case(
            "start and watch",
            durable(ask, "watch", "get"),
            said | {"state": v1.RunState.RUN_STATE_COMPLETED},
            events=whole,
        ),
        Case(
            "watch after a sequence",
            durable(ask, "watch turn_started", "watch"),
            said,
            events=whole,
        ),
        Case(
            "watch after the end", durable(ask, "watch run_completed", "watch"), said, events=whole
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
            durable(ask, "watch", "get", "get", retries=1),
            said,
            meanwhile="spread",
        ),
        Case("fails", durable("start break", "watch"), {"code": "ModelFailed"}),
        Case("trace", durable(ask, "watch", trace_id="MARKER"), said, check="traced"),
        Case(
            "waiting",
            durable("start guarded {}", "watch tool_call_waiting", "get"),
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
            durable(f"start {WAIT}", "watch tool_call_started", "cancel"),
            {"state": v1.RunState.RUN_STATE_CANCELLED},
            check="ended",
        ),
        Case(
            "watch of a cancelled run",
            resolved("guarded", "cancel"),
            {"code": "RunCancelled", "effect": "NONE"},
            events=(*UP_TO_THE_CALL, "tool_call_waiting", "tool_call_failed", "run_failed"),
        ),
        Case(
            "conversation, and every page of its runs",
            durable(*two_runs, "conversation", "list"),
            {"runs": 2, "messages": 8, "inputs": [other, ASK]},
        ),
        Case(
            "conversation of several pages, longer than the model is sent",
            durable(*long_runs, "conversation"),
            {"messages": 28, "order": "01234567890123", "next_page_token": "", "omitted": 24},
        ),
        Case(
            "deleted conversation",
            durable(ask, "watch", "delete", "conversation", "list"),
            {"messages": 0, "inputs": []},
        ),
        Case("busy conversation", durable("start guarded {}", ask), {"code": "Conflict"}),
        Case("repeated request", durable(ask, "watch", ask, request_id="MARKER"), {"runs": 1}),
        Case(
            "request id used again",
            durable(*two_runs, request_id="MARKER"),
            {"code": "Conflict", "reason": "REQUEST_ID_REUSED"},
        ),
        Case("get of an unknown run", durable("get"), {"code": "RunNotFound"}),
        Case("list with no database", durable("list"), {"code": "DatabaseRequired"}, "crowded"),
        # These watches have no deadline, so one that tried again would never end.
        Case("watch of an unknown run", durable("watch"), {"code": "RunNotFound"}),
        Case("no database", durable("watch"), {"code": "DatabaseRequired"}, "tls"),
        Case(
            "wrong token", durable("watch", token=key_of("eve")), {"code": "Unauthenticated"}, "tls"
        ),
        # Only a caller who is let in learns that the server has no database.
        with_metadata(
            "metadata joins the connection's",
            durable("watch", metadata=REQUEST_ID),
            {"code": "DatabaseRequired"},
        ),
        with_metadata(
            "token wins over the connection's metadata",
            durable("watch", token=key_of("eve")),
            {"code": "Unauthenticated"},
        ),
        Case(
            "watch waits out a rate limit",
            durable("watch"),
            {"code": "DatabaseRequired"},
            "rate limited",
            meanwhile="crowd",
        ),
        Case("deadline", paused(timeout_ms=500), {"code": "DeadlineExceeded"}),
        Case(
            "deadline between tries",
            durable("watch", timeout_ms=300),
            {"code": "DeadlineExceeded"},
            "stopped",
        ),
        Case(
            "cancellation ends only the watch",
            durable(f"start {WAIT}", "watch", cancel=True),
            {"code": "Cancelled"},
            check="waiting",
            meanwhile="stop",
        ),
        Case(
            "cancellation between tries",
            durable("watch", cancel=True),
            {"code": "Cancelled"},
            "stopped",
            meanwhile="stop_soon",
        ),
        Case("client closed", paused(close=True), {"code": "Cancelled"}, meanwhile="stop_watch"),
        Case(
            "client closed between tries",
            durable("watch", close=True),
            {"code": "Cancelled"},
            "stopped",
            meanwhile="stop_soon",
        ),
    ]
    for case in cases:
        case.name = f"durable: {case.name}"
    return cases
