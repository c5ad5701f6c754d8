"""Describes Python modules by what a user imports, never by where a name is defined."""

import dataclasses
import inspect
import itertools
import sys
import types
import typing
from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args, get_origin

_OPERATORS = {
    *("__enter__", "__exit__", "__aenter__", "__aexit__", "__iter__", "__next__", "__aiter__"),
    *("__anext__", "__await__", "__call__", "__add__", "__len__", "__getitem__", "__contains__"),
}


class Describer:
    """Gives the facts that compare.py lists, for the public names of some modules.

    Args:
        modules: By the path that a user imports.
        project: What the name of each of the project's own modules starts with.
        samples: By public path, a function that makes an instance from the class. Only an
            instance shows the attributes that `__init__` sets.
        not_built_by_users: The paths of classes whose constructors are private.
    """

    def __init__(self, modules, project, samples=None, not_built_by_users=()):
        self._project = project
        self._samples = samples or {}
        self._not_built_by_users = not_built_by_users
        self._public = {
            f"{path}.{name}": getattr(module, name)
            for path, module in modules.items()
            for name in self._names_in(module)
            if hasattr(module, name)
        }
        self._by_name = {path.split(".")[-1]: value for path, value in self._public.items()}

    def describe(self):
        record = {}
        for path, value in self._public.items():
            if inspect.ismodule(value):
                record[path] = {"kind": "module"}
            elif hasattr(value, "DESCRIPTOR"):
                record[path] = {"kind": "protobuf type"}  # buf guards what is in it.
            elif get_origin(value):
                record[path] = {"kind": "type", "accepts": self.options(value)}
            elif inspect.isclass(value):
                record.update(self._class(path, value))
            elif callable(value):
                record.update(self._function(path, value))
            else:
                record[path] = {"kind": "value", "accepts": self.options(type(value))}
        return record

    def _names_in(self, module):
        if hasattr(module, "__all__"):
            return module.__all__
        return [
            name
            for name, value in vars(module).items()
            if not name.startswith("_")
            and (self._is_ours(value) or hasattr(value, "DESCRIPTOR"))
            and not inspect.ismodule(value)
        ]

    def _is_ours(self, value):
        return getattr(value, "__module__", "").startswith(self._project)

    def _name_of(self, cls):
        if not self._is_ours(cls):
            return cls.__name__
        names = [path.split(".")[-1] for path, value in self._public.items() if value is cls]
        return cls.__name__ if cls.__name__ in names else next(iter(names), "Private")

    def _class(self, path, cls):
        bases = {self._name_of(base) for base in cls.__mro__[1:]} - {"Private", "ABC", "object"}
        yield path, {"kind": "class", "bases": sorted(bases)}
        fields = (
            {f.name: f for f in dataclasses.fields(cls)} if dataclasses.is_dataclass(cls) else {}
        )
        if path not in self._not_built_by_users and inspect.isfunction(cls.__init__):
            # A pydantic model has its fields in the signature of the class alone.
            constructor = cls if hasattr(cls, "model_fields") else _bind(cls, "__init__", object())
            yield from self._parameters(path, constructor, fields)

        make = self._samples.get(path)
        sample = make(cls) if make else object()
        foreign = {name for base in cls.__mro__ if not self._is_ours(base) for name in dir(base)}
        names = {*dir(cls), *dir(sample), *fields, *getattr(cls, "model_fields", ())}
        for name in sorted(names - foreign):
            if name in _OPERATORS:
                yield f"{path}.{name}", {"kind": "operator"}
            elif name.startswith("_"):
                continue
            elif name in fields or not callable(getattr(cls, name, None)):
                yield f"{path}.{name}", {"kind": "attribute"}
            else:
                yield from self._function(f"{path}.{name}", _bind(cls, name, sample))

    def _function(self, path, function):
        returned = self._resolve(inspect.signature(function).return_annotation, function)
        returned = get_origin(returned) or returned
        if inspect.iscoroutinefunction(function) or hasattr(returned, "__await__"):
            kind = "async function"
        elif hasattr(returned, "__aiter__") or hasattr(returned, "__aenter__"):
            kind = "function for async with or async for"
        else:
            kind = "function"
        is_abstract = getattr(function, "__isabstractmethod__", False)
        yield path, {"kind": kind, "required": is_abstract}
        yield from self._parameters(path, function, {})

    def _parameters(self, path, function, fields):
        for position, (name, p) in enumerate(inspect.signature(function).parameters.items()):
            annotation = self._resolve(p.annotation, function)
            if p.kind is p.VAR_KEYWORD and get_origin(annotation) is typing.Unpack:
                yield from self._keywords(path, *get_args(annotation))
                continue
            facts = {}
            if p.kind is p.VAR_POSITIONAL:
                name, facts["position"] = "*", position
            elif p.kind is p.VAR_KEYWORD:
                name = "**"
            else:
                if p.kind is not p.KEYWORD_ONLY:
                    facts["position"] = position
                facts["keyword"] = p.kind is not p.POSITIONAL_ONLY
                facts["required"] = p.default is p.empty
                if p.default is not p.empty:
                    facts["default"] = _default(fields[name]) if name in fields else show(p.default)
            yield f"{path}({name})", facts | {"accepts": self.options(annotation, function)}

    def _keywords(self, path, keywords):
        for name, annotation in keywords.__annotations__.items():
            facts = {"keyword": True, "required": name in keywords.__required_keys__}
            yield f"{path}({name})", facts | {"accepts": self.options(annotation, keywords)}

    def _resolve(self, annotation, owner):
        """Evaluates a quoted type. One that only a type checker can find counts as `Any`."""
        text = getattr(annotation, "__forward_arg__", annotation)
        if not isinstance(text, str):
            return annotation
        module = sys.modules.get(getattr(owner, "__module__", ""), typing)
        try:
            return self._resolve(eval(text, self._by_name | vars(module)), owner)
        except NameError:
            return Any

    def options(self, annotation, owner=None):
        """The members of a type, with no union left in any: `list[A | B]` gives two lists."""
        annotation = self._resolve(annotation, owner)
        origin, arguments = get_origin(annotation), get_args(annotation)
        if annotation in (Any, object, inspect.Parameter.empty):
            return ["Any"]
        if annotation in (None, types.NoneType):
            return ["None"]
        if isinstance(annotation, typing.TypeVar):
            return self.options(annotation.__bound__ or Any, owner)
        if isinstance(annotation, typing.NewType):
            return self.options(annotation.__supertype__, owner)
        if origin in (Annotated, typing.Required, typing.NotRequired):
            return self.options(arguments[0], owner)
        if origin is Literal:
            return sorted(map(repr, arguments))
        if origin in (typing.Union, types.UnionType):
            return sorted({option for a in arguments for option in self.options(a, owner)})
        named = origin or annotation  # A protobuf enum is an instance, with no name of its own.
        name = self._name_of(named if hasattr(named, "__name__") else type(named))
        if not arguments or origin is Callable:
            return [name]
        items = [self.options(argument, owner) for argument in arguments if argument is not ...]
        return [f"{name}[{', '.join(choice)}]" for choice in itertools.product(*items)]


def show(value):
    """A default as text that holds no address, and that a new dataclass field leaves alone."""
    if isinstance(value, float) and value.is_integer():
        return repr(int(value))
    if isinstance(value, str | bytes | int | float | None):
        return repr(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{show(k)}: {show(v)}" for k, v in value.items()) + "}"
    if isinstance(value, set | frozenset):
        return show(sorted(value))
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(show, value))}]"
    if dataclasses.is_dataclass(type(value)):
        shown = [(f, show(getattr(value, f.name))) for f in dataclasses.fields(value)]
        given = [f"{f.name}={text}" for f, text in shown if text != _default(f)]
        return f"{type(value).__name__}({', '.join(given)})"
    return "a function" if callable(value) else "an object"


def _default(field):
    if field.default_factory is dataclasses.MISSING:
        return None if field.default is dataclasses.MISSING else show(field.default)
    first, second = show(field.default_factory()), show(field.default_factory())
    return first if first == second else "a new value each time"


def _bind(cls, name, instance):
    member = inspect.getattr_static(cls, name)
    return member.__get__(instance, cls) if hasattr(member, "__get__") else member
