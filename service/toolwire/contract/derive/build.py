"""Builds an app's contract, keeping the names and numbers of the one that is locked."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from toolwire.agents.definition import AgentDefinition
from toolwire.contract import names
from toolwire.contract.derive.layout import BodySpec, lay_out, renumber
from toolwire.contract.derive.layout_change import carry_numbers_over
from toolwire.contract.derive.shared_layout import lay_out_shared
from toolwire.contract.derive.spelling import Siblings, distinct
from toolwire.contract.model import Agent, AgentTool, Body, Contract, Method, Types
from toolwire.contract.names import Namespace, candidates
from toolwire.contract.proto import agents_file
from toolwire.definition import AppDefinition
from toolwire.errors import StartupError
from toolwire.tooling.definition import ToolDefinition

_KEY_NOTE = "\n\nA call needs idempotency-key metadata. A repeat gets the first one's outcome."


def build(app: AppDefinition, locked: Contract | None, *, keep_absent: bool) -> Contract:
    """A locked tool or agent that the app lacks keeps its methods, or else is marked removed."""
    package = f"{names.snake(app.name)}.v1"
    if package == "toolwire.v1":
        raise StartupError(
            f"An app named {app.name!r} would serve toolwire.v1.ToolService, which is the generic "
            "API. Rename the app."
        )
    is_shared = _shares_types(app, locked)
    locked = locked or Contract(package=package, tools={})
    layout_changed = (locked.shared is not None) != is_shared
    tool_names, agent_names = _method_names(app, locked, is_shared)
    wanted = dict(_body_specs(app, locked, tool_names, agent_names))
    contract = Contract(package=package, tools={}, renamed=locked.renamed)
    bodies: dict[str, Body] = {}
    if is_shared:
        taken = _names_in_package(locked, list(agent_names.values()))
        named, contract.shared = lay_out_shared(wanted, locked.shared or Types(), taken, app.name)
        bodies |= named
    else:
        bodies |= {name: lay_out(name, each) for name, each in wanted.items()}
    if layout_changed:
        # `File` has fixed numbers, so it neither gives nor takes any.
        carry_numbers_over(
            (locked.root(each.locked), contract.root(bodies[name]))
            for name, each in wanted.items()
            if each.locked and "file" not in (each.locked, bodies[name])
        )
        # What is absent or removed has its types in the other layout, so it cannot be kept.
        locked = locked.only(app.tools, app.agents)

    absent = {} if keep_absent else {"removed": True}
    tools = {key: method.model_copy(update=absent) for key, method in locked.tools.items()}
    tools |= {key: _method(tool, tool_names[key], bodies) for key, tool in app.tools.items()}
    left_out = locked.methods.keys() - app.tools.keys() if keep_absent else set()
    agents = {key: agent.model_copy(update=absent) for key, agent in locked.agents.items()}
    for key, agent in app.agents.items():
        agents[key] = _agent(agent, agent_names[key], bodies, locked.agents.get(key), left_out)
    contract.tools, contract.agents = dict(sorted(tools.items())), dict(sorted(agents.items()))
    if contract.shared is not None:
        _finish_shared(contract, contract.shared, locked.shared or Types())
    return contract


def _shares_types(app: AppDefinition, locked: Contract | None) -> bool:
    if app.shared_types is not None:
        return app.shared_types
    return locked is None or locked.shared is not None


def _method_names(
    app: AppDefinition, locked: Contract, is_shared: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Those of the tools and of the agents. Locked names win a clash, and then tools'."""

    def of_tool(name: str) -> list[str]:
        return [f"{name}Request", f"{name}Response"]

    def of_agent(name: str) -> list[str]:
        return agents_file.own_names(name, with_bodies=not is_shared)

    tools = {key: method.name for key, method in locked.tools.items()}
    agents = {key: agent.name for key, agent in locked.agents.items()}
    name_groups = [*map(of_tool, tools.values()), *map(of_agent, agents.values())]
    taken = Namespace(name for group in name_groups for name in group)
    usual, others = _usual_names(app.tools, partial(names.pascal, fallback="tool"))
    for key in (key for key in app.tools if key not in tools):
        tools[key] = taken.claim_all(others.unlike(candidates(usual[key]), usual[key]), of_tool)
    for name in _top_names(locked.shared or Types()):
        taken.add(name)
    usual, others = _usual_names(app.agents, partial(names.pascal, fallback="agent"))
    for key in (key for key in app.agents if key not in agents):
        options = candidates(usual[key], f"{usual[key]}Agent")
        agents[key] = taken.claim_all(others.unlike(options, usual[key]), of_agent)
    return tools, agents


def _usual_names(
    named: Mapping[str, ToolDefinition | AgentDefinition], spell: Callable[[str], str]
) -> tuple[dict[str, str], Siblings]:
    spelt = list(map(spell, distinct([each.name for each in named.values()])))
    return dict(zip(named, spelt, strict=True)), Siblings(spelt)


def _body_specs(
    app: AppDefinition, locked: Contract, tool_names: dict[str, str], agent_names: dict[str, str]
) -> Iterator[tuple[str, BodySpec]]:
    for key, tool in app.tools.items():
        name, method = tool_names[key], locked.tools.get(key)
        request, response = (method.request, method.response) if method else (None, None)
        yield f"{name}Request", BodySpec(tool.input, "input", request)
        yield f"{name}Response", BodySpec(tool.item or tool.output, "output", response)
    for key, agent in app.agents.items():
        name, old = agent_names[key], locked.agents.get(key)
        if agent.context:
            yield f"{name}Context", BodySpec(agent.context, "input", old.context if old else None)
        if agent.output:
            yield f"{name}Output", BodySpec(agent.output, "output", old.output if old else None)


def _method(tool: ToolDefinition, name: str, bodies: dict[str, Body]) -> Method:
    options, rule = tool.options, tool.options.requires_approval
    level = "NO_SIDE_EFFECTS" if options.read_only else "IDEMPOTENT"
    return Method(
        name=name,
        scopes=sorted(set(options.scopes)),
        approval="sometimes" if callable(rule) else "always" if rule else "never",
        approval_scope=options.approval_scope or "",
        deduplicate=bool(options.deduplicate),
        streams=tool.item is not None,
        request=bodies[f"{name}Request"],
        response=bodies[f"{name}Response"],
        comment=tool.description + _KEY_NOTE * bool(options.deduplicate),
        deprecated=tool.is_deprecated,
        idempotency_level=level if options.is_repeatable else "",
    )


def _agent(
    agent: AgentDefinition,
    name: str,
    bodies: dict[str, Body],
    locked: Agent | None,
    left_out: set[str],
) -> Agent:
    before = locked or Agent(name=name)
    tools = [tool for tool in before.tools if tool.key in agent.tools or tool.key in left_out]
    numbers, reserved = renumber(before.tools, tools, before.reserved, agents_file.FIRST_TOOL)
    taken = Namespace([*names.RESERVED_FIELDS, *agents_file.event_fields()])
    suffixes = names.java_suffixes("object")
    for tool in tools:
        taken.add(tool.name, suffixes)
    known = {tool.key for tool in tools}
    usual, others = _usual_names(agent.tools, partial(names.snake, fallback="tool"))
    for key in (key for key in agent.tools if key not in known):
        options = candidates(usual[key], f"{usual[key]}_tool", separator="_")
        field = taken.claim(others.unlike(options, usual[key]), suffixes)
        tools.append(AgentTool(number=next(numbers), name=field, key=key))
    return Agent(
        name=name,
        scopes=sorted(set(agent.options.scopes)),
        context=bodies.get(f"{name}Context"),
        output=bodies.get(f"{name}Output"),
        tools=tools,
        reserved=reserved,
        comment=agent.options.description,
    )


def _names_in_package(locked: Contract, agents: list[str]) -> Namespace:
    """What a new class cannot be named. Those of agents.proto give way until they are locked."""
    taken = Namespace(names.RESERVED_IN_PACKAGE)
    used = [name for agent in agents for name in agents_file.own_names(agent, with_bodies=False)]
    for usual in agents_file.common_types() if locked.agents else ():
        used += agents_file.names_taken_by(usual, locked.renamed.get(usual, usual))
    for name in (*used, *_top_names(locked.shared or Types())):
        taken.add(name, ["OrBuilder"])
    return taken


def _finish_shared(contract: Contract, shared: Types, locked: Types) -> None:
    """Keeps the types of absent tools and agents, and names agents.proto's around the classes."""
    bodies = [body for _, entry in contract.entries() for body in entry.bodies().values()]
    table = Types(messages=locked.messages | shared.messages, enums=locked.enums | shared.enums)
    used = table.reached_from(map(str, bodies))
    shared.messages = dict(sorted(used.messages.items()))
    shared.enums = dict(sorted(used.enums.items()))
    taken, renamed = Namespace(_top_names(shared)), {}
    for usual in agents_file.common_types() if contract.agents else ():
        options = candidates(contract.renamed.get(usual, usual), f"Agent{usual}")
        renamed[usual] = taken.claim_all(options, partial(agents_file.names_taken_by, usual))
    contract.renamed = {usual: name for usual, name in renamed.items() if name != usual}


def _top_names(shared: Types) -> list[str]:
    """An enum's values are in the same scope as the enum."""
    values = [v.name for name, enum in shared.enums.items() if "." not in name for v in enum.values]
    return [name for name in (*shared.messages, *shared.enums, *values) if "." not in name]
