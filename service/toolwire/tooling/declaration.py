"""What a user writes to make a tool. Mistakes here are reported when the app is checked."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar, Unpack, overload

from pydantic import BaseModel

from toolwire.errors import StartupError
from toolwire.tooling.context import ToolContext

InputT = TypeVar("InputT")
OutputT = TypeVar("OutputT")
TargetT = TypeVar("TargetT", bound=Callable[..., Any])


class Tool(ABC, Generic[InputT, OutputT]):
    """A tool as a class. Each call gets a new instance, with `__init__`'s parameters injected."""

    @abstractmethod
    def execute(self, input: InputT, context: ToolContext) -> OutputT | Awaitable[OutputT]:
        """Does the work. It may be `async def`, or a plain `def` that runs in a thread."""


class EmptyToolInput(BaseModel):
    """The tool takes no arguments."""


@dataclass(frozen=True, kw_only=True)
class ToolOptions:
    name: str | None = None
    description: str | None = None
    timeout: float | None = None
    read_only: bool = False
    idempotent: bool = False
    scopes: Collection[str] = ()
    max_concurrency: int | None = None
    requires_approval: bool | Callable[[Any], bool] = False
    approval_scope: str | None = None
    default_services: Sequence[Callable[..., Any]] = ()

    @property
    def is_repeatable(self) -> bool:
        """Whether making a call a second time does no harm."""
        return self.idempotent or self.read_only


class _Keywords(TypedDict, total=False):
    name: str
    description: str
    timeout: float
    read_only: bool
    idempotent: bool
    scopes: Collection[str]
    max_concurrency: int
    requires_approval: bool | Callable[[Any], bool]
    approval_scope: str
    default_services: Sequence[Callable[..., Any]]


@overload
def tool(target: TargetT, /, **options: Unpack[_Keywords]) -> TargetT: ...
@overload
def tool(**options: Unpack[_Keywords]) -> Callable[[TargetT], TargetT]: ...
def tool(target: Any = None, /, **options: Unpack[_Keywords]) -> Any:
    """Marks a function or a `Tool` class as a tool, and leaves it callable as it was.

    Args:
        name: What callers call it. A function's default is its own name.
        description: What it does, for people and models. A function's default is its docstring.
        timeout: Seconds that one call may take. The default is the `tool_timeout` setting.
        read_only: It changes nothing.
        idempotent: Repeating a call has no further effect.
        scopes: What a caller must hold to see and call it.
        max_concurrency: The most calls at a time. Further ones are refused as `Overloaded`.
        requires_approval: True, or a function of the input that says whether a call does.
        approval_scope: Who decides a waiting call. A direct caller who holds it needs no approval.
        default_services: App-scoped factories, used for types that the app does not provide.
    """
    declared = ToolOptions(**options)

    def mark(target: Any) -> Any:
        if not callable(target):
            raise StartupError(f"@tool takes only keywords. Write @tool(name={target!r}).")
        target.__toolwire__ = declared
        return target

    return mark if target is None else mark(target)


def options_of(target: object) -> ToolOptions | None:
    # Not getattr: a subclass must not inherit its parent's name.
    options: ToolOptions | None = getattr(target, "__dict__", {}).get("__toolwire__")
    return options
