"""What each factory makes and needs, read from its signature, and whether all can be built."""

import contextlib
import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from typing_extensions import is_protocol

from toolwire.errors import Problems, StartupError

T = TypeVar("T")
ScopeName = Literal["app", "call"]

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
_INJECTED = object()

Inject: TypeAlias = Annotated[T, _INJECTED]
"""Marks a function tool's parameter as a service. Callers can neither see nor set it."""


def is_injected(annotation: Any) -> bool:
    if get_origin(annotation) in (Union, UnionType):
        return any(is_injected(member) for member in get_args(annotation))
    return _INJECTED in getattr(annotation, "__metadata__", ())


def service_type(annotation: Any) -> Any:
    """The type that an annotation asks for: `Inject[Pool | None]` asks for `Pool`."""
    if get_origin(annotation) is Annotated:
        return service_type(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        if len(members) == 1:
            return service_type(members[0])
    return annotation


@dataclass(frozen=True)
class Need:
    """A parameter that a service fills."""

    parameter: str
    type: Any
    optional: bool


def needs_of(target: object, parameters: Iterable[inspect.Parameter]) -> tuple[Need, ...]:
    wanted = [p for p in parameters if p.annotation is not p.empty or p.default is p.empty]
    require_keywords(target, wanted)
    return tuple(Need(p.name, service_type(p.annotation), p.default is not p.empty) for p in wanted)


@dataclass(frozen=True, kw_only=True)
class Factory:
    """Something to call with injected arguments."""

    name: str
    make: Callable[..., Any]
    needs: tuple[Need, ...] = ()
    provides: Any = None
    scope: ScopeName = "call"
    # How to get the value from `make`: take it as it is, run it in a thread (a constructor may
    # block too), await it, or enter it.
    kind: Literal["instant", "constructor", "blocking", "async", "context", "async_context"]


def value_factory(value: object, provides: Any) -> Factory:
    provides = service_type(provides or type(value))
    name = f"the {label(provides)} value"
    return Factory(name=name, make=lambda: value, provides=provides, scope="app", kind="instant")


def service_factory(source: Callable[..., Any], provides: Any, scope: ScopeName) -> Factory:
    name = label(source)
    if not callable(source):
        kind = label(type(source))
        raise StartupError(f"app.provide got an instance of {kind}. Use app.provide_value.")
    if scope not in get_args(ScopeName):
        raise StartupError(f"{name} has the scope {scope!r}. Use 'app' or 'call'.")
    if inspect.isclass(source) and (inspect.isabstract(source) or is_protocol(source)):
        raise StartupError(f"{name} is abstract. Write app.provide(Concrete, provides={name}).")
    return describe(source, provides or _product_of(source), scope)


def describe(
    source: Callable[..., Any], provides: Any = None, scope: ScopeName = "call"
) -> Factory:
    make, kind = _how_to_call(source)
    needs = needs_of(source, typed_signature(source).parameters.values())
    return Factory(
        name=label(source),
        make=make,
        needs=needs,
        provides=service_type(provides),
        scope=scope,
        kind=kind,
    )


def _product_of(source: Callable[..., Any]) -> Any:
    if inspect.isclass(source):
        return source
    returned = typed_signature(source).return_annotation
    if _how_to_call(source)[1] in ("context", "async_context"):
        returned = next(iter(get_args(returned)), None)
    if returned in (None, NoneType, inspect.Signature.empty):
        raise StartupError(
            f"{label(source)} does not say what it makes. Annotate its return type "
            "(Iterator[T] or AsyncIterator[T] for a generator), or pass provides=."
        )
    return returned


def _how_to_call(source: Callable[..., Any]) -> tuple[Callable[..., Any], Any]:
    if inspect.isasyncgenfunction(source):
        return contextlib.asynccontextmanager(source), "async_context"
    if inspect.isgeneratorfunction(source):
        return contextlib.contextmanager(source), "context"
    # A generator that contextlib has already wrapped.
    if inspect.isasyncgenfunction(inspect.unwrap(source)):
        return source, "async_context"
    if inspect.isgeneratorfunction(inspect.unwrap(source)):
        return source, "context"
    if inspect.iscoroutinefunction(source):
        return source, "async"
    if not inspect.isclass(source):
        return source, "blocking"
    has_code = (source.__new__, source.__init__) != (object.__new__, object.__init__)
    return source, "constructor" if has_code else "instant"


def label(thing: object) -> str:
    """The name that a user knows a class, function or type by."""
    if get_origin(thing) is None and (name := getattr(thing, "__name__", None)):
        return str(name)
    return repr(thing).replace("typing.", "")


def typed_signature(target: Callable[..., Any]) -> inspect.Signature:
    """The signature with its annotations evaluated, and without `*args` and `**kwargs`."""
    try:
        signature = inspect.signature(target, eval_str=True)
        # Only get_type_hints resolves a quoted name inside a type, as in Inject["Pool"].
        hints = get_type_hints(target, include_extras=True) if inspect.isroutine(target) else {}
    except (NameError, AttributeError) as error:
        raise StartupError(
            f"{label(target)} has an annotation that cannot be resolved ({error}). "
            "Import or define that type at the top level of its module."
        ) from error
    except (TypeError, ValueError) as error:
        raise StartupError(
            f"The signature of {label(target)} cannot be read. Wrap it in an annotated function."
        ) from error
    return signature.replace(
        parameters=[
            parameter.replace(annotation=hints.get(name, parameter.annotation))
            for name, parameter in signature.parameters.items()
            if parameter.kind not in _VARIADIC
        ],
        return_annotation=hints.get("return", signature.return_annotation),
    )


def require_keywords(target: object, parameters: list[inspect.Parameter]) -> None:
    """Toolwire finds each argument by its type and passes it by name."""
    faults = []
    for parameter in parameters:
        where = f"{label(target)}'s parameter {parameter.name!r}"
        if parameter.annotation is parameter.empty:
            faults.append(f"{where} has no type. Annotate it.")
        elif parameter.kind is parameter.POSITIONAL_ONLY:
            faults.append(f"{where} is positional-only. Remove the '/'.")
    if faults:
        raise StartupError(*faults)


@dataclass(frozen=True)
class Graph:
    """The app's services, by the type that each provides."""

    factories: Mapping[Any, Factory]
    # The types that no factory makes, because whoever opens a scope hands them to it.
    given: Mapping[Any, ScopeName]

    def supplies(self, need: Need) -> bool:
        return need.type in self.factories or need.type in self.given

    def used_by(self, consumers: Iterable[Factory]) -> "Graph":
        """The part of the graph that these consumers reach."""
        reached: set[Any] = set()
        pending = [need.type for consumer in consumers for need in consumer.needs]
        while pending:
            key = pending.pop()
            if key in self.factories and key not in reached:
                reached.add(key)
                pending += [need.type for need in self.factories[key].needs]
        return Graph({k: f for k, f in self.factories.items() if k in reached}, self.given)

    def in_build_order(self) -> list[Factory]:
        order = TopologicalSorter(self._edges()).static_order()
        return [self.factories[key] for key in order if key in self.factories]

    def check(self, consumers: Iterable[Factory], problems: Problems) -> None:
        for factory in (*consumers, *self.factories.values()):
            for need in factory.needs:
                self._check_need(factory, need, problems)
        self._check_cycles(problems)

    def _check_need(self, factory: Factory, need: Need, problems: Problems) -> None:
        name, needed = factory.name, label(need.type)
        if not self.supplies(need):
            if not need.optional:
                problems.add(
                    f"{name} needs {needed}, but nothing provides it. Add app.provide({needed})."
                )
        elif factory.scope == "app" and self.scope_of(need.type) == "call":
            problems.add(
                f"{name} lives as long as the app, but needs {needed}, which lives for one call. "
                f"Give {name} the call scope, or remove that dependency."
            )

    def scope_of(self, key: Any) -> ScopeName:
        return self.given.get(key) or self.factories[key].scope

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
