"""Turns a tool's JSON output into a typed response."""

import base64
import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import TypeAdapter

from toolwire.contract.model import Enum, Field, Message, Misfit, Root
from toolwire.errors import Code, Failure
from toolwire.schema.output import too_large

# Takes a protobuf message, the JSON value to put in it, and how deep the message lies.
Fill = Callable[[Any, Any, int], None]
Convert = Callable[[Any], Any]

_dump: Convert = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_DATETIME = TypeAdapter(datetime)
_TIMEDELTA = TypeAdapter(timedelta)
# The protobuf runtimes refuse to read a message that is nested more than 100 deep.
_MAX_DEPTH = 98
_MAX_DURATION = timedelta(seconds=315_576_000_000)
# No value is this many times longer in protobuf than in JSON.
_MAX_GROWTH = 16
# What the protobuf runtime and the conversions raise for a value of another type.
_WRONG_TYPE = (TypeError, ValueError, AttributeError, KeyError, OverflowError)


def response_encoder(root: Root, max_bytes: int) -> Callable[[Any, str], None]:
    """The result fills a response from an output, or raises `ToolExecutionFailed`."""
    fill = _Compiler(root).message(root)

    def encode(response: Any, output: str) -> None:
        try:
            fill(response, json.loads(output), 0)
        except Misfit as misfit:
            raise Failure(
                Code.TOOL_EXECUTION_FAILED,
                f"The output does not fit the typed response at {misfit.path or 'its top'}: "
                f"{misfit.description} InvokeTool returns it as JSON.",
                reason="OUTPUT_NOT_REPRESENTABLE",
            ) from None
        if len(output) * _MAX_GROWTH > max_bytes and (size := response.ByteSize()) > max_bytes:
            raise too_large(f"The typed response is {size:,} bytes; the limit is {max_bytes:,}.")

    return encode


class _Compiler:
    def __init__(self, root: Root) -> None:
        self._root = root
        # Looked up at each call, since a message may hold itself.
        self._messages: dict[str, Fill] = {}
        for name, message in root.messages.items():
            self._messages[name] = self.message(message)

    def message(self, message: Message) -> Fill:
        setters = {field.identity: self._field(field) for field in message.fields}
        if message.kind == "wrapper":
            return setters["whole", ""]
        members = {key: setter for (role, key), setter in setters.items() if role == ""}
        set_extra, tag = setters.get(("extra", "")), message.tag

        def fill_union(target: Any, value: Any, depth: int) -> None:
            rest = dict(value)
            members[rest.pop(tag)](target, rest, depth)

        def fill_object(target: Any, value: Any, depth: int) -> None:
            for key, item in value.items():
                if setter := members.get(key):
                    try:
                        setter(target, item, depth)
                    except Misfit as misfit:
                        raise misfit.within(key) from None
            if set_extra and (extra := {k: v for k, v in value.items() if k not in members}):
                set_extra(target, extra, depth)

        return fill_union if message.kind == "union" else fill_object

    def _field(self, field: Field) -> Fill:
        """The result sets this field on its message."""
        put = self._put_messages(field) or self._put_scalars(field)
        nullable = field.nullable

        def set_field(target: Any, value: Any, depth: int) -> None:
            if value is None and nullable:
                return
            try:
                put(target, value, depth)
            except _WRONG_TYPE:
                raise Misfit("The value is not of the type that its schema gives.") from None

        return set_field

    def _put_scalars(self, field: Field) -> Fill:
        name = field.name
        if field.type in self._root.enums:
            convert = _enum(self._root.enums[field.type])
        else:
            convert = _BYTES[field.format] if field.type == "bytes" else _SCALARS[field.type]
        if field.label == "repeated":
            return lambda target, items, _: getattr(target, name).extend(map(convert, _list(items)))
        if field.label == "map":
            return lambda target, entries, _: getattr(target, name).update(
                {key: convert(value) for key, value in entries.items()}
            )
        return lambda target, value, _: setattr(target, name, convert(value))

    def _put_messages(self, field: Field) -> Fill | None:
        name, type_name, label = field.name, field.type, field.label
        if type_name not in _WELL_KNOWN and type_name not in self._root.messages:
            return None
        fills = _WELL_KNOWN if type_name in _WELL_KNOWN else self._messages

        def put(target: Any, value: Any, depth: int) -> None:
            # A map's entry is a message too.
            depth += 2 if label == "map" else 1
            if depth > _MAX_DEPTH:
                raise Misfit(f"It is nested more than {_MAX_DEPTH} messages deep.")
            fill, child = fills[type_name], getattr(target, name)
            if not label:
                child.SetInParent()
                return fill(child, value, depth)
            for step, item in value.items() if label == "map" else enumerate(_list(value)):
                try:
                    fill(child[step] if label == "map" else child.add(), item, depth)
                except Misfit as misfit:
                    raise misfit.within(step) from None

        return put


def _list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value


def _enum(enum: Enum) -> Convert:
    return {value.value: value.number for value in enum.values}.__getitem__


def _int64(value: float) -> float:
    if not -(2**63) <= value < 2**63:
        raise Misfit("The integer is outside the range of int64.")
    return int(value) if type(value) is float and value.is_integer() else value  # As JSON has it.


def _timestamp(target: Any, text: str, depth: int) -> None:
    moment = _DATETIME.validate_python(text)
    try:
        target.FromDatetime(moment.astimezone(UTC) if moment.tzinfo else moment)
    except OverflowError:
        raise Misfit("In UTC, the time is outside the years 1 to 9999.") from None


def _duration(target: Any, text: str, depth: int) -> None:
    if abs(span := _TIMEDELTA.validate_python(text)) > _MAX_DURATION:
        raise Misfit("The duration is longer than 10,000 years.")
    target.FromTimedelta(span)


def _same(value: Any) -> Any:
    return value


_SCALARS: dict[str, Convert] = {
    "string": _same,
    "int64": _int64,
    "double": _same,
    "bool": _same,
    "json": _dump,
}
_BYTES: dict[str, Convert] = {
    "utf8": str.encode,
    "base64": base64.b64decode,
    "base64url": base64.urlsafe_b64decode,
    "hex": bytes.fromhex,
}
_WELL_KNOWN: dict[str, Fill] = {"timestamp": _timestamp, "duration": _duration}
