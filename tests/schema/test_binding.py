import asyncio
import json
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import AliasChoices, BaseModel, ConfigDict, Field, field_validator

from toolwire import App, Inject, tool
from toolwire.errors import Failure
from toolwire.schema.binding import Binder
from toolwire.testing import TestClient
from toolwire_client import ToolExecutionFailed, ToolInputInvalid


class Size(Enum):
    """How big it is."""

    SMALL = "small"
    LARGE = "large"


@dataclass
class Line:
    unit_count: int


class Cat(BaseModel):
    pet_kind: Literal["cat"]
    life_count: int = 9


class Dog(BaseModel):
    pet_kind: Literal["dog"]
    can_sit: bool = False


class Node(BaseModel):
    node_name: str
    children: list["Node"] = []


class Open(BaseModel):
    model_config = ConfigDict(extra="ignore")
    known: int = 0


class Everything(BaseModel):
    day_count: int = 0
    ratio: float = 0
    price: Decimal = Decimal(0)
    note: str = ""
    size: Size = Field(Size.SMALL, description="The parcel's size.")
    line: Line | None = None
    lines: list[Line] = []
    by_name: dict[str, Line] = {}
    pair: tuple[int, Line] | None = None
    pet: Annotated[Cat | Dog, Field(discriminator="pet_kind")] | None = None
    either: int | str = 0
    tree: Node | None = None
    anything: Any = None
    open: Open | None = None
    town: str = Field("", validation_alias=AliasChoices("town", "city"))


BINDER = Binder(Everything)


@tool
async def echo(input: Everything) -> Everything:
    """Returns its input."""
    return input


@pytest.fixture
async def client(serve):
    return await serve(echo)


@pytest.mark.parametrize(
    ("arguments", "field", "expected"),
    [
        ("", "day_count", 0),
        (" \n", "day_count", 0),
        ('\ufeff{"day_count": 1}', "day_count", 1),
        ('{"DayCount": 2}', "day_count", 2),
        ('{"day-count": "3"}', "day_count", 3),
        ('{"day_count": 4.0}', "day_count", 4),
        ('{"day_count": 9007199254740993}', "day_count", 9007199254740993),
        ('{"day_count": 9007199254740993.0}', "day_count", 9007199254740993),
        ('{"price": 0.12345678901234567890123}', "price", "0.12345678901234567890123"),
        ('{"price": 1.50}', "price", "1.50"),
        ('{"ratio": "0.5"}', "ratio", 0.5),
        ('{"note": "{\\"a\\": 1}"}', "note", '{"a": 1}'),
        ('{"either": "12"}', "either", "12"),
        ('{"line": "{\\"unitCount\\": 2}"}', "line", {"unit_count": 2}),
        ('{"lines": "[{\\"UNIT_COUNT\\": \\"2\\"}]"}', "lines", [{"unit_count": 2}]),
        ('{"byName": {"Ab-C": {"unitCount": 1}}}', "by_name", {"Ab-C": {"unit_count": 1}}),
        ('{"pair": ["1", {"UnitCount": 2}]}', "pair", [1, {"unit_count": 2}]),
        (
            '{"pet": {"petKind": "dog", "CanSit": true}}',
            "pet",
            {"pet_kind": "dog", "can_sit": True},
        ),
        (
            '{"tree": {"nodeName": "a", "Children": [{"NodeName": "b"}]}}',
            "tree",
            {"node_name": "a", "children": [{"node_name": "b", "children": []}]},
        ),
        ('{"anything": {"dayCount": ["1", 1.5]}}', "anything", {"dayCount": ["1", 1.5]}),
        ('{"open": {"Known": 1, "other": 2}}', "open", {"known": 1}),
        ('{"City": "Oslo"}', "town", "Oslo"),
    ],
)
async def test_arguments_bind(client, arguments, field, expected):
    assert (await client.invoke("echo", arguments))[field] == expected


@pytest.mark.parametrize(
    ("arguments", "field", "words"),
    [
        ("null", "", "JSON object"),
        ("[1]", "", "JSON object"),
        ('{"note": "Os', "", "line 1, column 10"),
        ('{"note": "a", "note": "b"}', "", "'note' appears twice"),
        ('{"ratio": NaN}', "", "NaN"),
        ('{"day_count": ' + "9" * 5000 + "}", "", "too large"),
        ('{"anything": ' + "[" * 100_000, "", "nested too deeply"),
        ('{"day_cuont": 1}', "day_cuont", "Did you mean 'day_count'?"),
        ('{"lines": [{"unit_count": 1, "x": 1}]}', "lines[0].x", "The fields are: unit_count"),
        ('{"pet": {"pet_kind": "cat", "can_sit": true}}', "pet.can_sit", "Unknown field"),
        ('{"day_count": 1, "dayCount": 2}', "dayCount", "already sets 'day_count'"),
        ('{"town": "a", "city": "b"}', "city", "already sets 'town'"),
        ('{"day_count": true}', "day_count", "not true"),
        ('{"day_count": "true"}', "day_count", "not true"),
        ('{"price": false}', "price", "not false"),
        ('{"day_count": 1.0000000000000000001}', "day_count", "whole number"),
        ('{"day_count": 1e999999999}', "day_count", "too large"),
        ('{"ratio": "nan"}', "ratio", "finite"),
        ('{"ratio": "-Infinity"}', "ratio", "finite"),
        ('{"ratio": 1e999}', "ratio", "too large"),
        ('{"ratio": ' + "9" * 400 + "}", "ratio", "too large"),
        ('{"anything": [1e999]}', "anything[0]", "too large"),
        ('{"price": "NaN"}', "price", "finite"),
        ('{"size": "huge"}', "size", "'small' or 'large'"),
        ('{"line": "{\\"unit_count\\": "}', "line", "Not valid JSON"),
        ('{"\\ud800": 1}', "?", "Unknown field"),
    ],
    ids=lambda value: value[:40],
)
async def test_bad_arguments_name_the_field_and_the_cause(client, arguments, field, words):
    with pytest.raises(ToolInputInvalid) as raised:
        await client.invoke("echo", arguments)
    [violation] = raised.value.violations
    assert violation.field == field
    assert words in violation.description
    assert words in raised.value.message


async def test_nesting_is_bounded_by_a_setting(serve):
    client = await serve(echo, max_json_depth=3)
    assert (await client.invoke("echo", {"anything": [[1]]}))["anything"] == [[1]]
    with pytest.raises(ToolInputInvalid, match="more than 3 levels"):
        await client.invoke("echo", {"anything": [[[1]]]})


async def test_validators_run_once_and_their_messages_are_public(serve):
    seen = []

    class Order(BaseModel):
        qty: int

        @field_validator("qty")
        @classmethod
        def _even(cls, qty):
            seen.append(qty)
            if qty % 2:
                raise ValueError("We sell only pairs.")
            return qty

    @tool(description="d")
    async def buy(order: Order, gift: bool = False) -> int:
        return order.qty

    client = await serve(buy)
    assert await client.invoke("buy", {"Order": '{"Qty": 2}'}) == {"result": 2}
    with pytest.raises(ToolInputInvalid, match=r"order\.qty: We sell only pairs\."):
        await client.invoke("buy", {"order": {"qty": 3}})
    assert seen == [2, 3]


async def test_union_never_falls_back_on_a_member_that_drops_keys(serve):
    class Narrow(BaseModel):
        year: int

    class Wide(BaseModel):
        year: int
        month: int

    @tool(description="d")
    async def search(by: Narrow | Wide) -> str:
        return type(by).__name__

    client = await serve(search)
    assert await client.invoke("search", {"by": {"Year": 1, "Month": 2}}) == {"result": "Wide"}
    with pytest.raises(ToolInputInvalid, match="month"):
        await client.invoke("search", {"by": {"year": 1, "month": "May"}})


async def test_strict_model_takes_what_json_can_say(serve):
    class Strict(BaseModel):
        model_config = ConfigDict(strict=True)
        when: datetime
        price: Decimal

    @tool(description="d")
    async def strict(input: Strict) -> Strict:
        return input

    output = await (await serve(strict)).invoke(
        "strict", '{"when": "2026-01-02T03:04:05Z", "price": 1.10}'
    )
    assert output == {"when": "2026-01-02T03:04:05Z", "price": "1.10"}


async def test_parameters_may_have_names_that_pydantic_reserves(serve):
    @tool(description="d")
    async def odd(json: str, copy: int, model_config: Annotated[int, Field(gt=0)] = 1) -> list[Any]:
        return [json, copy, model_config]

    client = await serve(odd)
    assert await client.invoke("odd", {"json": "a", "Copy": 2}) == {"result": ["a", 2, 1]}
    with pytest.raises(ToolInputInvalid, match="model_config: Input should be greater than 0"):
        await client.invoke("odd", {"json": "a", "copy": 2, "model_config": 0})


async def test_injected_parameter_is_not_in_the_schema_and_cannot_be_set(serve):
    @tool(description="d")
    async def greet(name: str, secret: Inject[str]) -> str:
        return secret + name

    app = App("test", tools=[greet])
    app.provide_value("real:")
    client = await serve(app)
    assert list(json.loads((await client.get_tool("greet")).input_schema_json)["properties"]) == [
        "name"
    ]
    assert await client.invoke("greet", {"name": "a"}) == {"result": "real:a"}
    with pytest.raises(ToolInputInvalid, match="secret: Unknown field"):
        await client.invoke("greet", {"name": "a", "secret": "forged"})


async def test_schemas_inline_all_but_cycles_and_agree_with_the_tool(client):
    described = await client.get_tool("echo")
    takes, gives = map(json.loads, (described.input_schema_json, described.output_schema_json))
    for schema in (takes, gives):
        Draft202012Validator.check_schema(schema)
        assert list(schema["$defs"]) == ["Node"]
        assert schema["properties"]["size"]["enum"] == ["small", "large"]
        assert schema["properties"]["size"]["description"] == "The parcel's size."
    arguments = {
        "pet": {"pet_kind": "cat"},
        "tree": {"node_name": "a", "children": [{"node_name": "b"}]},
        "open": {"other": 1},
    }
    Draft202012Validator(takes).validate(arguments)
    Draft202012Validator(gives).validate(await client.invoke("echo", arguments))
    assert not Draft202012Validator(takes).is_valid({"line": {"unit_count": 1, "x": 1}})


async def test_self_referring_input_is_an_object_at_the_top(serve):
    @tool(description="d")
    async def same(input: Node) -> Node:
        return input

    client = await serve(same)
    schema = json.loads((await client.get_tool("same")).input_schema_json)
    assert schema["type"] == "object"
    assert not Draft202012Validator(schema).is_valid({"node_name": "a", "children": [{}]})
    assert await client.invoke("same", {"node_name": "a"}) == {"node_name": "a", "children": []}


@pytest.mark.parametrize(
    "output",
    [
        Everything(ratio=float("nan")),
        Everything(anything={"a": [float("inf")]}),
        Everything.model_construct(price=Decimal("NaN")),
        Everything.model_construct(day_count="many"),
        Line(1),
        None,
    ],
)
async def test_output_that_breaks_its_schema_fails_the_call(serve, output):
    @tool(description="d")
    async def broken() -> Everything:
        return output

    with pytest.raises(ToolExecutionFailed):
        await (await serve(broken)).invoke("broken")


async def test_binary_output_names_the_setting_that_carries_it(serve):
    @tool(description="d")
    async def image() -> bytes:
        return b"\x89PNG"

    with pytest.raises(ToolExecutionFailed, match="ser_json_bytes='base64'"):
        await (await serve(image)).invoke("image")


json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


async def test_valid_values_never_change():
    loop = asyncio.get_running_loop()

    @given(value=json_values, text=st.text(), number=st.integers())
    def check(value, text, number):
        sent = {"anything": value, "note": text, "either": text, "day_count": number}
        call = client.invoke("echo", json.dumps(sent))
        output = asyncio.run_coroutine_threadsafe(call, loop).result()
        assert json.dumps({key: output[key] for key in sent}) == json.dumps(sent)

    async with TestClient(App("test", tools=[echo])) as client:
        await asyncio.to_thread(check)


def near(*values):
    """Mostly values that fit, and sometimes any other."""
    odd = json_values | st.sampled_from([10**400, 1e308, None])
    return st.sampled_from([st.one_of(values)] * 15 + [odd]).flatmap(lambda chosen: chosen)


def objects(**members):
    """With up to three of the members, so that one odd value seldom hides another."""
    keys = st.lists(st.sampled_from(list(members)), min_size=1, max_size=3, unique=True)
    return near(keys.flatmap(lambda some: st.fixed_dictionaries({k: members[k] for k in some})))


whole = near(st.integers())
lines = objects(unit_count=whole)
leaves = objects(node_name=near(st.text()))
everything = objects(
    day_count=whole,
    ratio=near(st.floats(allow_nan=False, allow_infinity=False), st.integers()),
    price=near(st.sampled_from([0.1, 1, "1.10"])),
    line=lines,
    lines=near(st.lists(lines, max_size=3)),
    by_name=near(st.dictionaries(st.text(), lines, max_size=2)),
    pair=near(st.tuples(whole, lines)),
    pet=objects(pet_kind=near(st.just("cat")), life_count=whole),
    tree=objects(node_name=near(st.text()), children=near(st.lists(leaves, max_size=2))),
    anything=json_values,
    open=objects(known=whole, other=whole),
    city=near(st.text()),
)


@settings(max_examples=400)
@given(everything, st.sampled_from([2, 3, 64]))
def test_arguments_that_skip_the_first_pass_bind_as_if_they_had_it(arguments, depth):
    def outcome(text):
        try:
            return repr(BINDER.bind(text, depth))
        except Failure as failure:
            return failure.message

    text = json.dumps(arguments, ensure_ascii=False)
    assert outcome(text) == outcome("\ufeff" + text)  # Only normalising reads that mark.
