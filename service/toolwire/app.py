"""An app: tools, services and agents, checked as a whole."""

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from toolwire.access.identity import Authenticator
from toolwire.agents.definition import (
    Agent,
    AgentDefinition,
    InnerRunner,
    define_agent,
    with_inner_agents,
)
from toolwire.errors import Problems, StartupError
from toolwire.injection.factories import (
    Factory,
    Graph,
    ScopeName,
    describe,
    label,
    service_factory,
    value_factory,
)
from toolwire.models import Model
from toolwire.tooling.call import CALL_GIVENS
from toolwire.tooling.definition import Toolbox, ToolContext, ToolDefinition, name_key
from toolwire.tooling.python_tools import define_tool

SourceT = TypeVar("SourceT", bound=Callable[..., Any])
NamedT = TypeVar("NamedT", ToolDefinition, AgentDefinition)

# The services that Toolwire itself provides.
_GIVEN: dict[Any, ScopeName] = {**dict.fromkeys(CALL_GIVENS, "call"), InnerRunner: "app"}


class App:
    """Everything that one server hosts. An agent's tools need not be listed again in `tools`.

    `contract` names the lock file of the typed service, relative to the module that makes the app.
    `authenticator` takes each request's metadata and `Peer`, and returns its `Principal` or None.
    """

    def __init__(
        self,
        name: str,
        *,
        tools: Iterable[Callable[..., Any]] = (),
        agents: Iterable[Agent] = (),
        contract: str | Path | None = None,
        authenticator: Authenticator | None = None,
    ) -> None:
        self.name = name
        self.tools = list(tools)
        self.agents = list(agents)
        frame = inspect.currentframe()
        module_file = frame.f_back.f_globals.get("__file__", "") if frame and frame.f_back else ""
        self.contract = Path(module_file).parent.absolute() / contract if contract else None
        self.authenticator = authenticator
        self._readiness_checks: list[Callable[..., Any]] = []
        # Read when the app is checked, so that a mistake in one joins the same report.
        self._services: list[Callable[[], Factory]] = []

    def provide(
        self, source: SourceT, *, provides: Any = None, scope: ScopeName = "call"
    ) -> SourceT:
        """Adds a service, made by a class, a function or a generator whose parameters are injected.

        `provides` is the type that others ask for: by default the class, or the return type.
        A "call" service is built for each call that needs it, an "app" service once at start-up.
        A generator's code after `yield` is its teardown, and a failure is raised at the `yield`.
        """
        self._services.append(partial(service_factory, source, provides, scope))
        return source

    def provide_value(self, value: object, *, provides: Any = None) -> None:
        """Adds an object that already exists as an app-scoped service. Toolwire never closes it."""
        self._services.append(partial(value_factory, value, provides))

    def add_readiness_check(self, check: SourceT) -> SourceT:
        """The server is not ready while `check` raises or returns False. It can inject services."""
        self._readiness_checks.append(check)
        return check

    def check(self) -> None:
        """Raises a `StartupError` that lists every mistake. It builds no service."""
        define_app(self)


@dataclass(frozen=True)
class AppDefinition:
    """An app that passed its checks. Tools and agents are in name order."""

    name: str
    tools: Toolbox
    agents: Mapping[str, AgentDefinition]
    graph: Graph
    contract: Path | None
    authenticator: Authenticator | None
    readiness_checks: list[Factory]
    # Every agent by its declaration, those that are reached only as tools included.
    declared_agents: Mapping[Agent, AgentDefinition]


def define_app(
    app: App, *, overrides: Mapping[Any, object] | None = None, model: str | Model | None = None
) -> AppDefinition:
    """`overrides` replaces services by type, and `model` replaces every agent's model."""
    problems = Problems()
    if not (isinstance(app.name, str) and re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,63}", app.name)):
        problems.add(f"The app's name is {app.name!r}. Use a letter, then letters, digits, _ or -.")
    declared = with_inner_agents(app.agents, app.tools)
    defined = _define_tools(app, declared, problems)
    tools = {target: tool for target, (tool, _) in defined.items()}
    agents: dict[Agent, AgentDefinition] = {}
    for agent in declared:
        with problems.gathering():
            agents[agent] = define_agent(agent, tools, model)
    checks = []
    for check in app._readiness_checks:
        with problems.gathering():
            checks.append(describe(check))

    outside_calls = [*checks, *(agent.instructions for agent in agents.values())]
    consumers = [*(factory for _, factory in defined.values()), *outside_calls]
    graph = _graph(app, tools.values(), problems)
    graph = _override(graph, overrides or {}, consumers, problems)
    graph.check(consumers, problems)
    _check_outside_calls(graph, outside_calls, problems)

    toolbox = _by_name("tool", [(label(target), tool) for target, tool in tools.items()], problems)
    listed = [(agent.name, agents[agent]) for agent in agents if agent in app.agents]
    agents_by_name = _by_name("agent", listed, problems)
    problems.raise_if_any()
    return AppDefinition(
        name=app.name,
        tools=toolbox,
        agents=agents_by_name,
        graph=graph.used_by(consumers),
        contract=app.contract,
        authenticator=app.authenticator,
        readiness_checks=checks,
        declared_agents=agents,
    )


def _define_tools(
    app: App, agents: list[Agent], problems: Problems
) -> dict[object, tuple[ToolDefinition, Factory]]:
    attached = [tool for agent in agents if isinstance(agent, Agent) for tool in agent.tools]
    tools: dict[object, tuple[ToolDefinition, Factory]] = {}
    for target in (*app.tools, *attached):
        with problems.gathering():
            if not callable(target) or target not in tools:
                tools[target] = define_tool(target)
    return tools


def _by_name(kind: str, items: list[tuple[str, NamedT]], problems: Problems) -> dict[str, NamedT]:
    owners: dict[str, str] = {}
    for owner, item in items:
        key = name_key(item.name)
        if key in owners:
            problems.add(
                f"{owners[key]} and {owner} share the {kind} name {key!r}, ignoring case. "
                "Rename one."
            )
        owners[key] = owner
    return dict(sorted({name_key(item.name): item for _, item in items}.items()))


def _graph(app: App, tools: Iterable[ToolDefinition], problems: Problems) -> Graph:
    sources = dict.fromkeys(source for tool in tools for source in tool.options.default_services)
    defaults = [partial(service_factory, source, None, "app") for source in sources]
    return Graph(_by_type(defaults, problems) | _by_type(app._services, problems), _GIVEN)


def _by_type(services: Iterable[Callable[[], Factory]], problems: Problems) -> dict[Any, Factory]:
    factories: dict[Any, Factory] = {}
    for read in services:
        with problems.gathering():
            factory = read()
            provided = label(factory.provides)
            if factory.provides in _GIVEN:
                raise StartupError(f"Toolwire provides {provided} itself. Remove {factory.name}.")
            if other := factories.get(factory.provides):
                raise StartupError(
                    f"{other.name} and {factory.name} both provide {provided}. "
                    "Remove one, or tell them apart with NewType."
                )
            factories[factory.provides] = factory
    return factories


def _override(
    graph: Graph, overrides: Mapping[Any, object], consumers: list[Factory], problems: Problems
) -> Graph:
    if not overrides:
        return graph
    needed = {need.type for user in (*consumers, *graph.factories.values()) for need in user.needs}
    for key in overrides:
        if key not in needed and key not in graph.factories:
            problems.add(f"{label(key)} is overridden, but the app neither provides nor needs it.")
    values = {key: value_factory(value, key) for key, value in overrides.items()}
    return Graph({**graph.factories, **values}, _GIVEN).used_by(consumers)


def _check_outside_calls(graph: Graph, consumers: list[Factory], problems: Problems) -> None:
    """For consumers that run where there is no tool call."""
    for consumer in consumers:
        for factory in (consumer, *graph.used_by([consumer]).factories.values()):
            if any(need.type is ToolContext for need in factory.needs):
                problems.add(
                    f"{factory.name} needs ToolContext, but {consumer.name} runs outside any "
                    "tool call. Ask for Principal, or remove that dependency."
                )
