import json
from typing import Annotated, Any, Literal

import pytest
from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    Secret,
    SecretBytes,
    SecretStr,
    WithJsonSchema,
    create_model,
)

from toolwire.redaction import MASK
from toolwire.schema.binding import Binder
from toolwire.schema.secrets import Secrets, masked


class Login(BaseModel):
    user: str = ""
    api_key: SecretStr | None = None


class Tree(BaseModel):
    name: str = ""
    pin: Secret[int] | None = None
    children: list["Tree"] = []


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    key: SecretStr = Field(validation_alias=AliasChoices("key", "token"))


class Card(BaseModel):
    kind: Literal["card"]
    number: SecretStr


class Cash(BaseModel):
    kind: Literal["cash"]
    note: str


class Pin(Secret[int]):
    pass


def schema_of(annotation):
    return Binder(create_model("Input", value=(annotation, ...), plain=(Any, None))).schema


@pytest.mark.parametrize(
    ("annotation", "sent", "shown"),
    [
        (SecretStr, "s", MASK),
        (SecretBytes, "s", MASK),
        (Secret[int], 7, MASK),
        (Pin, 7, MASK),
        (Secret[Login], {"user": "s"}, MASK),
        (Secret[Tree], {"name": "s"}, MASK),
        (SecretStr, {"wrong": "s"}, MASK),
        (SecretStr | None, None, None),
        (int | SecretStr, "s", MASK),
        (Annotated[SecretStr, WithJsonSchema({"type": "string"})], "s", MASK),
        (Annotated[SecretStr, PlainValidator(SecretStr)], "s", MASK),
        (Annotated[Secret[int], PlainSerializer(str)], 7, MASK),
        (list[SecretStr], ["s", "t"], [MASK, MASK]),
        (list[SecretStr], "s", MASK),
        (tuple[str, SecretStr], ["a", "s"], ["a", MASK]),
        (dict[str, SecretStr], {"a": "s"}, {"a": MASK}),
        (dict[Annotated[str, Field(pattern="a")], SecretStr], {"a": "s"}, {"a": MASK}),
        (dict[SecretStr, int], {"s": 1}, MASK),
        (Login, {"User": "a", "ApiKey": "s"}, {"User": "a", "ApiKey": MASK}),
        (Login, {"user": "a", "api_kye": "s"}, {"user": "a", "api_kye": MASK}),
        (Login, {"user": {"api_key": "s"}}, {"user": MASK}),
        (Login, '{"user":"a","api_key":"s"}', f'{{"user":"a","api_key":"{MASK}"}}'),
        (Login | str, '{"api_key":"s"}', f'{{"api_key":"{MASK}"}}'),
        (Login, '{"api_key":"s"', MASK),
        (Login, [{"api_key": "s"}], MASK),
        (Open, {"token": "s"}, {"token": MASK}),
        (
            Tree,
            {"children": [{"children": [{"name": "a", "pin": 7}]}]},
            {"children": [{"children": [{"name": "a", "pin": MASK}]}]},
        ),
        (
            list[Annotated[Card | Cash, Field(discriminator="kind")]],
            [{"kind": "card", "number": "s"}, {"kind": "cash", "note": "a"}, {"kind": "s"}],
            [{"kind": "card", "number": MASK}, {"kind": "cash", "note": "a"}, {"kind": MASK}],
        ),
    ],
)
def test_secret_is_masked_and_the_rest_is_kept(annotation, sent, shown):
    plain = {"api_key": ["a", 1.5, True]}
    text = masked(json.dumps({"value": sent, "plain": plain}), schema_of(annotation))
    assert json.loads(text) == {"value": shown, "plain": plain}


@pytest.mark.parametrize(
    "text", ['{"value": "s"', "s", '"s"', '["s"]', '{"value": "s", "value": "t"}', "[" * 5000]
)
def test_text_that_cannot_be_read_is_masked_whole(text):
    assert json.loads(masked(text, schema_of(SecretStr))) == MASK


def test_numbers_keep_their_digits():
    text = '{"plain":0.10000000000000000001}'
    assert masked(text, schema_of(SecretStr)) == text


def test_schema_without_secrets_leaves_any_text_alone():
    assert not Secrets(schema_of(str))
    assert masked('{"value": 1, "other', schema_of(str)) == '{"value": 1, "other'


PASSWORD = {"type": "string", "format": "password"}


@pytest.mark.parametrize(
    ("member", "sent", "shown"),
    [
        (PASSWORD, "s", MASK),
        ({"type": "integer", "writeOnly": True}, 7, MASK),
        ({"$ref": "#/definitions/Key"}, "s", MASK),
        ({"$ref": "#key"}, "s", MASK),
        ({"$ref": "#/definitions/Name"}, "a", "a"),
        ({"type": "string", "allOf": [{"writeOnly": True}]}, "s", MASK),
        ({"type": "array", "items": [PASSWORD]}, ["s"], MASK),
        ({"patternProperties": {"a": {}, "b": PASSWORD}}, {"b": "s"}, MASK),
        ({"properties": {"a": {}}, "then": {"properties": {"a": PASSWORD}}}, {"a": "s"}, MASK),
        ({"properties": {"a": {}, "b": PASSWORD}}, {"a": 1, "b": "s"}, {"a": 1, "b": MASK}),
    ],
)
def test_secret_in_a_schema_from_elsewhere_is_masked(member, sent, shown):
    schema = {
        "type": "object",
        "properties": {"value": member, "plain": {"type": "string"}},
        "definitions": {"Key": PASSWORD | {"$anchor": "key"}, "Name": {"type": "string"}},
    }
    text = masked(json.dumps({"value": sent, "plain": "a"}), schema)
    assert json.loads(text) == {"value": shown, "plain": "a"}


@pytest.mark.parametrize("fault", [{"properties": 5}, {"$ref": "#/$defs/Loop"}])
def test_schema_that_cannot_be_followed_masks_everything(fault):
    schema = {"$defs": {"Key": PASSWORD, "Loop": {"$ref": "#/$defs/Loop"}}} | fault
    assert json.loads(masked('{"value": "s"}', schema)) == MASK
