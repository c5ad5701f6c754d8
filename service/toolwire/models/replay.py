"""Makes past messages acceptable to a provider, whichever model or provider wrote them."""

import hashlib
import json
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from toolwire.models.messages import AssistantMessage, Message, ToolCall, ToolResult


def replayable(messages: Sequence[Message], id_pattern: str) -> Iterator[Message]:
    """A message's form depends only on those before it, so a provider's prompt cache holds."""
    used: set[str] = set()
    renamed: dict[str, str] = {}
    for message in messages:
        match message:
            case AssistantMessage(text, ()) if not text.strip():
                continue  # A model may say nothing, but no provider takes that back.
            case AssistantMessage(tool_calls=calls) if calls:
                renamed = {call.id: _fitting_id(call.id, id_pattern, used) for call in calls}
                yield replace(message, tool_calls=tuple(_mend(c, renamed[c.id]) for c in calls))
            case ToolResult(tool_call_id):
                yield replace(message, tool_call_id=renamed.get(tool_call_id, tool_call_id))
            case _:
                yield message


def _fitting_id(id: str, pattern: str, used: set[str]) -> str:
    while id in used or not re.fullmatch(pattern, id):
        # Nine letters and digits suit every provider.
        id = hashlib.sha256(f"{len(used)} {id}".encode(errors="replace")).hexdigest()[:9]
    used.add(id)
    return id


def _mend(call: ToolCall, id: str) -> ToolCall:
    """A call that failed for its name or its JSON would otherwise fail every later request."""
    name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name[:64]) or "unnamed"
    try:
        is_object = isinstance(_DECODER.decode(call.arguments_json), dict)
    except (ValueError, RecursionError):
        is_object = False
    return ToolCall(name, call.arguments_json if is_object else "{}", id)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(text)
    return number


_DECODER = json.JSONDecoder(parse_float=_finite, parse_constant=_finite)
