"""Inputs that would take minutes, or for ever, if their cost were not in line with their size."""

import asyncio
import json
import random
import threading
import time
from enum import StrEnum
from typing import Annotated, Any, Literal, Union

import pytest
from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    create_model,
    model_validator,
)
from pydantic.dataclasses import dataclass
from typing_extensions import TypeAliasType, TypedDict

from tests.support.costly import And, Or, Puzzle, Query, deep_filter, inputs, listed
from tests.support.typed import Refused, TypedClient
from toolwire import tool
from toolwire.schema.validators import rebuilt
from toolwire_client import ToolInputInvalid

INPUTS = inputs(410_000)


@tool(name="Query", description="Describes its filter.")
async def query(input: Query) -> str:
    return repr(input.filter)[:100]


@tool(name="Puzzle", description="Takes unions that nothing tells apart.")
async def puzzle(input: Puzzle) -> str:
    return type(input.chain).__name__


@pytest.mark.parametrize("name", INPUTS)
async def test_costly_input_binds_or_is_refused_with_its_cause(serve, name):
    model, text, reason = INPUTS[name]
    [outcome] = await (await serve(query, puzzle)).invoke_batch([(model.__name__, text)])
    assert getattr(outcome, "reason", None) == reason


@pytest.mark.parametrize(
    ("text", "field", "words"),
    [
        (deep_filter('{"op":"eq"}', 1), "filter.And.of[0].Eq.value", "Field required"),
        (deep_filter('{"op":"xor"}', 1), "filter.And.of[0]", "'and', 'or', 'eq'"),
        (listed("rows", "{}", 100_000), "rows[0].column_0", "Field required"),
        (listed("numbers", "1", 100_000).replace("]", ',"x"]'), "numbers[50000]", "valid integer"),
    ],
    ids=lambda value: value[:30],
)
async def test_refusal_names_the_first_fault(serve, text, field, words):
    with pytest.raises(ToolInputInvalid) as refused:
        await (await serve(query)).invoke("query", text)
    assert refused.value.violations[0].field == field
    assert words in refused.value.violations[0].description


async def test_what_is_quick_is_not_refused(serve):
    client = await serve(query, puzzle)
    untagged = deep_filter(depth=2, opening='{"of":[')
    assert await client.invoke("query", untagged) == {
        "result": repr(Or([Or([{"op": "eq", "value": 1}])]))
    }
    assert await client.invoke("query", deep_filter("", 1)) == {
        "result": repr(And(op="and", of=[]))
    }
    assert await client.invoke("query", listed("numbers", "1e4000", 100)) == {"result": "None"}
    shallow = {"chain": {"next": {"next": {}}}, "nest": [[[1]]], "ratio": "1e99"}
    assert await client.invoke("puzzle", shallow) == {"result": "Left"}


async def test_typed_request_of_empty_records_is_refused(serve):
    client = await serve(query)
    typed = await TypedClient.reflect(client.server.address)
    one = typed.request("Query", rows=[{}]).SerializeToString()
    with pytest.raises(Refused) as refused:
        await typed.call("Query", one * 200_000)
    assert refused.value.fields[0] == "rows[0].column_0"


async def test_typed_request_that_stands_for_gigabytes_is_refused(serve):
    lists = create_model("Lists", **{f"{'long_' * 10}{n}": (list[int], ...) for n in range(100)})

    @tool(description="d")
    async def count(rows: list[lists]) -> int:
        return len(rows)

    typed = await TypedClient.reflect((await serve(count)).server.address)
    one = typed.request("Count", rows=[{}]).SerializeToString()
    assert (await typed.call("Count", one * 100)).result == 100
    with pytest.raises(Refused) as refused:
        await typed.call("Count", one * 1_000_000)
    assert refused.value.reason == "INPUT_TOO_COSTLY"


async def test_batch_that_is_slow_to_bind_moves_off_the_event_loop(serve):
    threads = []

    def note(text):
        threads.append(threading.current_thread())
        time.sleep(0.1)

    @tool(description="d")
    async def slow(text: Annotated[str, AfterValidator(note)]) -> None: ...

    await (await serve(slow)).invoke_batch([("slow", {"text": ""})] * 3)
    assert [each is threading.current_thread() for each in threads] == [True, False, False]


async def test_other_calls_go_on_while_a_large_input_binds(serve):
    began, release = asyncio.Event(), threading.Event()
    loop = asyncio.get_running_loop()

    def hold(text):
        loop.call_soon_threadsafe(began.set)
        assert release.wait(10)
        return text

    @tool(description="d")
    async def measure(text: Annotated[str, AfterValidator(hold)]) -> int:
        return len(text)

    client = await serve(measure, query)
    large = asyncio.create_task(client.invoke("measure", {"text": "x" * 100_000}))
    await began.wait()
    assert await client.invoke("query") == {"result": "None"}
    release.set()
    assert await large == {"result": 100_000}


class Letter(StrEnum):
    A = "a"


def lower(value):
    return value.lower() if isinstance(value, str) else value


TAGS = [Literal["a"], Literal["b"], Literal["a", "b"], Literal[1], Literal[True], Literal[Letter.A]]
TAGS += [TypeAliasType("Short", str)] * 3
TAGS += [str, int, Annotated[Literal["a"], BeforeValidator(lower)], Literal["a"] | None]


def any_member(rng, depth):
    fields = {
        name: rng.choice(TAGS) if name != "inner" else any_union(rng, depth - 1)
        for name in rng.sample(["kind", "other", *["inner"] * bool(depth)], rng.randint(1, 2))
    }
    name, form = f"Member{rng.random()}", rng.randrange(8)
    if form == 0:
        return rng.choice([dict[str, int], list[int], list[Any], int, str, Any])
    if form == 1:
        return TypedDict(name, fields, total=rng.random() < 0.7)
    if form == 2:
        return dataclass(type(name, (), {"__annotations__": fields}))
    fill = model_validator(mode="before")(
        lambda data: {"kind": "a", **data} if isinstance(data, dict) else data
    )
    return create_model(
        name,
        __config__=ConfigDict(
            populate_by_name=rng.random() < 0.5,
            strict=rng.random() < 0.2,
            str_to_upper=rng.random() < 0.2,
        ),
        __validators__={"fill": fill} if form == 3 else {},
        **{
            key: (kind, Field(rng.choice([..., ..., "a"]), alias=rng.choice([key, key, "alias"])))
            for key, kind in fields.items()
        },
    )


def any_union(rng, depth):
    members = [any_member(rng, depth) for _ in range(rng.randint(2, 4))]
    union = Union[(*members, float, None)]
    # Within another union, pydantic lets what its failed members matched break a tie there.
    is_ordered = depth and Any not in members and rng.random() < 0.2
    return Annotated[union, Field(union_mode="left_to_right")] if is_ordered else union


def any_value(rng, depth):
    keys = rng.sample(["kind", "other", "alias", "inner"], rng.randrange(4))
    scalars = ["a", "a", "b", "A", 1, True, 1.0, "1", None, [1]]
    return {
        key: any_value(rng, depth - 1) if key == "inner" and depth else rng.choice(scalars)
        for key in keys
    }


def outcome(validator, text):
    try:
        return repr(validator.validate_json(text))
    except ValidationError:
        return "refused"


@pytest.mark.parametrize("seed", range(15))
def test_rebuilt_validator_agrees_with_pydantics(seed):
    rng, accepted = random.Random(seed), 0
    for _ in range(5):
        adapter = TypeAdapter(list[any_union(rng, depth=1)])
        ours = [rebuilt(adapter.core_schema, for_large_inputs=each) for each in (False, True)]
        for _ in range(60):
            text = json.dumps([any_value(rng, depth=1)])
            expected = outcome(adapter.validator, text)
            accepted += expected != "refused"
            assert {outcome(each, text) for each in ours if each} == {expected}, text
    assert accepted
