"""What a model is to Toolwire. Subclass `Model` to bring one of your own."""

from toolwire.models.failures import MissingKeyError, ModelError
from toolwire.models.interface import Model, ModelReply, ModelRequest, TextListener, ToolSpec
from toolwire.models.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)
from toolwire.models.providers import ProviderModel

__all__ = [
    "AssistantMessage",
    "Message",
    "MissingKeyError",
    "Model",
    "ModelError",
    "ModelReply",
    "ModelRequest",
    "ProviderModel",
    "TextListener",
    "ToolCall",
    "ToolResult",
    "ToolSpec",
    "Usage",
    "UserMessage",
]
