"""What protobuf could drop or change in silence: it arrives, or the typed call fails."""

import json
from collections import OrderedDict
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Annotated, Generic, Literal, NotRequired, TypeVar

import pytest
from pydantic import BaseModel, Field, PlainSerializer, SerializeAsAny, model_serializer
from pydantic.json_schema import SkipJsonSchema
from pydantic_core import MISSING
from typing_extensions import TypedDict

from tests.contract.apps import app_in, echo, model, record_lock, returning
from tests.contract.generated import Animal, Bird
from tests.support.typed import Refused
from toolwire import Agent, App, Inject, StartupError, tool
from toolwire.testing import ScriptedModel, ToolCall

AnimalT = TypeVar("AnimalT", bound=Animal)
NOON = datetime(2026, 1, 1, 12)
When = model("When", at=datetime)
Since = model("Since", at=datetime)


@pytest.mark.parametrize("zone", ["JST-9", "GMT0BST,M3.5.0/1,M10.5.0"])
async def test_naive_time_outside_utc_fails_and_rolls_back(zone, set_zone, shared, typed):
    outcomes = []

    async def transaction() -> AsyncIterator[str]:
        try:
            yield "open"
        except BaseException:
            outcomes.append("rolled back")
            raise

    @tool
    async def one(_: Inject[str]) -> datetime:
        """Gives a time."""
        return NOON

    @tool
    async def many(_: Inject[str]) -> AsyncIterator[datetime]:
        """Yields a time."""
        yield NOON

    set_zone(zone)
    app = App("test", tools=[one, many], shared_types=shared)
    app.provide(transaction)
    client = await typed(app)

    for method in ("One", "Many"):
        with pytest.raises(Refused, match=r"no zone.* datetime.now\(UTC\)") as refused:
            await client.stream(method)
        assert refused.value.reason == "OUTPUT_NOT_REPRESENTABLE"
    assert outcomes == ["rolled back"] * 2
    assert await client.generic.invoke("one") == {"result": NOON.isoformat()}


async def test_naive_time_in_a_run_outside_utc_is_never_a_timestamp(set_zone, shared, typed):
    set_zone("JST-9")
    text, seen = When(at=NOON).model_dump_json(), []

    @tool
    async def book(input: When, context: Inject[Since]) -> When:
        """Books a time."""
        seen.append(context.at.isoformat())
        return input

    script = ScriptedModel([ToolCall("book", text), text])
    agent = Agent("desk", "Help.", script, [book], context=Since, output=When)
    client = await typed(App("test", agents=[agent], shared_types=shared))

    events = await client.agents.stream("RunDesk", input="Go.", context={"at": {"seconds": 0}})

    by_kind = {event.WhichOneof("event"): event for event in events}
    assert seen == ["1970-01-01T00:00:00+00:00"]
    assert by_kind["tool_call_started"].tool_call_started.arguments_json == text
    assert by_kind["tool_call_completed"].tool_call_completed.output_json == text
    assert events[-1].run_failed.error.reason == "OUTPUT_NOT_REPRESENTABLE"


class Cage(BaseModel, Generic[AnimalT]):
    animal: AnimalT


class Adds(BaseModel):
    legs: int = 2

    @model_serializer(mode="wrap")
    def _with_wings(self, write):
        return write(self) | {"wings": 2}


class Hides(BaseModel):
    wings: SkipJsonSchema[int] = 0


@pytest.mark.parametrize(
    ("annotation", "value"),
    [
        (Cage, Cage(animal=Bird(legs=2))),
        (list[SerializeAsAny[Animal]], [Animal(legs=4), Bird(legs=2)]),
        (dict[str, Adds], {"a": Adds()}),
        (Hides, Hides(wings=2)),
    ],
)
async def test_member_that_the_schema_lacks_fails_the_call(annotation, value, typed_tools):
    client = await typed_tools(returning(annotation, value))
    assert '"wings": 2' in json.dumps(await client.generic.invoke("give"))
    with pytest.raises(Refused, match="wings: The output's schema lacks this member"):
        await client.call("Give")


async def test_hidden_member_is_left_out_while_it_has_its_default(typed_tools):
    class Report(BaseModel):
        count: int = 1
        notes: SkipJsonSchema[list[str]] = Field(default_factory=list)
        raw: SkipJsonSchema[bytes] = Field(b"\xff", exclude_if=bool)
        later: SkipJsonSchema[int | MISSING] = MISSING

    client = await typed_tools(returning(Report, Report()))
    assert (await client.call("Give")).count == 1


class Drops(BaseModel):
    sizes: list[int] = []
    count: int = 5

    @model_serializer(mode="wrap")
    def _without_sizes(self, write):
        return {"count": self.count}


async def test_member_that_a_serializer_drops_is_never_read_as_empty(typed_tools):
    client = await typed_tools(returning(Drops, Drops(sizes=[1])))
    with pytest.raises(Refused, match="sizes: The output lacks this member"):
        await client.call("Give")


@pytest.mark.parametrize(
    ("annotation", "value", "written"),
    [(float, 1.0, 2**53 + 1), (bool, True, 2), (int, 1, True), (timedelta, timedelta(1), 24)],
)
async def test_serializer_that_changes_the_type_fails_the_call(
    annotation, value, written, typed_tools
):
    row = model("Row", x=Annotated[annotation, PlainSerializer(lambda _: written)])
    client = await typed_tools(returning(list[row], [row(x=value)]))
    with pytest.raises(Refused, match=r"does not fit the typed response at result\[0\].x"):
        await client.call("Give")


async def test_ordered_dict_keeps_its_order_both_ways(typed_tools):
    seen, text = [], '{"b":1,"c":2,"a":3}'
    client = await typed_tools(echo(model(steps=OrderedDict[str, int]), seen=seen))

    response = await client.call("Echo", steps_json=text)

    assert (list(seen[0].steps), response.steps_json) == (["b", "c", "a"], text)


async def test_ordered_dict_that_is_locked_as_a_map_is_refused(shared, serve, tmp_path):
    def app(mapping):
        return app_in(tmp_path, echo(model(steps=mapping[str, int])), shared_types=shared)

    record_lock(app(dict))
    with pytest.raises(StartupError, match=r"(?s)steps .* a map loses its order.*--allow-breaking"):
        await serve(app(OrderedDict))


class Patch(BaseModel):
    note: str | MISSING | None = MISSING
    count: int | MISSING = MISSING
    tags: list[str] | MISSING = MISSING
    state: Literal["open"] | MISSING | None = MISSING


@pytest.mark.parametrize(
    ("sent", "changes"),
    [
        ({}, {}),
        ({"note_is_null": True, "state_is_null": True}, {"note": None, "state": None}),
        ({"note": "", "count": 0, "tags": {}}, {"note": "", "count": 0, "tags": []}),
    ],
)
async def test_patch_tells_absent_from_null_and_from_empty(sent, changes, typed_tools):
    seen = []
    client = await typed_tools(echo(Patch, seen=seen))

    response = await client.call("Echo", **sent)

    assert seen[0].model_dump(exclude_unset=True) == changes
    assert response == type(response)(**sent)


async def test_output_that_is_locked_without_a_null_flag_still_serves(shared, typed, tmp_path):
    class Note(TypedDict):
        text: NotRequired[str | None]

    record_lock(app := app_in(tmp_path, returning(Note, {"text": "a"}), shared_types=shared))
    lines = app.contract.read_text().splitlines()
    [at] = [index for index, line in enumerate(lines) if "text_is_null" in line]
    lines[at - 1 : at + 1] = [lines[at - 1].rstrip(",")]
    app.contract.write_text("\n".join(lines))

    response = await (await typed(app)).call("Give")

    assert (response.text, list(response.DESCRIPTOR.fields_by_name)) == ("a", ["text"])


@pytest.mark.parametrize("default", [None, "open", MISSING])
async def test_unspecified_is_refused_where_it_could_mean_null(default, typed_tools):
    client = await typed_tools(echo(model(state=(Literal["open"] | None, default))))
    with pytest.raises(Refused, match=r"ToolInputInvalid.*state: UNSPECIFIED is no value"):
        await client.call("Echo", state=0)


async def test_variants_own_tag_may_not_contradict_the_oneof(typed):
    dog = model("Dog", kind=Literal["dog", "puppy"])
    pets = model(pet=dog | model("Cat", kind=Literal["cat"]), other=(dog | None, None))
    client = await typed(App("test", tools=[echo(pets)], shared_types=True))

    assert (await client.call("Echo", pet={"dog": {"kind": "KIND_DOG"}})).pet.HasField("dog")
    with pytest.raises(Refused, match=r"pet\.dog\.kind: It names another member"):
        await client.call("Echo", pet={"dog": {"kind": "KIND_PUPPY"}})


@pytest.mark.parametrize("nanos", [123_456_789, -123_456_789, 499, 500, -500, 999_999_999])
async def test_nanoseconds_are_read_as_in_a_generic_call(nanos, typed):
    seen = []
    client = await typed(App("test", tools=[echo(model(span=timedelta, at=datetime), seen=seen)]))
    sign, digits = "-" * (nanos < 0), f"{abs(nanos):09}"

    await client.call("Echo", span={"nanos": nanos}, at={"seconds": -1, "nanos": abs(nanos)})
    sent = {"span": f"{sign}PT0.{digits}S", "at": f"1969-12-31T23:59:59.{digits}Z"}
    await client.generic.invoke("echo", sent)

    assert seen[0] == seen[1]
