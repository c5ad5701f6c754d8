"""One turn's request to the model, with its retries. Every `Steps` shares it."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from toolwire.agents.definition import AgentDefinition
from toolwire.agents.events import AssistantDelta, Event, TurnStarted
from toolwire.agents.observation import ChatOperation
from toolwire.agents.transcript import transcript_too_large
from toolwire.errors import Code, Failure
from toolwire.models import (
    AssistantMessage,
    Message,
    Model,
    ModelError,
    ModelReply,
    ModelRequest,
    ToolCall,
    ToolSpec,
    Usage,
)
from toolwire.settings import RESPONSE_BYTES
from toolwire.telemetry.logs import conceal, logger
from toolwire.telemetry.spans import current_run_id
from toolwire.tooling.definition import ToolDefinition

Emit = Callable[[Event], Awaitable[None]]

_FIRST_WAIT_SECONDS = 0.5
_LONGEST_BACK_OFF_SECONDS = 8
_LONGEST_RETRY_AFTER_SECONDS = 120


@dataclass(frozen=True)
class ModelTurn:
    """How a turn ended, and what all its attempts cost."""

    outcome: AssistantMessage | Failure
    usage: Usage


def request_for(
    agent: AgentDefinition,
    instructions: str,
    messages: Sequence[Message],
    tools: Iterable[ToolDefinition],
) -> ModelRequest:
    if agent.output:
        instructions = f"{instructions}\n\n{agent.output.instructions}".lstrip()
    specs = [ToolSpec(tool.name, tool.description, tool.input.schema) for tool in tools]
    return ModelRequest(instructions=instructions, messages=messages, tools=specs)


async def ask_model(
    agent: AgentDefinition, request: ModelRequest, *, turn: int, deadline: float, emit: Emit
) -> ModelTurn:
    """`deadline` is on the clock of time.monotonic(). No wait is begun that would pass it."""
    usage, attempt = Usage(), 1
    while True:
        await emit(TurnStarted(turn, attempt))
        try:
            reply = await _attempt(agent.model, request, emit)
            return ModelTurn(_with_distinct_ids(reply.message), usage + reply.usage)
        except ModelError as error:
            usage += error.usage
            wait = _wait_after(attempt, error)
            is_in_time = wait <= _LONGEST_RETRY_AFTER_SECONDS and time.monotonic() + wait < deadline
            if not (error.retryable and attempt <= agent.model_retries and is_in_time):
                logger.warning("The model of %s failed: %s", agent.name, error.reason)
                return ModelTurn(error, usage)
        except Failure as failure:
            return ModelTurn(failure, usage)
        await asyncio.sleep(wait)
        attempt += 1


async def _attempt(model: Model, request: ModelRequest, emit: Emit) -> ModelReply:
    room = RESPONSE_BYTES

    async def on_text(text: str) -> None:
        nonlocal room
        room -= len(text) if text.isascii() else len(text.encode(errors="replace"))
        if room < 0:
            raise transcript_too_large()
        operation.record_text()
        await emit(AssistantDelta(text))

    with ChatOperation(model, request) as operation:
        try:
            reply = await model.respond(request, on_text)
            operation.record_reply(reply)
        except Failure:
            raise
        except Exception as error:
            message = f"The model failed unexpectedly in run {current_run_id.get()}."
            raise conceal(error, Code.MODEL_FAILED, message) from error
    return reply


def _wait_after(attempt: int, error: ModelError) -> float:
    # The jitter keeps runs that failed together from coming back together.
    if error.retry_after is not None:
        return error.retry_after + random.uniform(0, min(error.retry_after / 4, 1))
    back_off = min(_FIRST_WAIT_SECONDS * (1 << min(attempt - 1, 10)), _LONGEST_BACK_OFF_SECONDS)
    return back_off * random.uniform(0.75, 1)


def _with_distinct_ids(message: AssistantMessage) -> AssistantMessage:
    """A result finds its call by id, and some servers give all the calls of a turn the same."""
    calls: dict[str, ToolCall] = {}
    for call in message.tool_calls:
        if not call.id or call.id in calls:
            call = ToolCall(call.name, call.arguments_json)
        calls[call.id] = call
    return replace(message, tool_calls=tuple(calls.values()))
