"""What each factory makes and needs, read from its signature."""

import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from types import NoneType
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from typing_extensions import is_protocol

from toolwire.errors import Problems, StartupError
from toolwire.injection.annotations import (
    Unresolved,
    foreign_marker,
    is_inject_marker,
    markers_of,
    plain_type,
    service_type,
)
from toolwire.injection.signatures import (
    label,
    layers,
    named_parameters,
    owner_of,
    parameter_fault,
    typed_signature,
    unresolved_fault,
)

ScopeName = Literal["app", "call"]
# How to get the value from a factory: take it as it is, run it in a thread, await it, or enter it.
# A constructor, or a plain decorator on an async function, is "brief": it runs in a thread because
# it may block, but the work is not its own.
Kind = Literal["instant", "brief", "blocking", "async", "context", "async_context"]


@dataclass(frozen=True)
class Need:
    """A parameter that a service fills."""

    parameter: str
    type: Any
    optional: bool = False
    # Another framework's marker on the parameter, such as Depends(...). Toolwire never runs it.
    marker: Any = None


@dataclass(frozen=True, kw_only=True, eq=False)
class Factory:
    """Something to call with injected arguments."""

    name: str
    make: Callable[..., Any]
    kind: Kind
    needs: tuple[Need, ...] = ()
    provides: Any = None
    scope: ScopeName = "call"
    # Why it cannot be called. It stays in the graph, so that nobody is told to provide it again.
    faults: tuple[str, ...] = ()


def describe(
    source: Callable[..., Any], parameters: Iterable[inspect.Parameter] | None = None
) -> Factory:
    """`parameters` are those to inject, if not all."""
    name, needs, faults = label(source), [], []
    for parameter in (
        named_parameters(typed_signature(source)) if parameters is None else parameters
    ):
        annotation, default = parameter.annotation, parameter.default
        marker = foreign_marker([default, *markers_of(annotation)])
        is_marked = foreign_marker([default]) is not None or is_inject_marker(default)
        is_optional = default is not parameter.empty and not is_marked
        fault = parameter_fault(name, parameter)
        if fault is None or (is_optional and isinstance(annotation, Unresolved)):
            needs.append(Need(parameter.name, service_type(annotation), is_optional, marker))
        elif not is_optional or annotation is not parameter.empty:
            faults.append(fault)
    return Factory(
        name=name, make=source, kind=kind_of(source), needs=tuple(needs), faults=tuple(faults)
    )


def middleware_of(sources: Iterable[Any], first: str, problems: Problems) -> tuple[Factory, ...]:
    """For functions that take `first` and `call_next`, and then services."""
    factories = []
    for source in sources:
        with problems.gathering():
            factories.append(_middleware(source, first))
    return tuple(factories)


def _middleware(source: Any, first: str) -> Factory:
    form = f"Write it as async def name({first}, call_next), with any services after those."
    if not callable(source):
        raise StartupError(f"An instance of {label(type(source))} is listed as middleware. {form}")
    if inspect.isclass(source) or kind_of(source) not in ("async", "brief"):
        raise StartupError(f"The middleware {label(source)} is not an async function. {form}")
    signature = typed_signature(source)
    try:
        given = signature.bind_partial(first, "call_next").arguments
    except TypeError:
        raise StartupError(f"The middleware {label(source)} lacks a parameter. {form}") from None
    services = [each for each in named_parameters(signature) if each.name not in given]
    return replace(describe(source, services), kind="async")


def value_factory(value: object, provides: Any) -> Factory:
    provides = service_type(provides or type(value))
    name = f"the {label(provides)} value"
    return Factory(name=name, make=lambda: value, provides=provides, scope="app", kind="instant")


def service_factory(source: Callable[..., Any], provides: Any, scope: ScopeName) -> Factory:
    if not callable(source):
        fault = f"app.provide got an instance of {label(type(source))}. Use app.provide_value."
        return replace(value_factory(source, provides), faults=(fault,))
    factory, cls = describe(source), get_origin(source) or source
    name, faults = factory.name, list(factory.faults)
    if inspect.isclass(cls):
        faults = [f"{fault} Or provide a function that returns a {name}." for fault in faults]
    if is_abstract(cls):
        faults = [f"{name} is abstract. Write app.provide(Concrete, provides={name})."]
    if scope not in get_args(ScopeName):
        faults.append(f"{name} has the scope {scope!r}. Use 'app' or 'call'.")
    provides = service_type(provides or _product_of(source, factory.kind))
    return replace(factory, provides=provides, scope=scope, faults=tuple(faults))


def is_abstract(cls: Any) -> bool:
    return inspect.isclass(cls) and (inspect.isabstract(cls) or is_protocol(cls))


def kind_of(source: Callable[..., Any]) -> Kind:
    is_decorated = False
    for layer in layers(source):
        if inspect.isasyncgenfunction(layer):
            return "async_context"
        if inspect.isgeneratorfunction(layer):
            return "context"
        if inspect.iscoroutinefunction(layer):
            return "brief" if is_decorated else "async"
        if inspect.isclass(layer) and not get_origin(layer):
            has_code = (layer.__new__, layer.__init__) != (object.__new__, object.__init__)
            return "brief" if has_code or is_decorated else "instant"
        is_decorated = is_decorated or inspect.isfunction(layer)
    return "blocking"


def _product_of(source: Callable[..., Any], kind: Kind) -> Any:
    if inspect.isclass(list(layers(source))[-1]):
        return owner_of(source)
    returned = typed_signature(source).return_annotation
    if isinstance(returned, Unresolved):
        raise StartupError(unresolved_fault(f"{label(source)}'s return type", returned))
    if kind in ("context", "async_context"):
        returned = next(iter(get_args(plain_type(returned))), None)
    if returned is Self:
        returned = owner_of(source)
    if returned in (None, NoneType, inspect.Signature.empty) or isinstance(returned, TypeVar):
        raise StartupError(
            f"{label(source)} does not say what it makes. Annotate its return type "
            "(Iterator[T] or AsyncIterator[T] for a generator), or pass provides=."
        )
    return returned
