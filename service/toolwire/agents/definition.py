"""What a user writes to make an agent, and its checked form."""

from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

from toolwire.agents.limits import Limits
from toolwire.errors import Problems, StartupError
from toolwire.models import Model
from toolwire.models.providers import resolve_model
from toolwire.tooling.call import Toolbox
from toolwire.tooling.definition import ToolDefinition, name_key, name_problem
from toolwire.tooling.factories import Factory, describe, value_factory


@dataclass(frozen=True, eq=False)
class Agent:
    """A model, with instructions and the only tools that it can call.

    Args:
        instructions: Text, or a function that makes it for each run from injected parameters.
        model: "provider/name", or a `Model`.
        scopes: What a caller must hold to see and run it.
        parallel_tool_calls: Whether the calls of one turn run side by side, or one at a time.
        timeout: The most seconds that a run may take.
    """

    name: str
    instructions: str | Callable[..., str | Awaitable[str]]
    model: str | Model
    tools: Sequence[Callable[..., Any]] = ()
    _: KW_ONLY
    description: str = ""
    scopes: Collection[str] = ()
    parallel_tool_calls: bool = True
    max_turns: int = 20
    max_tool_calls: int = 200
    max_total_tokens: int | None = None
    timeout: float = 600


@dataclass(frozen=True, kw_only=True, eq=False)
class AgentDefinition:
    name: str
    description: str
    scopes: Collection[str]
    instructions: Factory
    model: Model
    tools: Toolbox
    parallel_tool_calls: bool
    limits: Limits


def define_agent(
    agent: Agent, tools: Mapping[object, ToolDefinition], model: str | Model | None
) -> AgentDefinition:
    """`tools` holds the app's tools that passed their own checks."""
    if not isinstance(agent, Agent):
        raise StartupError(f"{agent!r} is listed as an agent. List an Agent(...).")
    owner = f"Agent {agent.name!r}"
    problems = Problems()
    limits = Limits(agent.max_turns, agent.max_tool_calls, agent.max_total_tokens, agent.timeout)
    if problem := name_problem("An agent", agent.name):
        problems.add(problem)
    if isinstance(agent.scopes, str):
        problems.add(f"{owner} has one string as its scopes. Write scopes=[{agent.scopes!r}].")
    for fault in limits.faults():
        problems.add(f"{owner}: {fault}")
    with problems.gathering():
        resolved = resolve_model(model or agent.model, owner)
    with problems.gathering():
        text = agent.instructions
        instructions = describe(text) if callable(text) else value_factory(text, str)
    problems.raise_if_any()
    attached = [tools[target] for target in agent.tools if callable(target) and target in tools]
    return AgentDefinition(
        name=agent.name,
        description=agent.description,
        scopes=agent.scopes,
        instructions=instructions,
        model=resolved,
        tools={name_key(tool.name): tool for tool in attached},
        parallel_tool_calls=agent.parallel_tool_calls,
        limits=limits,
    )
