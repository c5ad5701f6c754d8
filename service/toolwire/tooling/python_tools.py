"""Makes a tool of a Python function or class, if it follows the registration rules."""

import dataclasses
import inspect
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from types import SimpleNamespace
from typing import Annotated, Any, NamedTuple, TypeVar, get_args, get_origin

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    PydanticUndefinedAnnotation,
    PydanticUserError,
    create_model,
)
from typing_extensions import get_original_bases

from toolwire.errors import Problems, StartupError
from toolwire.injection.factories import (
    Factory,
    describe,
    is_injected,
    label,
    needs_of,
    require_keywords,
    service_type,
    typed_signature,
)
from toolwire.schema.binding import Binder
from toolwire.schema.output import Serialiser
from toolwire.tooling.call import CALL_GIVENS, ActiveCall
from toolwire.tooling.definition import (
    Handler,
    Tool,
    ToolDefinition,
    ToolOptions,
    name_problem,
    options_of,
)

T = TypeVar("T")


class _Parts(NamedTuple):
    input_type: Any
    output_type: Any
    factory: Factory
    handler: Handler


def define_tool(target: Any) -> tuple[ToolDefinition, Factory]:
    """Returns the tool, and what of it needs services: a class's constructor, or the function.

    Raises a StartupError with every rule that the tool breaks.
    """
    if not (inspect.isclass(target) or inspect.isroutine(target)):
        raise StartupError(
            f"An instance of {label(type(target))} is listed as a tool. "
            "List a Tool class or a function, and let Toolwire build it."
        )
    problems = Problems()
    options = options_of(target)
    if options is None:
        problems.add(f"{label(target)} is not marked. Add @tool(name=..., description=...).")
    else:
        if not inspect.isclass(target):
            options = _named_after(target, options)
        for problem in _option_problems(label(target), options):
            problems.add(problem)
    with problems.gathering():
        parts = _from_class(target) if inspect.isclass(target) else _from_function(target)
        input = _guard(target, Binder, parts.input_type)
        if input.schema.get("type") != "object":
            raise StartupError(
                f"{label(target)}'s input is not a JSON object. Give it named fields."
            )
        output = _guard(target, Serialiser, parts.output_type)
    problems.raise_if_any()
    assert options
    tool = ToolDefinition(
        name=str(options.name),
        description=inspect.cleandoc(str(options.description)),
        options=options,
        input=input,
        output=output,
        handler=parts.handler,
    )
    return tool, parts.factory


def _named_after(function: Callable[..., Any], options: ToolOptions) -> ToolOptions:
    return replace(
        options,
        name=function.__name__ if options.name is None else options.name,
        description=options.description or inspect.getdoc(function),
    )


def _option_problems(owner: str, options: ToolOptions) -> Iterator[str]:
    if options.name is None:
        yield f"{owner} has no name. Add @tool(name=...)."
    elif problem := name_problem(owner, options.name):
        yield problem
    if not (isinstance(options.description, str) and options.description.strip()):
        yield f"{owner} has no description. Add @tool(description=...), or a function's docstring."
    timeout, limit = options.timeout, options.max_concurrency
    if timeout is not None and not (isinstance(timeout, int | float) and 0 < timeout < math.inf):
        yield f"{owner} has the timeout {timeout!r}. Use a positive number of seconds."
    if limit is not None and not (isinstance(limit, int) and limit > 0):
        yield f"{owner} has the max_concurrency {limit!r}. Use a positive whole number."
    if isinstance(options.scopes, str):
        yield f"{owner} has one string as its scopes. Write scopes=[{options.scopes!r}]."
    if inspect.iscoroutinefunction(options.requires_approval):
        yield f"{owner}'s requires_approval is async. Use a plain function of the input."
    if options.approval_scope and not options.requires_approval:
        yield f"{owner} has an approval_scope but needs no approval. Add requires_approval=True."


def _from_class(cls: type) -> _Parts:
    input_type, output_type = _contract_of(cls)
    if missing := sorted(getattr(cls, "__abstractmethods__", ())):
        raise StartupError(f"{label(cls)} is abstract. Implement {', '.join(missing)}.")
    if not _is_model(input_type):
        raise StartupError(
            f"{label(cls)} takes {label(input_type)} as input. "
            "Use a pydantic model, a dataclass or EmptyToolInput."
        )
    method = inspect.getattr_static(cls, "execute")
    try:
        inspect.signature(method).bind("self", "input", "context")
    except TypeError:
        raise StartupError(f"{label(cls)}.execute must take (self, input, context).") from None
    constructor = describe(cls)
    execute = _as_factory(f"{label(cls)}.execute", method, lambda arguments: method(*arguments))

    async def handler(call: ActiveCall) -> Any:
        call.scope.will_block = execute.kind == "blocking"
        instance = await call.scope.build(constructor)
        return await call.scope.build(execute, {"arguments": (instance, call.input, call.context)})

    return _Parts(input_type, output_type, constructor, handler)


def _contract_of(cls: type) -> tuple[Any, Any]:
    contracts = list(dict.fromkeys(_contracts(cls, {})))
    if len(contracts) > 1:
        found = " and ".join(f"Tool[{label(i)}, {label(o)}]" for i, o in contracts)
        raise StartupError(f"{label(cls)} implements {found}. Split it, one class a contract.")
    if not contracts or any(isinstance(part, TypeVar) for part in contracts[0]):
        raise StartupError(
            f"{label(cls)} does not name its input and output. "
            f"Declare it as class {label(cls)}(Tool[Input, Output])."
        )
    return contracts[0]


def _contracts(cls: type, bound: dict[Any, Any]) -> Iterator[tuple[Any, Any]]:
    """Each `Tool[I, O]` among the ancestors, with generic bases' parameters filled in."""
    for base in get_original_bases(cls):
        origin = get_origin(base) or base
        arguments = [_fill(argument, bound) for argument in get_args(base)]
        if origin is Tool and arguments:
            yield arguments[0], arguments[1]
        elif inspect.isclass(origin) and issubclass(origin, Tool):
            parameters = getattr(origin, "__parameters__", ())
            yield from _contracts(origin, dict(zip(parameters, arguments, strict=False)))


def _fill(annotation: Any, bound: dict[Any, Any]) -> Any:
    if isinstance(annotation, TypeVar):
        return bound.get(annotation, annotation)
    if get_origin(annotation) and (open_ := getattr(annotation, "__parameters__", ())):
        return annotation[tuple(bound.get(parameter, parameter) for parameter in open_)]
    return annotation


def _from_function(function: Callable[..., Any]) -> _Parts:
    signature = typed_signature(function)
    require_keywords(function, list(signature.parameters.values()))
    if signature.return_annotation is signature.empty:
        raise StartupError(f"{label(function)} has no return type. Annotate it, with None if so.")
    injected = [
        parameter
        for parameter in signature.parameters.values()
        if is_injected(parameter.annotation) or service_type(parameter.annotation) in CALL_GIVENS
    ]
    given = [parameter for parameter in signature.parameters.values() if parameter not in injected]
    factory = replace(
        _as_factory(label(function), function, function), needs=needs_of(function, injected)
    )
    is_whole = len(given) == 1 and _is_model(given[0].annotation)
    input_type = given[0].annotation if is_whole else _guard(function, _model_of, given)

    async def handler(call: ActiveCall) -> Any:
        call.scope.will_block = factory.kind == "blocking"
        arguments = {given[0].name: call.input} if is_whole else vars(call.input)
        return await call.scope.build(factory, arguments)

    return _Parts(input_type, signature.return_annotation, factory, handler)


def _model_of(parameters: list[inspect.Parameter]) -> Any:
    """A type that validates to an object with one attribute for each parameter."""
    # Fields get neutral names, since a parameter such as `json` or `copy` would shadow BaseModel.
    names = {f"field_{index}": parameter.name for index, parameter in enumerate(parameters)}
    fields: dict[str, Any] = {
        field: (
            parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for field, parameter in zip(names, parameters, strict=True)
    }
    config = ConfigDict(alias_generator=names.__getitem__)

    def rename(model: BaseModel) -> SimpleNamespace:
        return SimpleNamespace(**{names[field]: value for field, value in vars(model).items()})

    return Annotated[create_model("Arguments", __config__=config, **fields), AfterValidator(rename)]


def _as_factory(name: str, function: Any, make: Callable[..., Any]) -> Factory:
    if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
        raise StartupError(f"{name} is a generator. Return the output, and use report_progress.")
    is_async = inspect.iscoroutinefunction(function)
    return Factory(name=name, make=make, kind="async" if is_async else "blocking")


def _is_model(annotation: Any) -> bool:
    if get_origin(annotation) is Annotated:
        return _is_model(get_args(annotation)[0])
    cls = get_origin(annotation) or annotation
    return inspect.isclass(cls) and (issubclass(cls, BaseModel) or dataclasses.is_dataclass(cls))


def _guard(target: object, build: Callable[[Any], T], argument: Any) -> T:
    try:
        return build(argument)
    except (PydanticUserError, PydanticUndefinedAnnotation) as error:
        cause = error.message.split(". ")[0].splitlines()[0].rstrip(".")
        raise StartupError(
            f"{label(target)} has an input or output that cannot travel as JSON ({cause}). "
            "Use a type that pydantic knows, or mark a service as Inject[...]."
        ) from error
