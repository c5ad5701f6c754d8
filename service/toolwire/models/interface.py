"""The seam between the agent loop and a provider."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from toolwire.models.messages import AssistantMessage, Message, Usage

TextListener = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    input_schema: Mapping[str, Any]


@dataclass(frozen=True, kw_only=True)
class ModelRequest:
    instructions: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec]


@dataclass(frozen=True, kw_only=True)
class ModelReply:
    message: AssistantMessage
    usage: Usage = field(default_factory=Usage)
    # These three are only recorded on the span, in the provider's own words.
    finish_reason: str = ""
    response_id: str = ""
    response_model: str = ""


class Model(ABC):
    """A language model. One object serves all of an agent's runs, many at a time."""

    provider: str = "custom"
    name: str = "model"

    @abstractmethod
    async def respond(self, request: ModelRequest, on_text: TextListener) -> ModelReply:
        """Answers one turn, awaiting `on_text` with each piece of text as it is written.

        Raise `ModelError` to give a reason or to ask for a retry. Any other exception is logged,
        and the caller is not told its text.
        """

    def check(self) -> None:  # noqa: B027
        """Called before each run, to refuse one that cannot work. See `MissingKeyError`."""

    def span_attributes(self) -> dict[str, Any]:
        """What is known of a request before it is sent."""
        return {"gen_ai.provider.name": self.provider, "gen_ai.request.model": self.name}

    async def aclose(self) -> None:  # noqa: B027
        """Called when the app stops. The model may be used again afterwards."""
