"""What an annotation says, through its forward references, aliases, `Annotated` and unions.

Tools, factories, instructions and middleware all read theirs here.
"""

import ast
import dataclasses
import functools
import inspect
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from types import NoneType, SimpleNamespace, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NewType,
    TypeAlias,
    TypeVar,
    Union,
    get_args,
    get_origin,
    get_type_hints,
)

from pydantic import BaseModel
from typing_extensions import Format, get_annotations, get_original_bases, is_typeddict
from typing_inspection.typing_objects import is_typealiastype

T = TypeVar("T")

_INJECTED = object()

Inject: TypeAlias = Annotated[T, _INJECTED]
"""Marks a function tool's parameter as a service. Callers can neither see nor set it."""

# How other frameworks say that a value does not come from a request's arguments. They are known
# by package and class, so that none of them is imported. Any class named Depends is one too.
_FOREIGN_MARKERS = {
    "fastapi": {"Header", "Cookie"},
    "dependency_injector": {"Provide", "Provider", "Closing"},
    "dishka": {"_FromComponent"},
    "fast_depends": {"Dependant"},
    "langchain_core": {"InjectedToolArg"},
    "litestar": {"DependencyKwarg"},
    "uncalled_for": {"Dependency"},
}


@dataclasses.dataclass(frozen=True)
class Unresolved:
    """Stands for an annotation that cannot be evaluated."""

    cause: str
    missing_name: str | None = None


def resolve(annotation: Any, module: dict[str, Any], nearby: Mapping[str, Any] = {}) -> Any:
    """Evaluates the text in an annotation, or returns `Unresolved`.

    A name that the module's globals lack is sought in `nearby`, then among the imports that the
    module makes only for type checkers.
    """
    found: dict[str, Any] = {}
    holder = SimpleNamespace(__annotations__={"it": annotation})
    while True:
        try:
            resolved = get_type_hints(holder, module, found, include_extras=True)["it"]
            return _unaliased(resolved) and resolved  # An alias is evaluated only when it is read.
        except NameError as error:
            name = error.name or ""
            value = nearby.get(name) or _imported_for_checkers(name, module.get("__name__", ""))
            if value is None or name in found:
                return Unresolved(str(error), name)
            found[name] = value
        except Exception as error:  # An annotation is any expression.
            return Unresolved(str(error))


def _imported_for_checkers(name: str, module_name: str) -> Any:
    """By start-up, the cycle that put an import under `TYPE_CHECKING` no longer stands."""
    with suppress(ImportError, OSError, TypeError, KeyError):
        module = sys.modules[module_name]
        for statement in _checkers_imports(inspect.getsource(module)):
            if any(name == (a.asname or a.name.partition(".")[0]) for a in statement.names):
                imported = {"__name__": module_name, "__package__": module.__package__}
                exec(ast.unparse(statement), imported)
                return imported[name]
    return None


@functools.lru_cache(maxsize=8)
def _checkers_imports(source: str) -> list[ast.Import | ast.ImportFrom]:
    return [
        statement
        for block in ast.parse(source).body
        if isinstance(block, ast.If) and ast.unparse(block.test).endswith("TYPE_CHECKING")
        for statement in block.body
        if isinstance(statement, ast.Import | ast.ImportFrom)
    ]


def _value_of(alias: Any) -> Any:
    holder = SimpleNamespace(__annotations__={"it": alias.__value__})
    module = getattr(sys.modules.get(alias.__module__), "__dict__", {})
    return get_type_hints(holder, module, {alias.__name__: alias}, include_extras=True)["it"]


def _unaliased(annotation: Any) -> list[Any]:
    """The annotation, and all that stands at its top under aliases, `Annotated` and unions."""
    layers = [annotation]
    for layer in layers:
        origin = get_origin(layer)
        if is_typealiastype(alias := origin or layer):
            arguments = dict(zip(alias.__type_params__, get_args(layer), strict=False))
            inner = [fill(_value_of(alias), arguments)]
        elif origin is Annotated:
            inner = [get_args(layer)[0]]
        else:
            inner = list(get_args(layer)) if origin in (Union, UnionType) else []
        layers += [each for each in inner if each not in layers]
    return layers


def markers_of(annotation: Any) -> list[Any]:
    """The metadata that applies to the whole of a value."""
    layers = _unaliased(annotation)
    return [m for layer in layers if get_origin(layer) is Annotated for m in get_args(layer)[1:]]


def is_injected(annotation: Any) -> bool:
    return any(marker is _INJECTED for marker in markers_of(annotation))


def is_inject_marker(value: Any) -> bool:
    """Also for `Inject` written as a default or as metadata, as other frameworks have it."""
    return value is _INJECTED or (get_origin(value) is Annotated and is_injected(value))


def foreign_marker(values: Iterable[Any]) -> Any:
    """The first of some metadata and defaults that is another framework's, such as `Depends`."""
    for value in values:
        for cls in (value if inspect.isclass(value) else type(value)).__mro__:
            known = _FOREIGN_MARKERS.get(cls.__module__.partition(".")[0], ())
            if cls.__name__ == "Depends" or cls.__name__ in known:
                return value
    return None


def service_type(annotation: Any) -> Any:
    """The type that an annotation asks for: `Inject[Pool | None]` asks for `Pool`.

    An alias stays, since two aliases of one class may be two services.
    """
    if get_origin(annotation) is Annotated:
        return service_type(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        if len(members) == 1:
            return service_type(members[0])
    if isinstance(annotation, dataclasses.InitVar):
        return service_type(annotation.type)
    return annotation


def plain_type(annotation: Any) -> Any:
    """As `service_type`, but through aliases too."""
    types = (service_type(layer) for layer in _unaliased(annotation))
    return next((t for t in types if not is_typealiastype(get_origin(t) or t)), annotation)


def fill(annotation: Any, arguments: Mapping[Any, Any]) -> Any:
    """Puts types in place of type variables."""
    if isinstance(annotation, TypeVar):
        return arguments.get(annotation, annotation)
    if arguments and get_origin(annotation) and (open_ := annotation.__parameters__):
        return annotation[tuple(arguments.get(parameter, parameter) for parameter in open_)]
    return annotation


def ancestors(cls: Any) -> Iterator[tuple[type, dict[Any, Any]]]:
    """A class and each of its bases, with the types that their type variables stand for."""
    origin = get_origin(cls) or cls
    if inspect.isclass(origin):
        parameters = vars(origin).get("__parameters__", ())
        arguments = dict(zip(parameters, get_args(cls), strict=False))
        yield origin, arguments
        for base in get_original_bases(origin):
            if getattr(get_origin(base), "__module__", "") != "typing":  # Generic and Protocol.
                yield from ancestors(fill(base, arguments))


def parts_of(annotation: Any) -> Iterator[tuple[str, Any]]:
    """Every type, marker and default at any depth, each with the field that it stands in."""
    pending, seen = [("", annotation)], set()
    for field, part in pending:
        if id(part) in seen:
            continue
        seen.add(id(part))
        yield field, part
        if (origin := get_origin(part)) not in (None, Literal):
            pending += [(field, inner) for inner in (origin, *get_args(part))]
        elif isinstance(part, NewType):
            pending.append((field, part.__supertype__))
        # A name that is missing here is missing for pydantic too, which says so.
        with suppress(NameError):
            if is_typealiastype(part):
                pending.append((field, _value_of(part)))
            elif inspect.isclass(part) and not origin:
                pending += [(f"{part.__name__}.{name}", inner) for name, inner in _fields(part)]


def _fields(cls: type) -> Iterator[tuple[str, Any]]:
    if issubclass(cls, BaseModel):
        # pydantic merges a marker that is a kind of Field into its own, so read what was written.
        written = get_annotations(cls, format=Format.FORWARDREF)
        for name, info in cls.model_fields.items():
            parts = (info, info.annotation, info.default, *info.metadata, written.get(name))
            yield from ((name, part) for part in parts)
        yield from (("*", part) for part in cls.__pydantic_generic_metadata__["args"])
    elif dataclasses.is_dataclass(cls) or is_typeddict(cls) or hasattr(cls, "_fields"):
        defaults = getattr(cls, "_field_defaults", {})
        for name, hint in get_type_hints(cls, include_extras=True).items():
            declared = getattr(cls, "__dataclass_fields__", {}).get(name)
            yield from ((name, hint), (name, declared.default if declared else defaults.get(name)))
