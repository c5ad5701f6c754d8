"""`@tool`, which marks code with its options, and how a list of tools is read back."""

import dataclasses
import difflib
import gc
import inspect
import types
import weakref
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial, update_wrapper
from typing import Any, NamedTuple, TypedDict, TypeVar, Unpack, overload

from toolwire.errors import StartupError
from toolwire.injection.signatures import label
from toolwire.tooling.definition import ToolOptions

TargetT = TypeVar("TargetT", bound=Callable[..., Any])

_GUARDS = ("scopes", "requires_approval", "approval_scope", "max_concurrency", "deduplicate")


class Policy(TypedDict, total=False):
    """The options that many tools can share."""

    timeout: float
    read_only: bool
    idempotent: bool
    deduplicate: bool
    scopes: Collection[str]
    max_concurrency: int
    requires_approval: bool | Callable[[Any], bool]
    approval_scope: str


class _Keywords(Policy, total=False):
    name: str
    description: str
    default_services: Sequence[Callable[..., Any]]


@overload
def tool(target: TargetT, /, **options: Unpack[_Keywords]) -> TargetT: ...
@overload
def tool(**options: Unpack[_Keywords]) -> Callable[[TargetT], TargetT]: ...
def tool(target: Any = None, /, **options: Unpack[_Keywords]) -> Any:
    """Marks a function, a method, a partial or a `Tool` class as a tool, and leaves it callable.

    Each result keeps its own options, so what is already marked comes back as a copy.

    Args:
        name: What callers call it. A function's default is its own name.
        description: What it does, for people and models. A function's default is its docstring.
        timeout: Seconds that one call may take. The default is the `tool_timeout` setting.
        read_only: It changes nothing, so a call may be run again.
        idempotent: A second call has no further effect, so a call may be run again.
        deduplicate: Each call needs an idempotency key, and a repeat gets the first one's outcome.
        scopes: What a caller must hold to see and call it.
        max_concurrency: The most calls at a time. Further ones are refused as `Overloaded`.
        requires_approval: True, or a function of the input that says whether a call does.
        approval_scope: Who decides a waiting call. A direct caller who holds it needs no approval.
        default_services: App-scoped factories, used for types that the app does not provide.
    """
    return partial(mark, keywords=options) if target is None else mark(target, options)


@dataclasses.dataclass(eq=False)
class _Mark:
    # What `tool` returned. A decorator copies the mark to its wrapper, which is not the bearer.
    bearer: weakref.ref[Any]
    # What it was given, and the code under that and any other copies.
    target: Any
    origin: Any
    keywords: Mapping[str, Any]
    # What a copy starts from.
    defaults: Mapping[str, Any]
    earlier: "_Mark | None" = None
    # The marks of its copies that nothing has listed.
    unlisted: list["_Mark"] = dataclasses.field(default_factory=list)


def mark(target: Any, keywords: Mapping[str, Any], *, for_copies_too: bool = False) -> Any:
    if isinstance(target, staticmethod | classmethod):
        return type(target)(mark(target.__func__, keywords))
    if not callable(target):
        raise StartupError(
            f"@tool takes only keywords. Write @tool(name={target!r})."
            if isinstance(target, str)
            else f"@tool got a {label(type(target))}. Give it a function, a method or a class."
        )
    note_listed([target])
    earlier = _mark_on(target)
    is_bearer = earlier is not None and earlier.bearer() is target
    bearer = target if _can_bear(target) and not is_bearer else _copy(target)
    if earlier and bearer is not target:
        origin, defaults = earlier.origin if is_bearer else target, earlier.defaults
        new = _Mark(
            weakref.ref(bearer), target, origin, {**defaults, **keywords}, defaults, earlier
        )
        earlier.unlisted.append(new)
    else:
        defaults = keywords if for_copies_too else _what_copies_lack(target, keywords)
        new = _Mark(weakref.ref(bearer), target, target, keywords, defaults)
    bearer.__toolwire__ = new
    return bearer


def _mark_on(target: object) -> _Mark | None:
    # Not getattr: a subclass must not inherit its parent's name.
    found: _Mark | None = getattr(target, "__dict__", {}).get("__toolwire__")
    return found


def _can_bear(target: Any) -> bool:
    is_own = inspect.isclass(target) or inspect.isroutine(target) or type(target) is partial
    return is_own and hasattr(target, "__dict__") and not inspect.ismethod(target)


def _copy(target: Any) -> Any:
    if inspect.isclass(target):
        names = {name: getattr(target, name) for name in ("__module__", "__qualname__", "__doc__")}
        return types.new_class(target.__name__, (target,), {}, lambda body: body.update(names))
    if not inspect.isfunction(target):
        return partial(target)
    copy = types.FunctionType(
        target.__code__, target.__globals__, None, target.__defaults__, target.__closure__
    )
    copy.__kwdefaults__ = target.__kwdefaults__
    return update_wrapper(copy, target)


def _what_copies_lack(target: Any, keywords: Mapping[str, Any]) -> dict[str, Any]:
    names = ["default_services"]
    if inspect.isclass(target):
        names += ["name", "description"]
    elif not (inspect.isroutine(target) and inspect.getdoc(target)):
        names += ["description"]
    return {name: keywords[name] for name in names if name in keywords}


def note_listed(tools: Iterable[object]) -> None:
    """A copy that is listed somewhere is a tool of its own, and says nothing of its original."""
    for found in filter(None, map(_mark_on, tools)):
        if found.earlier and found in found.earlier.unlisted:
            found.earlier.unlisted.remove(found)


class Declaration(NamedTuple):
    """Two that are equal are one tool."""

    code: Any
    options: ToolOptions
    is_marked: bool = True


def declaration_of(target: Any) -> Declaration:
    if (found := _mark_on(target)) is None:
        if inspect.isclass(target) or inspect.isroutine(target) or type(target) is partial:
            return Declaration(target, ToolOptions(), is_marked=False)
        raise StartupError(
            f"An instance of {label(type(target))} is listed as a tool. List a Tool class or a "
            "function, or tool(instance.method)."
        )
    options = options_from(label(target), found.keywords)
    later = [each for each in found.unlisted if each.target in (target, found.bearer())]
    if any(each.bearer() for each in later):
        gc.collect()  # Only this frees a class that was dropped.
    for each in later:
        wanted = options_from(label(target), each.keywords)
        guarded = _with_guards_of(options, wanted)
        # Where the result of marking it again was dropped, the mark was meant for the target.
        if each.bearer() is None:
            options = guarded
        elif added := [g for g in _GUARDS if getattr(guarded, g) != getattr(options, g)]:
            raise StartupError(
                f"{label(target)} was marked again with {' and '.join(added)}, but the copy that "
                "tool(...) returned is not listed, and the original is. List that copy, or list "
                f"tool({label(target)}, ...) with the options that this app wants."
            )
    return Declaration(found.origin if found.bearer() is target else target, options)


def options_from(owner: str, keywords: Mapping[str, Any]) -> ToolOptions:
    known = [field.name for field in dataclasses.fields(ToolOptions)]
    faults = [
        f"{owner} has the option {name!r}, which does not exist. "
        f"Did you mean {difflib.get_close_matches(name, known, n=1, cutoff=0)[0]!r}?"
        for name in keywords
        if name not in known
    ]
    if faults:
        raise StartupError(*faults)
    return ToolOptions(**keywords)


def _with_guards_of(earlier: ToolOptions, later: ToolOptions) -> ToolOptions:
    """The later options, with every guard of both."""
    guards = {name: getattr(later, name) or getattr(earlier, name) for name in _GUARDS}
    scopes = earlier.scopes, later.scopes
    if all(isinstance(each, Collection) and not isinstance(each, str) for each in scopes):
        added = [scope for scope in later.scopes if scope not in earlier.scopes]
        guards["scopes"] = [*earlier.scopes, *added] if added else earlier.scopes
    first, second = earlier.requires_approval, later.requires_approval
    if callable(first) and callable(second) and first is not second:
        guards["requires_approval"] = lambda input: first(input) or second(input)
    elif first is True:
        guards["requires_approval"] = True
    return dataclasses.replace(later, **guards)
