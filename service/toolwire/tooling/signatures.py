"""Reads the types off users' functions and classes."""

import inspect
from collections.abc import Callable
from typing import Any, get_origin, get_type_hints

from toolwire.errors import StartupError

_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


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
