"""JSON Schemas, as published and as the binder reads them."""

from typing import Any

from pydantic import AliasChoices, BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode, JsonSchemaValue

Schema = dict[str, Any]

# Keywords whose value is data, not a schema; and keywords whose value maps names to schemas.
_DATA = {"default", "const", "enum", "examples"}
_NAMED = {"properties", "patternProperties"}


class _Published(GenerateJsonSchema):
    """Says that an input refuses unknown keys, unless its class sets `extra`."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        return self._close(super().model_schema(schema), schema)

    def dataclass_schema(self, schema: Any) -> JsonSchemaValue:
        return self._close(super().dataclass_schema(schema), schema)

    def typed_dict_schema(self, schema: Any) -> JsonSchemaValue:
        return self._close(super().typed_dict_schema(schema), schema)

    def _close(self, result: JsonSchemaValue, schema: Any) -> JsonSchemaValue:
        if self.mode == "validation" and "properties" in result:
            extra = schema.get("config", {}).get("extra_fields_behavior")
            result.setdefault("additionalProperties", extra in ("allow", "ignore"))
        return result


class _ForBinding(_Published):
    """Adds what the binder needs and JSON Schema cannot say."""

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        return {"type": ["number", "string"], "x-decimal": True}

    def model_schema(self, schema: Any) -> JsonSchemaValue:
        result = super().model_schema(schema)
        result["x-aliases"] = _other_names(schema["cls"], result.get("properties", {}))
        return result


def _other_names(model: type[BaseModel], published: Schema) -> dict[str, str]:
    """Maps each name that a field accepts to the one in the schema."""
    by_name = any(model.model_config.get(key) for key in ("populate_by_name", "validate_by_name"))
    aliases: dict[str, str] = {}
    for name, field in model.model_fields.items():
        alias = field.validation_alias
        choices = [*(alias.choices if isinstance(alias, AliasChoices) else [alias])]
        names = [n for n in (*choices, name if by_name else None) if isinstance(n, str)]
        if main := next((n for n in names if n in published), None):
            aliases |= dict.fromkeys(names, main)
    return aliases


def binding_schema(adapter: TypeAdapter[Any]) -> Schema:
    return adapter.json_schema(schema_generator=_ForBinding)


def published_schema(adapter: TypeAdapter[Any], mode: JsonSchemaMode) -> Schema:
    """The schema with every `$ref` inlined, bar those that close a cycle."""
    schema = adapter.json_schema(mode=mode, schema_generator=_Published)
    inliner = _Inliner(schema.pop("$defs", {}))
    result: Schema = inliner.inline(schema, ())
    kept: Schema = {}
    while missing := sorted(inliner.cyclic.difference(kept)):
        kept |= {name: inliner.inline(inliner.definitions[name], (name,)) for name in missing}
    return result | {"$defs": kept} if kept else result


def definition_name(schema: Schema) -> str | None:
    reference = schema.get("$ref")
    return reference.removeprefix("#/$defs/") if isinstance(reference, str) else None


class _Inliner:
    def __init__(self, definitions: Schema) -> None:
        self.definitions = definitions
        self.cyclic: set[str] = set()

    def inline(self, node: Any, inside: tuple[str, ...]) -> Any:
        if isinstance(node, list):
            return [self.inline(item, inside) for item in node]
        if not isinstance(node, dict):
            return node
        name = definition_name(node)
        if name in inside or name in self.cyclic:
            self.cyclic.add(str(name))
        elif name in self.definitions:
            beside = {key: value for key, value in node.items() if key != "$ref"}
            return self.inline(self.definitions[name] | beside, (*inside, str(name)))
        return {key: self._keyword(key, value, inside) for key, value in node.items()}

    def _keyword(self, key: str, value: Any, inside: tuple[str, ...]) -> Any:
        if key in _DATA:
            return value
        if key in _NAMED:
            return {name: self.inline(child, inside) for name, child in value.items()}
        if key == "discriminator":
            # Its mapping points into $defs. Each branch's `const` says the same.
            return {"propertyName": value["propertyName"]}
        return self.inline(value, inside)
