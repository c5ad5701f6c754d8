"""Schemas as other languages write them. Each seed makes some, each with a value that fits it."""

import random

import pytest

from tests.contract.apps import record
from tests.support.typed import TypedClient, buf
from toolwire import App

SEEDS, TOOLS = range(1), 60
LEAVES = [
    ({"type": "string", "format": "date-time"}, "2031-02-03T04:05:06+01:00"),
    ({"type": "string", "format": "uri", "pattern": r"^\p{L}+"}, "é:"),
    ({"type": "string", "format": "date"}, "2031-02-03"),
    ({"type": "integer", "exclusiveMinimum": 0}, 2**53 + 1),
    ({"type": "number"}, 0.5),
    ({"type": "boolean", "default": "yes"}, False),
    ({"type": "null"}, None),
    ({"type": ["string", "null"]}, None),
    ({"type": ["integer", "string", "array"]}, "7"),
    ({"enum": ["a b", "A-B", ""]}, "A-B"),
    ({"enum": [1, "1", None, [1]]}, 1),
    ({"type": "integer", "enum": [1, 2]}, 2),
    ({"const": "only"}, "only"),
    ({"not": {"type": "string"}}, {"Any-Key": [1]}),
    ({"type": "array"}, [1, "a"]),
    ({"type": "object"}, {"Any-Key": None}),
    ({"$ref": "#/definitions/a~1node"}, {"next": {"next": {}}}),
    ({}, "anything"),
    (True, 3),
]
NODE = {"type": "object", "properties": {"next": {"$ref": "#/definitions/a~1node"}}}
KEYS = ["name", "userId", "user_id", "x-id", "2fa", "class", "$ref", "größe", "properties", "type"]


def an_object(rng, depth):
    fields = {key: any_schema(rng, depth) for key in rng.sample(KEYS, rng.randrange(4))}
    required = [key for key in fields if rng.random() < 0.5]
    schema = {"type": "object", "properties": {key: s for key, (s, _) in fields.items()}}
    schema |= rng.choice([{}, {"additionalProperties": False}, {"additionalProperties": True}])
    return schema | {"required": required}, {key: value for key, (_, value) in fields.items()}


def any_schema(rng, depth):
    if not depth or rng.random() < 0.4:
        return rng.choice(LEAVES)
    schema, value = any_schema(rng, depth - 1)
    return rng.choice(
        [
            an_object(rng, depth - 1),
            ({"type": "array", "items": schema}, [value]),
            ({"type": "array", "prefixItems": [schema], "items": False}, [value]),
            ({"type": "object", "additionalProperties": schema}, {"Some-Key": value}),
            ({"type": "object", "patternProperties": {"^x": schema}}, {"x1": value}),
            ({"anyOf": [any_schema(rng, depth - 1)[0], schema]}, value),
            ({"anyOf": [schema, {"type": "null"}]}, value),
            ({"allOf": [schema], "description": "Ends a comment: */\nand goes on."}, value),
            ({"allOf": [{"properties": {"a": schema}}, {"required": ["b"]}]}, {"a": value, "b": 1}),
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("library", ["stdio"], indirect=True)
async def test_any_schema_is_locked_and_its_values_pass_unchanged(serve, library, tmp_path, seed):
    rng, more, values = random.Random(seed), {}, {}
    for name in (f"tool{index}" for index in range(TOOLS)):
        schema, values[name] = an_object(rng, depth=3)
        schema |= {"definitions": {"a/node": NODE}, "examples": [values[name]]}
        more[name] = {"input_schema": schema, "output_schema": schema}
        more[f"{name}out"] = {"input_schema": {"type": "object"}, "output_schema": schema}
    app = App("test", tools=[library.tools(more, include=more)], contract=tmp_path / "lock.json")
    record(app)
    buf("lint", tmp_path / "protos")

    client = await serve(app)
    typed = await TypedClient.reflect(client.server.address)
    for name, value in values.items():
        assert await client.invoke(name, value) == value, more[name]
        has_values = any(each is not None for each in value.values())
        assert (await typed.call(f"{name.title()}out")).ByteSize() or not has_values, more[name]
