"""Takes steps with the Python clients. builds.py describes the protocol."""

import asyncio
import inspect
import json
import sys
from contextlib import nullcontext
from pathlib import Path

import bookshop_sdk.toolwire
import conformance_sdk.toolwire
import grpc
from conformance_sdk.v1 import tools_pb2, tools_pb2_grpc
from durable import Script
from either import done, read_line
from errands import errand
from google.protobuf import json_format
from opentelemetry import trace
from typed import Typed

# The kinds of step that one coroutine takes, with either client.
WITH_EITHER = {
    "durable": lambda *given: Script(*given).follow(),
    "stream": lambda *given: Typed(*given).stream_tool(),
    "typed stream": lambda *given: Typed(*given).stream(),
    "file": lambda *given: Typed(*given).mirror(),
    "typed run": lambda *given: Typed(*given).run(),
    "typed watch": lambda *given: Typed(*given).watch(),
    "bookshop": lambda client, step, *_: errand(client, step),
}


def connect(kind, server):
    tls = "ca" in server and grpc.ssl_channel_credentials(
        *(Path(server[name]).read_bytes() for name in ("ca", "key", "cert") if name in server)
    )
    metadata = server.get("metadata", {})
    options = {"connections": server.get("connections", 1)} | token_and_retries(server)
    return kind(server["address"], tls=tls, metadata=metadata, **options)


def token_and_retries(given):
    options = {name: given[name] for name in ("token", "retries") if name in given}
    if "token_file" in given:
        options["token"] = Path(given["token_file"]).read_text
    return options


def options_of(step):
    options = {name: step[name] for name in ("idempotency_key", "metadata") if name in step}
    options |= token_and_retries(step)
    return options | {"timeout": step["timeout_ms"] / 1000 if "timeout_ms" in step else None}


def start(client, step):
    """Makes a unary call. With the async client, the result is still to be awaited."""
    options = options_of(step)
    if step["call"] == "list":
        return getattr(client, f"list_{step['name']}")(**options)
    arguments = json.loads(step["input"])
    if step["call"] == "generic":
        return client.invoke(step["name"], arguments, **options)
    method = step["name"].title()
    request = getattr(tools_pb2, f"{method}Request")(**arguments)
    return getattr(client.typed(tools_pb2_grpc.ToolServiceStub), method)(request, **options)


def output_of(step, response):
    if step["call"] == "list":
        return {"names": [item.name for item in response]}
    if step["call"] == "typed":
        return json_format.MessageToDict(response, preserving_proto_field_name=True)
    return response


def note(event, step, events):
    """Returns whether to leave the run."""
    events.append(f"{event.sequence} {event.WhichOneof('event')}")
    return step.get("leave") and event.HasField("tool_call_started") and sys.stdin.readline()


def take_blocking(client, step, events):
    if step["call"] != "run":
        return output_of(step, start(client, step))
    with client.run(step["name"], step["input"], **options_of(step)) as run:
        for event in run:
            if note(event, step, events):
                break
    return {"text": run.result().text}


async def take_async(client, step, events):
    if step["call"] in WITH_EITHER:
        return await WITH_EITHER[step["call"]](client, step, options_of(step), events)
    if step["call"] != "run":
        return output_of(step, await start(client, step))
    async with client.run(step["name"], step["input"], **options_of(step)) as run:
        async for event in run:
            if note(event, step, events):
                break
    return {"text": (await run.result()).text}


async def take(client, step, events):
    if inspect.iscoroutinefunction(client.invoke):
        work = take_async(client, step, events)
    elif step["call"] in WITH_EITHER:
        work = asyncio.to_thread(asyncio.run, take_async(client, step, events))
    elif step.get("close"):
        work = asyncio.to_thread(take_blocking, client, step, events)
    else:
        return take_blocking(client, step, events)
    task = asyncio.create_task(work)
    if step.get("cancel"):
        await read_line()
        task.cancel()
    if step.get("close"):
        await read_line()
        await done(client.close())
    return await task


def within_trace(step):
    if "trace_id" not in step:
        return nullcontext()
    parent = trace.SpanContext(int(step["trace_id"], 16), 1, False, trace.TraceFlags(1))
    return trace.use_span(trace.NonRecordingSpan(parent))


def describe(error):
    return {
        "code": type(error).__name__,
        "reason": error.reason,
        "message": error.message,
        "fields": [violation.field for violation in error.violations],
        "retry_after_ms": round((error.retry_after or 0) * 1000),
        "call_id": error.call_id,
        "effect": error.effect,
    }


async def main(is_async):
    while line := await read_line():
        step, result = json.loads(line), {"events": []}
        sdk = bookshop_sdk.toolwire if step.get("call") == "bookshop" else conformance_sdk.toolwire
        client = connect(sdk.AsyncClient if is_async else sdk.Client, step["server"])
        try:
            with within_trace(step):
                result["output"] = await take(client, step, result["events"])
        except asyncio.CancelledError:
            result["error"] = {"code": "Cancelled"}
        except sdk.ToolwireError as error:
            result["error"] = describe(error)
        print(json.dumps(result), flush=True)
        await read_line()
        await done(client.close())


if __name__ == "__main__":
    asyncio.run(main(is_async=sys.argv[1:] == ["async"]))
