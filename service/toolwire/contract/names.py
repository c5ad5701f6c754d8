"""Protobuf names for Python's, spelt as `buf lint` wants them."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence

# Generated Go, Java, C# or Python has a use of its own for these within a message's class.
RESERVED_TYPES = ("Builder", "Types", "Parser", "Descriptor", "None", "True", "False", "ToolsProto")
# And for these within a package.
RESERVED_IN_PACKAGE = (
    *RESERVED_TYPES,
    "File",
    "AgentsProto",
    *(
        pattern.format(service)
        for service in ("ToolService", "AgentService")
        for pattern in (
            *("{}", "{}Client", "{}Server", "{}Grpc"),
            *("New{}Client", "Register{}Server", "Unimplemented{}Server", "Unsafe{}Server"),
        )
    ),
)
RESERVED_FIELDS = ("descriptor", "default_instance", "proto_reflect")

_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])")


def words(text: str) -> list[str]:
    unaccented = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return [word.lower() for word in _WORD_BREAK.split(unaccented) if word]


def snake(text: str, fallback: str = "field") -> str:
    """`fallback` goes in front of a name that would not start with a letter."""
    parts = words(text)
    return "_".join(parts if parts and parts[0][0].isalpha() else [fallback, *parts])


def pascal(text: str, fallback: str = "type") -> str:
    return "".join(word.capitalize() for word in snake(text, fallback).split("_"))


def json_name(field: str) -> str:
    return re.sub(r"_(.)", lambda match: match[1].upper(), field)


def entry_name(field: str) -> str:
    """The message that protobuf declares for a map field."""
    return field[0].upper() + json_name(field)[1:] + "Entry"


def zero_name(enum: str) -> str:
    return f"{snake(enum).upper()}_UNSPECIFIED"


def java_suffixes(kind: str) -> tuple[str, ...]:
    """Java gives a field more getters than one, and protoc lets another field clash with them."""
    if kind in ("string", "json"):
        return ("_bytes",)
    return (
        () if kind in ("int64", "double", "bool", "bytes", "enum") else ("_builder", "_or_builder")
    )


def candidates(*names: str, separator: str = "") -> Iterable[str]:
    """These names, and then the last with a number."""
    return itertools.chain(names, (f"{names[-1]}{separator}{n}" for n in itertools.count(2)))


class Namespace:
    """Names that differ in more than case and underscores, which code generators drop."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {_fold(name) for name in taken}

    def add(self, name: str, suffixes: Iterable[str] = ()) -> None:
        self._taken.update(_fold(name + suffix) for suffix in ("", *suffixes))

    def claim(self, options: Iterable[str], suffixes: Sequence[str] = ()) -> str:
        """Takes the first that is free, both as it is and with each suffix."""
        return self.claim_all(options, lambda name: [name, *(name + each for each in suffixes)])

    def claim_all(self, options: Iterable[str], group: Callable[[str], Iterable[str]]) -> str:
        """Takes all the names that go with the first option for which they are free."""
        name = next(each for each in options if self._taken.isdisjoint(map(_fold, group(each))))
        self._taken.update(map(_fold, group(name)))
        return name


def _fold(name: str) -> str:
    return name.replace("_", "").lower()
