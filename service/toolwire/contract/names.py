"""Protobuf names for Python's, spelt as `buf lint` wants them."""

import itertools
import re
import unicodedata
from collections.abc import Iterable

# Generated Java, C# or Python has a use of its own for these within a message's class.
RESERVED_TYPES = ("Builder", "Types", "Parser", "Descriptor", "None", "True", "False")

_WORD_BREAK = re.compile(r"[^A-Za-z0-9]+|(?<=[a-z])(?=[A-Z])|(?=[A-Z][a-z])")


def words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    return [word.lower() for word in _WORD_BREAK.split(plain) if word]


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


def candidates(name: str, separator: str) -> Iterable[str]:
    return itertools.chain([name], (f"{name}{separator}{n}" for n in itertools.count(2)))


class Namespace:
    """Names that differ in more than case and underscores, which code generators drop."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {_fold(name) for name in taken}

    def __contains__(self, name: str) -> bool:
        return _fold(name) in self._taken

    def claim(self, options: Iterable[str]) -> str:
        """Takes the first of them that is free."""
        name = next(option for option in options if option not in self)
        self._taken.add(_fold(name))
        return name


def _fold(name: str) -> str:
    return name.replace("_", "").lower()
