"""How each Python type travels, through a real server and the types that reflection gives."""

import enum
import json
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from typing import Annotated, Any, Literal, NotRequired
from uuid import UUID

import pytest
from pydantic import (
    Base64Bytes,
    BaseModel,
    ConfigDict,
    Field,
    NaiveDatetime,
    PlainSerializer,
    RootModel,
    WithJsonSchema,
    computed_field,
    create_model,
)
from pydantic.alias_generators import to_camel
from pydantic.json_schema import SkipJsonSchema
from typing_extensions import TypeAliasType, TypedDict

from tests.contract.apps import app_in, echo, model, record, returning
from tests.support.typed import Refused, buf
from toolwire import tool


class Unit(enum.Enum):
    CELSIUS = "c"
    FAHRENHEIT = "f"


class Rights(enum.IntFlag):
    READ = 1
    WRITE = 2


class Cat(BaseModel):
    kind: Literal["cat"] = "cat"
    lives: int = 9


class Dog(BaseModel):
    kind: Literal["dog", "puppy"]
    tricks: list[str] = []


class Node(BaseModel):
    name: str
    children: list["Node"] = []


Nest = TypeAliasType("Nest", "list[Nest]")


@pytest.mark.parametrize(
    ("annotation", "declared"),
    [
        (str, "optional string x"),
        (int, "optional int64 x"),
        (float, "optional double x"),
        (bool, "optional bool x"),
        (bytes, "optional bytes x"),
        (Base64Bytes, "optional bytes x"),
        (datetime, "google.protobuf.Timestamp x"),
        (timedelta, "google.protobuf.Duration x"),
        *((t, "optional string x") for t in (date, time, UUID, Decimal, NaiveDatetime)),
        (Unit, "optional Unit x"),
        (Literal["a", "b"], "optional X x"),
        (Literal["a"] | Literal["b"] | None, "optional X x"),
        (Literal["a", None], "optional X x"),
        (Literal[1, 2], "optional int64 x"),
        (Rights, "optional int64 x"),
        *((t, "repeated int64 x") for t in (list[int], set[int], tuple[int, ...])),
        (RootModel[list[int]], "repeated int64 x"),
        (list[list[int]], "repeated XList x"),
        (list[int | None], "repeated XValue x"),
        (list[int] | None, "XList x"),
        (dict[str, Cat], "map<string, Cat> x"),
        (dict[int, str], "map<string, string> x"),
        (Node, "Node x"),
        (Cat | Dog, "X x"),
        *(
            (t, "optional string x_json")
            for t in (Any, int | str, tuple[int, str], dict[str, Any], list[Any], Cat | Node, Nest)
        ),
    ],
    ids=str,
)
def test_type_is_declared_as_published(annotation, declared, tmp_path):
    text = record(app_in(tmp_path, echo(model(x=annotation))))
    request = text[text.index("message EchoRequest") : text.index("message EchoResponse")]
    assert f"\n  {declared} = 1;" in request
    assert ("// JSON text" in request) == declared.endswith("_json")


async def test_values_arrive_as_python_types_and_come_back(typed_tools):
    fields = {"at": datetime, "day": date, "span": timedelta, "id": UUID, "price": Decimal}
    seen = []
    client = await typed_tools(echo(model(**fields, unit=Unit, big=int), seen=seen))
    sent = {
        "at": datetime(2026, 3, 1, 12, 0, 0, 5, tzinfo=UTC),
        "day": "2026-03-01",
        "span": timedelta(days=-400, microseconds=1),
        "id": "00000000-0000-0000-0000-00000000002a",
        "price": "0.10000000000000000000000000000001",
        "unit": "UNIT_F",
        "big": 2**53 + 1,
    }

    response = await client.call("Echo", **sent)

    assert dict(seen[0]) == sent | {
        "day": date(2026, 3, 1),
        "id": UUID(int=42),
        "price": Decimal(sent["price"]),
        "unit": Unit.FAHRENHEIT,
    }
    assert response == type(response)(**sent)


@pytest.mark.parametrize(
    "value",
    [datetime(2026, 3, 1, 14, tzinfo=timezone(timedelta(hours=2))), datetime(2026, 3, 1, 12)],
    ids=["with an offset", "naive"],
)
async def test_datetime_goes_out_in_utc(value, typed_tools, set_zone):
    set_zone("UTC0")
    client = await typed_tools(returning(datetime, value))
    assert (await client.call("Give")).result.ToJsonString() == "2026-03-01T12:00:00Z"


@pytest.mark.parametrize("spelling", ["base64", "hex"])
async def test_binary_data_survives(spelling, typed_tools):
    config = ConfigDict(val_json_bytes=spelling, ser_json_bytes=spelling)
    # The inner model keeps the default, so its bytes are text.
    blob = create_model("Blob", __config__=config, data=bytes, inner=model(text=bytes))
    seen = []
    client = await typed_tools(echo(blob, seen=seen))

    response = await client.call("Echo", data=b"\x00\xff\xfe", inner={"text": b"abcd"})

    assert (seen[0].data, seen[0].inner.text) == (b"\x00\xff\xfe", b"abcd")
    assert (response.data, response.inner.text) == (b"\x00\xff\xfe", b"abcd")


async def test_recursive_model(typed_tools):
    client = await typed_tools(echo(Node))
    tree = {"name": "a", "children": [{"name": "b", "children": [{"name": "c"}]}]}
    assert (await client.call("Echo", tree)).children[0].children[0].name == "c"


async def test_tagged_union_is_a_oneof(typed_tools):
    seen = []
    pet = Annotated[Cat | Dog, Field(discriminator="kind")]
    client = await typed_tools(echo(model(pets=list[pet]), seen=seen))

    response = await client.call("Echo", pets=[{"cat": {}}, {"puppy": {"tricks": ["sit"]}}])

    assert seen[0].pets == [Cat(), Dog(kind="puppy", tricks=["sit"])]
    assert [pet.WhichOneof("kind") for pet in response.pets] == ["cat", "puppy"]
    with pytest.raises(Refused, match=r"pets\[0\]: Set one of: cat, dog, puppy"):
        await client.call("Echo", pets=[{}])


async def test_function_parameters_keep_their_names(typed_tools):
    @tool
    async def repeat(json: str, copy: int = 2) -> list[str]:
        """Repeats a text."""
        return [json] * copy

    client = await typed_tools(repeat)
    assert (await client.call("Repeat", json="a")).result == ["a", "a"]


async def test_aliases_computed_fields_dataclasses_and_typed_dicts(typed_tools):
    class Options(TypedDict):
        depth: NotRequired[int]

    @dataclass
    class Place:
        options: Options
        tags: list[str] = field(default_factory=list)

    class Trip(BaseModel, alias_generator=to_camel):
        day_count: int
        place: Place
        ratio: Annotated[float, PlainSerializer(lambda x: f"{x:.0%}", return_type=str)] = 0.5

        @computed_field
        def hours(self) -> int:
            return self.day_count * 24

    client = await typed_tools(echo(Trip))
    response = await client.call("Echo", day_count=2, place={"options": {}, "tags": ["x"]})

    assert (response.day_count, response.hours, response.ratio) == (2, 48, "50%")
    assert response.place.tags == ["x"]
    assert not response.place.options.HasField("depth")


@pytest.mark.parametrize(
    ("annotation", "value", "read"),
    [
        (dict[str, int], {"a": 1}, lambda response: dict(response.result)),
        (dict[str, Any], {"a": [2**70]}, lambda response: json.loads(response.result_json)),
        (None, None, lambda response: json.loads(response.result_json)),
        (Cat | Dog, Cat(lives=3), lambda response: Cat(lives=response.result.cat.lives)),
    ],
)
async def test_output_that_is_no_model_is_the_result(annotation, value, read, typed_tools):
    client = await typed_tools(returning(annotation, value))
    assert read(await client.call("Give")) == value


async def test_names_and_values_that_look_like_a_schema_are_not_read_as_one(typed_tools):
    example = Field(examples=[{"$ref": "#/$defs/Elsewhere"}])
    rule = model(mapping=int, propertyName=str, default=Cat, form=(dict, example))
    client = await typed_tools(echo(rule))
    sent = {"mapping": 1, "property_name": "a", "default": {"lives": 2}, "form_json": "{}"}

    response = await client.call("Echo", **sent)

    assert (response.mapping, response.property_name, response.default.lives) == (1, "a", 2)


async def test_json_text_keeps_every_digit(typed_tools):
    seen = []
    client = await typed_tools(echo(model(pair=tuple[Decimal, int]), seen=seen))
    await client.call("Echo", pair_json=f" [0.12345678901234567890123, {2**70}] ")
    assert seen[0].pair == (Decimal("0.12345678901234567890123"), 2**70)


async def test_extra_members_travel_as_json(typed_tools):
    class Open(BaseModel, extra="allow"):
        name: str = ""

    client = await typed_tools(echo(Open))

    response = await client.call("Echo", name="a", extra_json='{"size": 3}')

    assert (response.name, response.extra_json) == ("a", '{"size":3}')
    for text in ('{"name": "b"}', "[1]"):
        with pytest.raises(Refused, match=r"ToolInputInvalid.*extra member"):
            await client.call("Echo", extra_json=text)


def test_descriptions_become_comments_and_stay_comments(tmp_path):
    class Query(BaseModel):
        """What to look for."""

        text: str = Field("é", description="First line.\n}\rmessage Stray {\x00 */ \\")

    text = record(app_in(tmp_path, echo(Query)))

    assert "  // Returns its input.\n  rpc Echo(" in text
    assert "// What to look for.\nmessage EchoRequest {\n  // First line.\n  // }\n" in text
    assert '  // Default: "é".\n  optional string text = 1;' in text
    buf("lint", tmp_path / "protos")


async def test_map_reaches_the_tool_sorted_by_key(typed_tools):
    seen = []
    client = await typed_tools(echo(model(x=dict[int, str]), seen=seen))
    await client.call("Echo", x={str(key): "" for key in range(9, 0, -1)})
    assert list(seen[0].x) == list(range(1, 10))


async def test_output_follows_its_schema(typed_tools):
    class Timing(BaseModel, ser_json_timedelta="float"):
        took: timedelta
        hidden: SkipJsonSchema[int] = 1

    client = await typed_tools(returning(Timing, Timing(took=timedelta(seconds=1.5))))
    response = await client.call("Give")
    assert [(f.name, value) for f, value in response.ListFields()] == [("took", 1.5)]


async def test_output_that_contradicts_its_schema_fails_the_call(typed_tools):
    lying = Annotated[str, WithJsonSchema({"type": "array", "items": {"type": "string"}})]
    client = await typed_tools(returning(lying, "abc"))
    with pytest.raises(Refused, match=r"ToolExecutionFailed.* at result: .* its schema gives"):
        await client.call("Give")
