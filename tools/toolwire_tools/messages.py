"""Wording that the tools' errors share."""

from toolwire import ToolError


def refusal(reason: str, message: str) -> ToolError:
    """An error that the caller can mend by changing the arguments."""
    return ToolError(message, reason=reason, status="INVALID_ARGUMENT")


def quote(text: str) -> str:
    return repr(text if len(text) <= 80 else text[:77] + "...")
