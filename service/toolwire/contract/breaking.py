"""Finds the changes that would break a caller: in its build, or only when it runs."""

from collections.abc import Iterator

from toolwire.contract.constraints import allows, tightened
from toolwire.contract.model import Contract, Field, Message, Root


def breaking_changes(old: Contract, new: Contract) -> Iterator[str]:
    if old.package != new.package:
        yield f"The app was renamed, so the package {old.package} became {new.package}."
    methods = new.methods
    for key, before in old.methods.items():
        if (now := methods.get(key)) is None:
            yield f"The tool {key} was removed."
            continue
        for side, roots in (
            ("input", (before.request, now.request)),
            ("output", (before.response, now.response)),
        ):
            for path, change in _Comparison(*roots, is_input=side == "input").changes():
                yield " ".join(filter(None, [f"{key}: the {side}", path, f"{change}."]))


class _Comparison:
    def __init__(self, old: Root, new: Root, *, is_input: bool) -> None:
        self._old, self._new, self._is_input = old, new, is_input
        self._seen: set[tuple[str, str]] = set()

    def changes(self) -> Iterator[tuple[str, str]]:
        """Each one's path, and what happened there."""
        return self._message(self._old, self._new, "")

    def _message(
        self, old: Message, new: Message, path: str, is_split: bool = False
    ) -> Iterator[tuple[str, str]]:
        fields = {field.identity: field for field in new.fields}
        for before in old.fields:
            where = _step(path, before)
            if (now := fields.pop(before.identity, None)) is None:
                # A flag goes only with its field's null, which is reported.
                yield from [] if before.role == "null" else [(where, "was removed")]
            elif now.number != before.number:
                was, became = _spell(before, self._old), _spell(now, self._new)
                yield where, f"changed type from {was} to {became}"
            else:
                # Within a type that was split off, every type has a new name.
                if now.type != before.type and not is_split:
                    yield where, f"no longer shares the type {before.type}, and is a {now.type}"
                yield from ((where, change) for change in self._field(before, now))
                yield from self._nested(before, now, where)
        if self._is_input:
            yield from (
                (_step(path, f), "is new and required") for f in fields.values() if f.required
            )

    def _field(self, old: Field, new: Field) -> Iterator[str]:
        # A caller may send more than before, and must be able to read all that it gets.
        wide, narrow = (new, old) if self._is_input else (old, new)
        if wide.format and wide.format != narrow.format:
            yield f"changed format from {old.format or 'any text'} to {new.format or 'any text'}"
        if self._is_input:
            if new.required and not old.required:
                yield "became required"
            if old.nullable and not new.nullable and new.type != "json":
                yield "no longer takes null"
            for before, now in (
                (old.limits, new.limits),
                (old.collection_limits, new.collection_limits),
            ):
                yield from (f"has a tighter constraint: {c}" for c in tightened(before, now))
        elif (new.nullable and not old.nullable) or (old.required and not new.required):
            yield "became optional"
            return
        if not allows(wide.json_schema, narrow.json_schema, is_output=not self._is_input):
            yield (
                "may refuse JSON that it took" if self._is_input else "may hold JSON of a new shape"
            )

    def _nested(self, old: Field, new: Field, path: str) -> Iterator[tuple[str, str]]:
        if (old.type, new.type) in self._seen:
            return
        self._seen.add((old.type, new.type))
        if old.type in self._old.messages:
            path += "[]" if old.is_collection else ""
            yield from self._message(
                self._old.messages[old.type],
                self._new.messages[new.type],
                path,
                old.type != new.type,
            )
        elif old.type in self._old.enums:
            kept = {value.value for value in self._new.enums[new.type].values}
            for value in self._old.enums[old.type].values:
                if value.value not in kept:
                    yield path, f"lost the value {value.value!r}"


def _step(path: str, field: Field) -> str:
    step = {"whole": "" if path else field.name, "extra": field.name}.get(field.role, field.key)
    return ".".join(filter(None, [path, step]))


def _spell(field: Field, root: Root) -> str:
    kind = root.kind_of(field)
    value = kind if kind == field.type else f"the {kind} {field.type}"
    return {"repeated": f"a list of {value}", "map": f"a map of {value}"}.get(field.label, value)
