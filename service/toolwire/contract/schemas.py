"""The JSON Schema of an input or an output, with what protobuf needs added."""

import enum
from collections.abc import Callable
from datetime import date, time, timedelta
from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

from toolwire.schema.json_schema import Schema

_BOUNDS = {
    "ge": "minimum",
    "gt": "exclusiveMinimum",
    "le": "maximum",
    "lt": "exclusiveMaximum",
    "multiple_of": "multipleOf",
    "max_digits": "maxDigits",
    "decimal_places": "maxDecimalPlaces",
    "now_op": "when",
}
_BYTES_FORMATS = {"utf8": "utf8", "base64": "base64url", "hex": "hex"}
_EMPTY: dict[type, Any] = {list: [], set: [], frozenset: [], tuple: [], dict: {}}


def contract_schema(annotation: Any, mode: JsonSchemaMode) -> Schema:
    return TypeAdapter(annotation).json_schema(mode=mode, schema_generator=_Generator)


class _Generator(GenerateJsonSchema):
    # The published schema has already given each of these warnings.
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default", "skipped-discriminator"}  # noqa: RUF012

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._class_config: dict[str, Any] = {}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        if self.mode == "validation":
            return super().field_is_required(field, total)
        # An output has a field that has a default, too.
        declared = field["type"] != "typed-dict-field" or field.get("required", total)
        return bool(declared) and not field.get("serialization_exclude_if")

    def default_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().default_schema(schema)
        factory = schema.get("default_factory")
        if isinstance(factory, type) and factory in _EMPTY:
            return result | {"default": _EMPTY[factory]}
        return result

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return self._within(schema, super().model_schema)

    def dataclass_schema(self, schema: Any) -> JsonSchemaValue:
        return self._within(schema, super().dataclass_schema)

    def typed_dict_schema(self, schema: Any) -> JsonSchemaValue:
        return self._within(schema, super().typed_dict_schema)

    def _within(self, schema: Any, generate: Callable[[Any], JsonSchemaValue]) -> JsonSchemaValue:
        outer, self._class_config = self._class_config, schema.get("config", {})
        try:
            return generate(schema)
        finally:
            self._class_config = outer

    def bytes_schema(self, schema: Any) -> JsonSchemaValue:
        setting = "val_json_bytes" if self.mode == "validation" else "ser_json_bytes"
        spelling = _BYTES_FORMATS[self._class_config.get(setting, "utf8")]
        return super().bytes_schema(schema) | {"format": spelling, "x-bytes": True}

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().dict_schema(schema)
        keys = self.generate_inner(schema["keys_schema"]) if "keys_schema" in schema else {}
        # pydantic describes only keys that are strings.
        return result if keys.get("type") in (None, "string") else result | {"propertyNames": keys}

    def enum_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().enum_schema(schema)
        if issubclass(schema["cls"], enum.Flag):
            return {"type": "integer"}  # Its members combine.
        return result | {"x-names": [member.name for member in schema["members"]]}

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": "string", "format": "decimal"} | _bounds(schema)

    def date_schema(self, schema: Any) -> JsonSchemaValue:
        return self._temporal(schema, "date")

    def time_schema(self, schema: Any) -> JsonSchemaValue:
        return self._temporal(schema, "time")

    def datetime_schema(self, schema: Any) -> JsonSchemaValue:
        is_naive = schema.get("tz_constraint") == "naive"
        return self._temporal(schema, "local-date-time" if is_naive else "date-time")

    def timedelta_schema(self, schema: Any) -> JsonSchemaValue:
        return self._temporal(schema, "duration")

    def _temporal(self, schema: Any, format: str) -> JsonSchemaValue:
        spelling = self._class_config.get("ser_json_temporal")
        if spelling is None and format == "duration":
            spelling = self._class_config.get("ser_json_timedelta")
        if self.mode == "serialization" and spelling not in (None, "iso8601"):
            return {"type": "number"}
        return {"type": "string", "format": format} | _bounds(schema)


def _bounds(schema: Any) -> Schema:
    return {name: _bound_as_json(schema[key]) for key, name in _BOUNDS.items() if key in schema}


def _bound_as_json(bound: Any) -> Any:
    if isinstance(bound, timedelta):
        return bound.total_seconds()
    if isinstance(bound, date | time):
        return bound.isoformat()
    return bound if isinstance(bound, int) else str(bound)
