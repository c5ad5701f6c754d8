"""An agent as a tool. The invoker calls it like any other, and it starts a run of its own."""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from toolwire.agents.budget import Budget
from toolwire.injection.factories import Inject
from toolwire.tooling.call import Caller
from toolwire.tooling.context import ToolContext
from toolwire.tooling.declaration import tool

if TYPE_CHECKING:
    from toolwire.agents.definition import Agent

_Task = Annotated[str, Field(description="The whole task. The agent sees nothing else.")]

# What an inner run shares with the run, live or durable, whose tool call started it.
enclosing_run = ContextVar[tuple[Budget, Caller] | None]("enclosing_run", default=None)


class Delegation:
    """The service through which such a tool reaches the runner, which fills it in."""

    run: Callable[["Agent", str, ToolContext], Awaitable[Any]]


def agent_tool(agent: "Agent", name: str, description: str) -> Callable[..., Any]:
    async def ask(input: _Task, context: ToolContext, delegation: Inject[Delegation]) -> Any:
        return await delegation.run(agent, input, context)

    ask.__name__ = f"{agent.name}.as_tool()"
    ask.__annotations__["return"] = agent.output or str
    ask.__dict__["__toolwire_agent__"] = agent
    return tool(
        ask,
        name=name,
        description=description,
        timeout=agent.timeout,
        scopes=agent.scopes,
        default_services=[Delegation],
    )


def agent_behind(target: object) -> "Agent | None":
    agent: Agent | None = getattr(target, "__toolwire_agent__", None)
    return agent
