"""Pages through a list that is in name order."""

import base64
from collections.abc import Callable, Iterable
from typing import Protocol, TypeVar

from google.protobuf.message import Message

from toolwire.agents.definition import AgentDefinition
from toolwire.errors import Code, Failure
from toolwire.settings import RESPONSE_BYTES
from toolwire.tooling.definition import ToolDefinition, name_key

MessageT = TypeVar("MessageT", bound=Message)
NamedT = TypeVar("NamedT", ToolDefinition, AgentDefinition)

_DEFAULT_SIZE = 100
_MAX_SIZE = 1000
_PREFIX = "after:"


class PageRequest(Protocol):
    page_size: int
    page_token: str


def page_size(request: PageRequest) -> int:
    if request.page_size < 0:
        raise Failure(Code.INVALID_REQUEST, "page_size must not be negative.")
    return min(request.page_size or _DEFAULT_SIZE, _MAX_SIZE)


def bad_token() -> Failure:
    return Failure(Code.INVALID_REQUEST, "page_token is not one that this server gave.")


def _after(request: PageRequest) -> str:
    """The key that the page starts after. A name, unlike an offset, holds across deployments."""
    if not request.page_token:
        return ""
    try:
        token = base64.urlsafe_b64decode(request.page_token).decode()
    except ValueError:
        token = ""
    if not token.startswith(_PREFIX):
        raise bad_token()
    return token.removeprefix(_PREFIX)


def page(
    items: Iterable[NamedT], describe: Callable[[NamedT], MessageT], request: PageRequest
) -> tuple[list[MessageT], str]:
    """Returns the messages of one page, and the token of the next."""
    last = _after(request)
    size = page_size(request)
    taken: list[MessageT] = []
    room = RESPONSE_BYTES
    for item in items:
        if (key := name_key(item.name)) > last:
            message = describe(item)
            room -= message.ByteSize()
            if len(taken) == size or (taken and room < 0):
                return taken, base64.urlsafe_b64encode(f"{_PREFIX}{last}".encode()).decode()
            taken.append(message)
            last = key
    return taken, ""
