"""Checks that every service can be built, before any is."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

from toolwire.access.identity import Principal
from toolwire.errors import Problems
from toolwire.injection.factories import Factory, Need, label
from toolwire.tooling.context import ToolContext

# The invoker puts these in the call scope itself.
BUILT_IN = (Principal, ToolContext)


@dataclass(frozen=True)
class Graph:
    """The app's services, by the type that each provides."""

    factories: Mapping[Any, Factory]

    def supplies(self, need: Need) -> bool:
        return need.type in self.factories or need.type in BUILT_IN

    def used_by(self, consumers: Iterable[Factory]) -> "Graph":
        """The part of the graph that these consumers reach."""
        reached: set[Any] = set()
        pending = [need.type for consumer in consumers for need in consumer.needs]
        while pending:
            key = pending.pop()
            if key in self.factories and key not in reached:
                reached.add(key)
                pending += [need.type for need in self.factories[key].needs]
        return Graph({k: f for k, f in self.factories.items() if k in reached})

    def in_build_order(self) -> list[Factory]:
        order = TopologicalSorter(self._edges()).static_order()
        return [self.factories[key] for key in order if key in self.factories]

    def check(self, consumers: Iterable[Factory], problems: Problems) -> None:
        for factory in (*consumers, *self.factories.values()):
            for need in factory.needs:
                self._check_need(factory, need, problems)
        self._check_cycles(problems)

    def check_outside_calls(self, consumers: Iterable[Factory], problems: Problems) -> None:
        """For consumers that run where there is no tool call."""
        for consumer in consumers:
            for factory in (consumer, *self.used_by([consumer]).factories.values()):
                if any(need.type is ToolContext for need in factory.needs):
                    problems.add(
                        f"{factory.name} needs ToolContext, but {consumer.name} runs outside any "
                        "tool call. Ask for Principal, or remove that dependency."
                    )

    def _check_need(self, factory: Factory, need: Need, problems: Problems) -> None:
        name, needed = factory.name, label(need.type)
        if not self.supplies(need):
            if not need.optional:
                problems.add(
                    f"{name} needs {needed}, but nothing provides it. Add app.provide({needed})."
                )
        elif factory.scope == "app" and (
            need.type in BUILT_IN or self.factories[need.type].scope == "call"
        ):
            problems.add(
                f"{name} lives as long as the app, but needs {needed}, which lives for one call. "
                f"Give {name} the call scope, or remove that dependency."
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
        return {key: [need.type for need in f.needs] for key, f in self.factories.items()}
