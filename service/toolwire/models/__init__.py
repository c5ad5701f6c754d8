"""What a model is to Toolwire. Subclass `Model` to bring one of your own."""

from toolwire.models.interface import Model, ModelReply, ModelRequest, TextListener, ToolSpec
from toolwire.models.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)

__all__ = [
    "AssistantMessage",
    "Message",
    "Model",
    "ModelReply",
    "ModelRequest",
    "TextListener",
    "ToolCall",
    "ToolResult",
    "ToolSpec",
    "Usage",
    "UserMessage",
]
