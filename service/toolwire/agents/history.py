"""Refuses a history that a provider would refuse, before the provider is paid to say so."""

from collections.abc import Sequence

from toolwire.errors import invalid_field, quote
from toolwire.models import AssistantMessage, Message, ToolResult, UserMessage
from toolwire.models.state import is_damaged


def check_history(history: Sequence[Message]) -> None:
    """Raises `InvalidRequest` with the position of the first fault."""
    waiting: dict[str, str] = {}
    for index, message in enumerate(history):
        if isinstance(message, ToolResult):
            if waiting.pop(message.tool_call_id, None) is None:
                raise invalid_field(
                    f"history[{index}].tool_result.tool_call_id",
                    f"The assistant message before has no call {quote(message.tool_call_id)} "
                    "that is still unanswered.",
                )
            continue
        _require_answers(waiting)
        if isinstance(message, AssistantMessage):
            waiting = _calls_of(message, f"history[{index}].assistant")
        elif isinstance(message, UserMessage) and not message.text.strip():
            raise invalid_field(f"history[{index}].user.text", "The text is blank.")
    _require_answers(waiting)


def _calls_of(message: AssistantMessage, path: str) -> dict[str, str]:
    """The position of each call, by its id."""
    if is_damaged(message.provider_state):
        raise invalid_field(f"{path}.provider_state", "It was changed. Send it back as it came.")
    positions: dict[str, str] = {}
    for index, call in enumerate(message.tool_calls):
        position = f"{path}.tool_calls[{index}]"
        if not call.id or call.id in positions:
            raise invalid_field(f"{position}.id", "Each call of a message needs an id of its own.")
        positions[call.id] = position
    return positions


def _require_answers(waiting: dict[str, str]) -> None:
    for id, position in waiting.items():
        raise invalid_field(position, f"The call {quote(id)} needs a tool_result right after it.")
