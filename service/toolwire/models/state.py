"""The format of `provider_state`: a turn's reasoning, and where it stood among the text and calls.

It comes back in a caller's history, so the text and the calls are always taken from the message
itself, and each protocol picks from `data` only the members that it knows.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from pydantic import BaseModel, NonNegativeInt

from toolwire.models.messages import AssistantMessage, ToolCall

_MARK = '{"toolwire":'


class Part(BaseModel, defer_build=True):
    kind: Literal["reasoning", "text", "call"]
    length: NonNegativeInt = 0
    data: dict[str, Any] = {}


class _State(BaseModel, defer_build=True):
    toolwire: Literal[1]  # The version of this format.
    provider: str
    parts: list[Part]


def write_state(provider: str, parts: Sequence[Part]) -> str:
    if not any(part.data for part in parts):
        return ""
    state = _State(toolwire=1, provider=provider, parts=list(parts))
    return json.dumps(state.model_dump(exclude_defaults=True), separators=(",", ":"))


def is_damaged(state: str) -> bool:
    """A state in any other format is a user's own model's, and is not judged."""
    try:
        _read(state)
    except (ValueError, RecursionError):
        return True
    return False


def parts_of(
    message: AssistantMessage, provider: str
) -> Iterator[tuple[str | ToolCall | None, dict[str, Any]]]:
    """The turn in its first order: text, a call, or None for reasoning, each with its data."""
    state = _read(message.provider_state)
    text, calls = message.text, iter(message.tool_calls)
    for part in state.parts if state and state.provider == provider else ():
        if part.kind == "reasoning":
            yield None, part.data
        elif part.kind == "text":
            piece, text = text[: part.length], text[part.length :]
            if piece:
                yield piece, part.data
        elif call := next(calls, None):
            yield call, part.data
    if text:
        yield text, {}
    for call in calls:
        yield call, {}


def pick(data: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: data[name] for name in names if data.get(name) is not None}


def _read(state: str) -> _State | None:
    return _State.model_validate(json.loads(state)) if state.startswith(_MARK) else None
