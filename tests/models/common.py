from tests.support import bodies
from tests.support.model_servers import Raw, sse
from toolwire import tool


@tool
async def lookup(key: str) -> str:
    """Looks a key up."""
    return key.upper()


def completed(events):
    assert events[-1].HasField("run_completed"), events[-1]
    return events[-1].run_completed


def reason(events):
    assert events[-1].run_failed.error.code == "ModelFailed", events[-1]
    return events[-1].run_failed.error.reason


def calls(events):
    return [(call.tool_name, call.arguments_json) for call in bodies(events, "tool_call_started")]


def attempts(events):
    return [(turn.turn, turn.attempt) for turn in bodies(events, "turn_started")]


def chunk(finish=None, **delta):
    return {"id": "c", "choices": [{"index": 0, "delta": delta, "finish_reason": finish}]}


def piece(arguments="", name=None, **members):
    """A chunk with one delta of a tool call."""
    return chunk(tool_calls=[{"function": {"name": name, "arguments": arguments}} | members])


def stream(*chunks, finish="stop"):
    return Raw(sse(*chunks, chunk(finish), "[DONE]"))
