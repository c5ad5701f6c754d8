"""Which service fills each need, and whether all of them can be built."""

import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from graphlib import CycleError, TopologicalSorter
from types import UnionType
from typing import Any, TypeVar, Union, get_origin

from toolwire.errors import Problems
from toolwire.injection.annotations import Unresolved, plain_type
from toolwire.injection.factories import Factory, Need, ScopeName, is_abstract, value_factory
from toolwire.injection.signatures import label, unresolved_fault


@dataclass(frozen=True)
class Graph:
    """The app's services, by the type that each provides."""

    factories: Mapping[Any, Factory]
    # The types that no factory makes, because whoever opens a scope hands them to it.
    given: Mapping[Any, ScopeName]
    # Those of them that are a run's context, and so are handed only to that run's scopes.
    contexts: frozenset[Any] = frozenset()
    # The contexts that a factory needs without having a parameter for them.
    indirect_needs: Mapping[Factory, frozenset[Any]] = field(default_factory=dict)

    def key_of(self, wanted: Any) -> Any:
        """The type that a service is known by here, which may be under an alias, or None."""
        if wanted in self.factories or wanted in self.given:
            return wanted
        if (plain := plain_type(wanted)) is not wanted:
            return plain if plain in self.factories or plain in self.given else None
        aliases = [key for key in self.factories if plain_type(key) == wanted]
        return aliases[0] if len(aliases) == 1 else None

    def with_values(self, values: Mapping[Any, object]) -> "Graph":
        """The graph with these objects in place of the services of their types."""
        keys = {self.key_of(wanted) or wanted: value for wanted, value in values.items()}
        replaced = {key: value_factory(value, key) for key, value in keys.items()}
        return replace(self, factories={**self.factories, **replaced})

    def suppliers(self, factory: Factory) -> dict[str, Any]:
        """The key of the service for each parameter that has one."""
        keys = {need.parameter: self.key_of(need.type) for need in factory.needs}
        return {parameter: key for parameter, key in keys.items() if key is not None}

    def used_by(self, consumers: Iterable[Factory]) -> "Graph":
        """The part of the graph that these consumers reach."""
        reached: set[Any] = set()
        pending = [key for consumer in consumers for key in self.suppliers(consumer).values()]
        while pending:
            key = pending.pop()
            if key in self.factories and key not in reached:
                reached.add(key)
                pending += self.suppliers(self.factories[key]).values()
        return replace(self, factories={k: f for k, f in self.factories.items() if k in reached})

    def contexts_needed(self, consumers: Sequence[Factory]) -> frozenset[Any]:
        """The contexts that these cannot be built without, at any depth."""
        needed: set[Any] = set()
        pending = list(consumers)
        for factory in pending:
            needed |= self.indirect_needs.get(factory, frozenset())
            for key in (self.key_of(need.type) for need in factory.needs if not need.optional):
                if key in self.contexts:
                    needed.add(key)
                elif key in self.factories and self.factories[key] not in pending:
                    pending.append(self.factories[key])
        return frozenset(needed)

    def keeps_thread(self, consumers: Sequence[Factory]) -> bool:
        """Whether a call of these is a `def` one, or ends with a blocking teardown."""
        services = self.used_by(consumers).factories.values()
        return any(consumer.kind == "blocking" for consumer in consumers) or any(
            service.kind == "context" and service.scope == "call" for service in services
        )

    def scope_of(self, key: Any) -> ScopeName:
        return self.given.get(key) or self.factories[key].scope

    def in_build_order(self) -> list[Factory]:
        order = TopologicalSorter(self._edges()).static_order()
        return [self.factories[key] for key in order if key in self.factories]

    def check(self, consumers: Iterable[Factory], problems: Problems) -> None:
        for factory in (*consumers, *self.factories.values()):
            for fault in (*factory.faults, *(self._fault(factory, n) for n in factory.needs)):
                if fault:
                    problems.add(fault)
        self._check_cycles(problems)

    def _fault(self, factory: Factory, need: Need) -> str | None:
        name, where = factory.name, f"{factory.name}'s parameter {need.parameter!r}"
        if isinstance(need.type, Unresolved):
            # It keeps its default, unless that may be in place of a service.
            is_meant = need.type.missing_name in [label(k) for k in (*self.factories, *self.given)]
            return unresolved_fault(where, need.type) if is_meant else None
        if (key := self.key_of(need.type)) is None:
            return None if need.optional and need.marker is None else _missing(factory, need)
        if factory.scope == "app" and self.scope_of(key) == "call":
            return (
                f"{name} lives as long as the app, but needs {label(key)}, which lives for one "
                f"call. Give {name} the call scope, or remove that dependency."
            )
        return None

    def ignored_dependencies(self, consumers: Iterable[Factory]) -> Iterator[str]:
        """Finds each `Depends(...)` that would not run. It may well be a guard."""
        for factory in (*consumers, *self.factories.values()):
            for need in factory.needs:
                key, asked = self.key_of(need.type), getattr(need.marker, "dependency", None)
                where = f"{factory.name}'s parameter {need.parameter!r}"
                if key is None:  # `check` reports it.
                    continue
                if asked and asked != getattr(self.factories.get(key), "make", None):
                    yield (
                        f"{where} depends on {label(asked)}, which would never run, since "
                        f"{label(key)} comes from elsewhere. Write app.provide({label(asked)}) in "
                        "that one's place, or remove the marker."
                    )
                elif getattr(need.marker, "scopes", None):
                    yield (
                        f"{where} asks for scopes, which Toolwire would not check there. Give "
                        "them to @tool(scopes=...), and write Depends(...)."
                    )

    def _check_cycles(self, problems: Problems) -> None:
        edges = self._edges()
        while True:
            try:
                return TopologicalSorter(edges).prepare()
            except CycleError as error:
                cycle = error.args[1]
                path = " needs ".join(self.factories[key].name for key in reversed(cycle))
                problems.add(f"{path}. Remove one of these dependencies to break the cycle.")
                del edges[cycle[0]]

    def _edges(self) -> dict[Any, list[Any]]:
        return {key: list(self.suppliers(f).values()) for key, f in self.factories.items()}


def is_standard(cls: Any) -> bool:
    """Whether a type is Python's own, such as str, and so says nothing of what a value is for."""
    return getattr(cls, "__module__", "").partition(".")[0] in sys.stdlib_module_names


def _missing(factory: Factory, need: Need) -> str:
    wanted = plain_type(need.type)
    needed, where = label(wanted), f"{factory.name}'s parameter {need.parameter!r}"
    if need.marker is not None:
        return (
            f"{where} has {label(type(need.marker))}(...), which Toolwire does not run. Give the "
            "value a type of its own, and pass the function that makes it to app.provide."
        )
    if isinstance(wanted, TypeVar) or get_origin(wanted) in (Union, UnionType):
        return f"{where} asks for {needed}. Name the type of one service, as in Inject[Payments]."
    if is_abstract(wanted):
        fix = f"Add app.provide(Concrete, provides={needed})."
    elif inspect.isclass(wanted) and not is_standard(wanted):
        fix = f"Add app.provide({needed})."
    elif is_standard(wanted) and inspect.isclass(factory.make) and factory.provides:
        fix = f"Provide a function that returns a {factory.name}, and set {need.parameter!r} there."
    else:
        fix = f"Provide a function that returns one, or use provide_value(..., provides={needed})."
    return f"{factory.name} needs {needed}, but nothing provides it. {fix}"
