"""The `invoke_agent` and `chat` spans, and their metrics."""

import json
import time
from typing import Any

from opentelemetry.trace import SpanKind

from toolwire.agents.definition import AgentDefinition
from toolwire.models import (
    AssistantMessage,
    Message,
    Model,
    ModelError,
    ModelReply,
    ModelRequest,
    ToolResult,
    Usage,
    UserMessage,
)
from toolwire.telemetry.spans import Attributes, Operation, chat_duration, run_duration, token_usage

_CHAT_LABELS = (
    "gen_ai.operation.name",
    "gen_ai.provider.name",
    "gen_ai.request.model",
    "server.address",
    "server.port",
)


class AgentOperation(Operation):
    def __init__(self, agent: AgentDefinition, run_id: str) -> None:
        attributes: Attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": agent.name,
            "gen_ai.provider.name": agent.model.span_attributes()["gen_ai.provider.name"],
            "gen_ai.request.model": agent.model.name,
        }
        super().__init__(f"invoke_agent {agent.name}", attributes | {"toolwire.run.id": run_id})
        self.measure(run_duration, attributes)

    def record_usage(self, usage: Usage) -> None:
        self.span.set_attributes(_usage(usage))


class ChatOperation(Operation):
    def __init__(self, model: Model, request: ModelRequest) -> None:
        attributes = {"gen_ai.operation.name": "chat", **model.span_attributes()}
        super().__init__(f"chat {model.name}", attributes, SpanKind.CLIENT)
        self._model_labels = {name: attributes[name] for name in _CHAT_LABELS if name in attributes}
        self.measure(chat_duration, self._model_labels)
        self._waiting_since: float | None = time.monotonic()
        if self.records_content:
            tools = [
                {
                    "type": "function",
                    "name": tool.name,
                    "description": tool.description,
                    "parameters": tool.input_schema,
                }
                for tool in request.tools
            ]
            self._record("system_instructions", [_text(request.instructions)])
            self._record("input.messages", [_message(message) for message in request.messages])
            self._record("tool.definitions", tools)

    def record_text(self) -> None:
        if self._waiting_since is not None:
            waited, self._waiting_since = time.monotonic() - self._waiting_since, None
            self.span.set_attribute("gen_ai.response.time_to_first_chunk", waited)

    def record_reply(self, reply: ModelReply) -> None:
        known: Attributes = {
            "gen_ai.response.id": reply.response_id,
            "gen_ai.response.model": reply.response_model,
            "gen_ai.response.finish_reasons": [reply.finish_reason] if reply.finish_reason else [],
        }
        self.span.set_attributes({k: v for k, v in known.items() if v})
        self._record_usage(reply.usage)
        if self.records_content:
            message = _message(reply.message) | {"finish_reason": reply.finish_reason}
            self._record("output.messages", [message])

    def finish(self, error: BaseException | None) -> None:
        super().finish(error)
        if isinstance(error, ModelError):  # A reply that was cut short is still paid for.
            self._record_usage(error.usage)

    def _record_usage(self, usage: Usage) -> None:
        if attributes := _usage(usage):
            self.span.set_attributes(attributes)
            for kind, count in (("input", usage.input_tokens), ("output", usage.output_tokens)):
                token_usage.record(count, self._model_labels | {"gen_ai.token.type": kind})

    def _record(self, name: str, content: object) -> None:
        self.span.set_attribute(f"gen_ai.{name}", json.dumps(content, ensure_ascii=False))


def _usage(usage: Usage) -> Attributes:
    if usage == Usage():  # The provider did not say.
        return {}
    return {
        "gen_ai.usage.input_tokens": usage.input_tokens,
        "gen_ai.usage.output_tokens": usage.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_input_tokens,
    }


def _text(content: str) -> dict[str, Any]:
    return {"type": "text", "content": content}


def _message(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage(text):
            return {"role": "user", "parts": [_text(text)]}
        case ToolResult(tool_call_id, content):
            part = {"type": "tool_call_response", "id": tool_call_id, "response": content}
            return {"role": "tool", "parts": [part]}
        case AssistantMessage(text, calls):
            parts = [
                {"type": "tool_call", "id": c.id, "name": c.name, "arguments": c.arguments_json}
                for c in calls
            ]
            return {"role": "assistant", "parts": [_text(text), *parts] if text else parts}
