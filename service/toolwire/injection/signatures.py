"""Reads anything that can be called: a function, a method, a partial, a class or an object."""

import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, get_origin

from typing_extensions import Format, get_annotations

from toolwire.errors import StartupError
from toolwire.injection.annotations import Unresolved, ancestors, fill, resolve

# From Python 3.14, reading a signature evaluates its annotations unless it is told not to.
_UNEVALUATED: dict[str, Any] = (
    {"annotation_format": Format.FORWARDREF} if sys.version_info >= (3, 14) else {}
)
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


def layers(target: Any) -> Iterator[Any]:
    """The target, then what it wraps, down to the function or class that declares it."""
    yield target
    if isinstance(target, partial):
        yield from layers(target.func)
    elif inspect.ismethod(target):
        yield from layers(target.__func__)
    elif inspect.isclass(origin := get_origin(target)):
        yield origin
    elif inspect.isclass(target):
        return
    elif hasattr(target, "__wrapped__"):
        yield from layers(target.__wrapped__)
    elif callable(target) and not inspect.isroutine(target):
        yield from layers(type(target).__call__)


def label(thing: object) -> str:
    """The name that a user knows it by. Never an object's repr, which may hold a secret."""
    if isinstance(thing, partial):
        return label(thing.func)
    if get_origin(thing) is not None or not (callable(thing) or hasattr(thing, "__name__")):
        return repr(thing).replace("typing.", "")
    name = str(getattr(thing, "__name__", type(thing).__name__))
    path = getattr(thing, "__qualname__", "").split(".")
    is_method = (
        inspect.isroutine(thing) and path[-1] == name and path[-2:-1] not in ([], ["<locals>"])
    )
    return ".".join(path[-2:]) if is_method else name


def raw_signature(target: Callable[..., Any]) -> inspect.Signature:
    """Without the keywords that a partial has bound, which nothing may set again."""
    try:
        signature = inspect.signature(get_origin(target) or target, **_UNEVALUATED)
    except (TypeError, ValueError) as error:
        raise StartupError(
            f"The signature of {label(target)} cannot be read. If it is a partial, check what it "
            "binds. If not, wrap it in an annotated function."
        ) from error
    bound = {key for each in layers(target) if isinstance(each, partial) for key in each.keywords}
    return signature.replace(
        parameters=[p for p in signature.parameters.values() if p.name not in bound]
    )


def typed_signature(target: Callable[..., Any], owner: Any = None) -> inspect.Signature:
    """Each annotation is resolved, or is `Unresolved`. `owner` is an unbound method's class."""
    signature = raw_signature(target)
    declared = list(layers(target))[-1]
    owner = owner or owner_of(target)
    function = list(layers(declared.__init__))[-1] if inspect.isclass(declared) else declared
    nearby = {each.__name__: each for each in getattr(function, "__type_params__", ())}
    arguments: dict[Any, Any] = {}
    for cls, its_arguments in reversed(list(ancestors(owner))):
        nearby |= {cls.__name__: cls, **vars(cls)}
        nearby |= {each.__name__: each for each in getattr(cls, "__type_params__", ())}
        if getattr(function, "__name__", "") in vars(cls):
            arguments = its_arguments

    def typed(name: str, annotation: Any) -> Any:
        if annotation is signature.empty:
            return annotation
        return fill(resolve(annotation, _globals_for(name, declared, function), nearby), arguments)

    return signature.replace(
        parameters=[
            parameter.replace(annotation=typed(name, parameter.annotation))
            for name, parameter in signature.parameters.items()
        ],
        return_annotation=typed("return", signature.return_annotation),
    )


def owner_of(target: Any) -> Any:
    """The class that is called, or that the method or the callable object belongs to."""
    for layer in layers(target):
        if inspect.isclass(get_origin(layer) or layer):
            return layer
        if inspect.ismethod(layer):
            bound = layer.__self__
            return (
                bound if inspect.isclass(bound) else getattr(bound, "__orig_class__", type(bound))
            )
        if not (inspect.isroutine(layer) or isinstance(layer, partial)):
            return type(layer)
    return None


def _globals_for(name: str, declared: Any, function: Any) -> dict[str, Any]:
    """Those of the module in which a parameter's annotation was written."""
    home = declared
    if inspect.isclass(declared) and dataclasses.is_dataclass(declared):
        # Its generated __init__ repeats the annotations of bases in other modules.
        bases = (
            b for b in declared.__mro__ if name in get_annotations(b, format=Format.FORWARDREF)
        )
        home = next(bases, declared)
    if home is declared and inspect.isfunction(function):
        return function.__globals__
    return getattr(sys.modules.get(getattr(home, "__module__", "")), "__dict__", {})


def named_parameters(signature: inspect.Signature) -> list[inspect.Parameter]:
    return [each for each in signature.parameters.values() if each.kind not in _VARIADIC]


def parameter_fault(owner: str, parameter: inspect.Parameter) -> str | None:
    """Toolwire finds each argument by its type, and passes it by name."""
    where = f"{owner}'s parameter {parameter.name!r}"
    if parameter.annotation is parameter.empty:
        return f"{where} has no type. Annotate it."
    if isinstance(parameter.annotation, Unresolved):
        return unresolved_fault(where, parameter.annotation)
    if parameter.kind is parameter.POSITIONAL_ONLY:
        return f"{where} is positional-only. Remove the '/'."
    return None


def unresolved_fault(where: str, annotation: Unresolved) -> str:
    return (
        f"{where} has an annotation that cannot be resolved ({annotation.cause}). "
        "Import or define that type at the top level of its module."
    )
