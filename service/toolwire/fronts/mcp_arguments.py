"""Carries a call's arguments through the MCP SDK as the text that the caller sent.

The SDK reads a fraction as a double, and keeps the last of two equal keys. So before it reads a
message, the arguments are replaced with an object that holds their JSON as a string.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from toolwire.text import to_json

_KEY = "json"
_SEPARATOR = re.compile(r"[ \t\r\n]*[{:,]?[ \t\r\n]*")
_read = json.JSONDecoder(parse_float=str, parse_int=str).raw_decode


def wrap_arguments(message: str) -> str:
    """A message that has none, or that is not valid, comes back for the SDK to judge."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        params, _ = _members(message, 0)["params"]
        start, end = _members(message, params)["arguments"]
        if message[start] == "{":
            return message[:start] + to_json({_KEY: message[start:end]}) + message[end:]
    return message


def arguments_json(wrapped: Mapping[str, Any] | None) -> str:
    return wrapped[_KEY] if wrapped else "{}"


def _members(text: str, position: int) -> dict[str, tuple[int, int]]:
    """Where each value starts and ends, in the object at that position."""
    spans = {}
    while text.startswith('"', position := _past_separator(text, position)):
        key, position = _read(text, position)
        start = _past_separator(text, position)
        _, position = _read(text, start)
        spans[key] = start, position
    return spans


def _past_separator(text: str, position: int) -> int:
    separator = _SEPARATOR.match(text, position)
    assert separator
    return separator.end()
