"""The span of one request to a model."""

import json
import time
from typing import Any

from opentelemetry.trace import SpanKind

from toolwire.agents.call_ids import CallIds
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
from toolwire.schema.files import describe
from toolwire.telemetry import spans

_CHAT_LABELS = (
    "gen_ai.operation.name",
    "gen_ai.provider.name",
    "gen_ai.request.model",
    "server.address",
    "server.port",
)


class ChatOperation(spans.Operation):
    """Its span outlasts the request, until `close`, since middleware may yet redact the reply."""

    def __init__(self, model: Model, request: ModelRequest, call_ids: CallIds) -> None:
        attributes = {"gen_ai.operation.name": "chat", **model_attributes(model)}
        labels = {key: attributes[key] for key in _CHAT_LABELS if key in attributes}
        name = f"chat {model.name}"
        super().__init__(name, attributes, spans.chat_duration, labels, SpanKind.CLIENT)
        self._model_labels = labels
        self._call_ids = call_ids
        self.reply: ModelReply | None = None
        self._end_time: int | None = None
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
            messages = call_ids.in_messages(request.messages)
            self._record("input.messages", [_message(message) for message in messages])
            self._record("tool.definitions", tools)

    def record_chunk(self) -> None:
        if self._waiting_since is not None:
            waited, self._waiting_since = time.monotonic() - self._waiting_since, None
            self.span.set_attribute("gen_ai.response.time_to_first_chunk", waited)

    def record_reply(self, reply: ModelReply) -> None:
        self.record_chunk()  # A reply that came whole is its own first chunk.
        known: spans.Attributes = {
            "gen_ai.response.id": reply.response_id,
            "gen_ai.response.model": reply.response_model,
            "gen_ai.response.finish_reasons": [reply.finish_reason] if reply.finish_reason else [],
        }
        self.span.set_attributes({k: v for k, v in known.items() if v})
        self._record_usage(reply.usage)
        self.reply = reply

    def record_output(self, message: AssistantMessage) -> None:
        if self.reply and self.records_content:
            output = _message(self._call_ids.in_reply(message))
            self._record("output.messages", [output | {"finish_reason": self.reply.finish_reason}])

    def end_span(self) -> None:
        self._end_time = time.time_ns()

    def close(self) -> None:
        self.span.end(self._end_time)

    def finish(self, error: BaseException | None) -> None:
        super().finish(error)
        if isinstance(error, ModelError):  # A reply that was cut short is still paid for.
            self._record_usage(error.usage)

    def _record_usage(self, usage: Usage) -> None:
        if attributes := usage_attributes(usage, "gen_ai.usage"):
            self.span.set_attributes(attributes)
            for kind, tokens in (("input", usage.input_tokens), ("output", usage.output_tokens)):
                spans.token_usage.record(tokens, self._model_labels | {"gen_ai.token.type": kind})

    def _record(self, name: str, content: object) -> None:
        self.span.set_attribute(f"gen_ai.{name}", json.dumps(content, ensure_ascii=False))


def model_attributes(model: Model) -> spans.Attributes:
    # An override may leave out the standard keys.
    return Model.span_attributes(model) | model.span_attributes()


def usage_attributes(usage: Usage, prefix: str) -> spans.Attributes:
    if usage == Usage():  # The provider did not say.
        return {}
    # Few providers give these, so a zero would be a guess.
    parts = {
        f"{prefix}.reasoning.output_tokens": usage.reasoning_tokens,
        f"{prefix}.cache_creation.input_tokens": usage.cache_write_tokens,
    }
    return {
        f"{prefix}.input_tokens": usage.input_tokens,
        f"{prefix}.output_tokens": usage.output_tokens,
        f"{prefix}.cache_read.input_tokens": usage.cached_input_tokens,
        **{name: tokens for name, tokens in parts.items() if tokens},
    }


def _text(content: str) -> dict[str, Any]:
    return {"type": "text", "content": content}


def _message(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage(text, files):
            return {"role": "user", "parts": [_text(text), *(_text(describe(f)) for f in files)]}
        case ToolResult(tool_call_id, content):
            part = {"type": "tool_call_response", "id": tool_call_id, "response": content}
            return {"role": "tool", "parts": [part]}
        case AssistantMessage(text, calls):
            parts = [
                {"type": "tool_call", "id": c.id, "name": c.name, "arguments": c.arguments_json}
                for c in calls
            ]
            return {"role": "assistant", "parts": [_text(text), *parts] if text else parts}
