"""Keeps what numbers it can when shared types are turned on or off.

Every message is new then. A field keeps its number where all the old messages that it replaces
agree on it, so a caller built earlier goes on working, or is refused, but is never misread.
"""

import itertools
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from toolwire.contract.model import Enum, EnumValue, Field, Message, Root, Types

Part = Field | EnumValue


@dataclass
class _Successor:
    """A new message or enum, which replaces one old one or several."""

    parts: list[Field] | list[EnumValue]
    reserved: list[int]
    # For each type that it replaces, what each number stood for. None is nothing that it has.
    meanings: list[dict[int, Hashable]] = field(default_factory=list)

    def take_numbers(self) -> None:
        used = {number for meaning in self.meanings for number in meaning}
        unused = itertools.count(max(used, default=0) + 1)
        for part in self.parts:
            part.number = self._agreed_number(_identity(part)) or next(unused)
        self.parts.sort(key=lambda part: part.number)
        self.reserved[:] = sorted(used.difference(part.number for part in self.parts))

    def _agreed_number(self, part: Hashable) -> int | None:
        """The one number that the part had, unless an old type used it for something else."""
        had = {n for meaning in self.meanings for n in meaning if meaning[n] == part}
        if len(had) != 1:
            return None
        [number] = had
        return number if all(each.get(number, part) == part for each in self.meanings) else None


def carry_numbers_over(bodies: Iterable[tuple[Root, Root]]) -> None:
    """Takes each old body with the new one, which it changes."""
    successors: dict[int, _Successor] = {}
    seen: set[tuple[int, int]] = set()

    def visit(old: Message | Enum, new: Message | Enum, before: Types, now: Types) -> None:
        if (pair := (id(_parts(old)), id(_parts(new)))) in seen:
            return
        seen.add(pair)
        new_parts = {_identity(part): part for part in _parts(new)}
        meaning: dict[int, Hashable] = dict.fromkeys(old.reserved)
        successors.setdefault(pair[1], _Successor(_parts(new), new.reserved)).meanings.append(
            meaning
        )
        for part in _parts(old):
            new_part = new_parts.get(_identity(part))
            fits = new_part and _wire_type(part, before) == _wire_type(new_part, now)
            meaning[part.number] = _identity(part) if fits else None
            if fits and isinstance(part, Field) and isinstance(new_part, Field):
                inner = _declared(part.type, before), _declared(new_part.type, now)
                if inner[0] and inner[1]:
                    visit(inner[0], inner[1], before, now)

    for old, new in bodies:
        visit(old, new, old, new)
    for successor in successors.values():
        successor.take_numbers()


def _parts(declared: Message | Enum) -> list[Field] | list[EnumValue]:
    return declared.values if isinstance(declared, Enum) else declared.fields


def _identity(part: Part) -> Hashable:
    return part.identity if isinstance(part, Field) else part.value


def _wire_type(part: Part, types: Types) -> Hashable:
    return isinstance(part, Field) and (types.kind_of(part.type), part.is_collection and part.label)


def _declared(name: str, types: Types) -> Message | Enum | None:
    return types.messages.get(name) or types.enums.get(name)
