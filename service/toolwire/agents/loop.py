"""The agent loop. It reaches the outside only through `Steps`."""

import asyncio
from collections.abc import Sequence
from typing import Protocol

from toolwire.agents.budget import Budget
from toolwire.agents.definition import AgentDefinition
from toolwire.agents.events import (
    Event,
    RunCompleted,
    ToolCallCompleted,
    ToolCallFailed,
    ToolCallStarted,
)
from toolwire.agents.model_call import ModelTurn
from toolwire.agents.output import correction
from toolwire.agents.transcript import Transcript
from toolwire.errors import Failure
from toolwire.models import AssistantMessage, Message, ToolCall
from toolwire.tooling.definition import name_key


class Steps(Protocol):
    """Everything that a run does to the world, or that could differ if it were run again."""

    async def call_model(self, turn: int, messages: Sequence[Message]) -> ModelTurn: ...

    def new_call_id(self) -> str: ...

    async def call_tool(self, call_id: str, call: ToolCall) -> str | Failure: ...

    async def emit(self, event: Event) -> None: ...


class Loop:
    def __init__(
        self, agent: AgentDefinition, transcript: Transcript, budget: Budget, steps: Steps
    ) -> None:
        self._agent = agent
        self._transcript = transcript
        self._budget = budget
        self._steps = steps

    async def run(self, input: str) -> RunCompleted:
        """Goes on until the model answers without calling a tool. Raises `Failure` otherwise."""
        agent, transcript, budget = self._agent, self._transcript, self._budget
        corrections = 0
        transcript.add_input(input)
        while True:
            reply = await self._call_model()
            if calls := reply.tool_calls:
                budget.start_tool_calls(len(calls))
                await self._call_tools(calls)
                transcript.end_turn()
                continue

            output = agent.output.validate(reply.text) if agent.output else ""
            if not isinstance(output, Failure):
                transcript.reserve(output)
                return RunCompleted(reply.text, output, budget.usage, transcript.added)
            if (corrections := corrections + 1) > agent.output_retries:
                raise output
            transcript.add_input(correction(output))

    async def _call_model(self) -> AssistantMessage:
        number = self._budget.start_turn()
        turn = await self._steps.call_model(number, tuple(self._transcript.messages))
        self._budget.spend(turn.usage)
        if isinstance(turn.outcome, Failure):
            raise turn.outcome
        self._transcript.add_reply(turn.outcome)
        return turn.outcome

    async def _call_tools(self, calls: Sequence[ToolCall]) -> None:
        async with asyncio.TaskGroup() as group:
            for index, call in enumerate(calls):
                task = group.create_task(self._call_tool(index, call))
                if not self._agent.parallel_tool_calls:
                    await task

    async def _call_tool(self, index: int, call: ToolCall) -> None:
        call_id = self._steps.new_call_id()
        tool = self._agent.tools.get(name_key(call.name))
        name = tool.name if tool else call.name
        await self._steps.emit(ToolCallStarted(call_id, name, call.arguments_json))
        outcome = await self._steps.call_tool(call_id, call)
        self._transcript.add_result(index, outcome)
        if isinstance(outcome, Failure):
            await self._steps.emit(ToolCallFailed(call_id, name, outcome))
        else:
            await self._steps.emit(ToolCallCompleted(call_id, name, outcome))
