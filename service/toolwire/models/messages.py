"""A conversation, in no provider's format. Field names match protos/toolwire/v1."""

import os
from dataclasses import dataclass, field


@dataclass(frozen=True)
class UserMessage:
    text: str


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments_json: str = "{}"
    # The provider's id, which pairs the call with its result. Events have a `call_id` instead.
    id: str = field(default_factory=lambda: f"call_{os.urandom(12).hex()}")


@dataclass(frozen=True)
class AssistantMessage:
    text: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    # Reasoning and signatures, in a form that only the provider's own module reads.
    provider_state: str = ""


@dataclass(frozen=True)
class ToolResult:
    tool_call_id: str
    content: str
    is_error: bool = False


Message = UserMessage | AssistantMessage | ToolResult


@dataclass(frozen=True)
class Usage:
    input_tokens: int = 0
    output_tokens: int = 0
    cached_input_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_input_tokens + other.cached_input_tokens,
        )
