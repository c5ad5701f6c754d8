"""A model that says what a test tells it to."""

import re
from collections.abc import Callable, Iterable, Sequence

from toolwire.models.interface import (
    AssistantMessage,
    Model,
    ModelError,
    ModelReply,
    ModelRequest,
    TextListener,
    ToolCall,
)

Turn = str | ToolCall | Sequence[ToolCall] | AssistantMessage | ModelReply | ModelError


class ScriptedModel(Model):
    """Plays its turns in order, one for each request, and keeps the requests in `requests`.

    A turn is text, a tool call, a list of calls, a whole message or reply, a `ModelError` to
    raise, or a function that makes one of those from the request.
    """

    provider = "scripted"
    name = "script"

    def __init__(self, turns: Iterable[Turn | Callable[[ModelRequest], Turn]]) -> None:
        self.requests: list[ModelRequest] = []
        self._turns = iter([turns] if isinstance(turns, str) else turns)

    async def respond(self, request: ModelRequest, on_text: TextListener) -> ModelReply:
        self.requests.append(request)
        turn = next(self._turns, None)
        if turn is None:
            raise ModelError(f"The script has no turn {len(self.requests)}.")
        reply = _as_reply(turn(request) if callable(turn) else turn)
        for word in re.findall(r"\S+\s*|\s+", reply.message.text):
            await on_text(word)
        return reply


def _as_reply(turn: Turn) -> ModelReply:
    match turn:
        case ModelError():
            raise turn
        case ModelReply():
            return turn
        case AssistantMessage():
            return ModelReply(message=turn)
        case str():
            return ModelReply(message=AssistantMessage(turn))
        case ToolCall():
            return _as_reply([turn])
        case _:
            return ModelReply(message=AssistantMessage(tool_calls=tuple(turn)))
