"""Presence, refusals, and what a typed call shares with a generic one."""

import math
from collections.abc import AsyncIterator
from datetime import datetime, timedelta
from typing import Any, Literal

import pytest
from pydantic import BaseModel, Field

from tests.contract.apps import echo, model
from tests.support.typed import Refused
from toolwire import App, Inject, ToolContext, ToolError, tool

# Field 15, holding the number 1.
UNKNOWN_FIELD = b"\x78\x01"


class Defaults(BaseModel):
    count: int = 5
    on: bool = True
    label: str = "none"
    limit: int | None = 10
    mode: Literal["fast", "slow"] = "slow"
    tags: list[str] = Field(default_factory=lambda: ["all"])
    ids: list[int] | None = None


@pytest.mark.parametrize(
    ("sent", "bound"),
    [
        ({}, {}),
        ({"count": 0, "on": False, "label": ""}, {"count": 0, "on": False, "label": ""}),
        ({"limit_is_null": True}, {"limit": None}),
        ({"tags": {}, "ids": {}}, {"tags": [], "ids": []}),
        ({"mode": "MODE_UNSPECIFIED"}, {}),
    ],
)
async def test_unset_takes_the_default_and_what_is_sent_stays(sent, bound, typed_tools):
    seen = []
    client = await typed_tools(echo(Defaults, seen=seen))
    await client.call("Echo", **sent)
    assert seen == [Defaults(**bound)]
    assert seen[0].model_fields_set == set(bound)


async def test_output_tells_null_from_zero_and_from_empty(typed_tools):
    client = await typed_tools(echo(Defaults))
    null = await client.call("Echo", limit_is_null=True)
    zero = await client.call("Echo", limit=0, ids={})
    assert [r.HasField(name) for r in (null, zero) for name in ("limit", "ids")] == [0, 0, 1, 1]


async def test_unset_required_field_is_invalid_but_a_list_is_empty(typed_tools):
    fields = {"a": int, "b": str | None, "c": model(d=bool), "items": list[int]}
    client = await typed_tools(echo(model(**fields)))

    with pytest.raises(Refused) as refused:
        await client.call("Echo", c={})

    assert (refused.value.code, refused.value.status) == ("ToolInputInvalid", "INVALID_ARGUMENT")
    assert refused.value.fields == ["a", "b", "c.d"]
    assert (await client.call("Echo", a=0, b_is_null=True, c={"d": False})).items == []


@pytest.mark.parametrize(
    ("annotation", "sent", "complaint"),
    [
        (float, {"x": math.nan}, "x: Expected a finite number"),
        (list[float], {"x": [1, math.inf]}, r"x\[1\]: Expected a finite number"),
        (Literal["a"], {"x": 7}, "x: Unknown enum number 7"),
        (list[Literal["a"]], {"x": [1, 0]}, r"x\[1\]: Unspecified"),
        (int | None, {"x": 1, "x_is_null": True}, "not both"),
        (Any, {"x_json": ""}, "x: Not valid JSON"),
        (Any, {"x_json": '1, "admin": true'}, "x: Not valid JSON"),
        (datetime, {"x": {"seconds": 2**62}}, "years 1 to 9999"),
        (datetime, {"x": {"nanos": -1}}, "nanos"),
        (timedelta, {"x": {"seconds": 2**62}}, "too long"),
        (timedelta, {"x": {"seconds": 1, "nanos": -1}}, "nanos"),
        (bytes, {"x": b"\xff"}, "val_json_bytes"),
    ],
)
async def test_bad_value_is_invalid_input(annotation, sent, complaint, typed_tools):
    seen = []
    client = await typed_tools(echo(model(x=annotation), seen=seen))
    with pytest.raises(Refused, match=f"ToolInputInvalid.*{complaint}"):
        await client.call("Echo", **sent)
    assert seen == []


@pytest.mark.parametrize(
    ("reach", "path"),
    [
        (lambda request: request, ""),
        (lambda request: request.rows.add(), "rows[0]"),
        (lambda request: request.by_name["k"], "by_name.k"),
        (lambda request: request.rows.add().at, "rows[0].at"),
        (lambda request: request.ids, "ids"),
    ],
)
async def test_unknown_field_is_invalid_at_any_depth(reach, path, typed_tools):
    row = model("Row", at=(datetime | None, None))
    fields = {"rows": list[row], "by_name": dict[str, row], "ids": (list[int] | None, None)}
    client = await typed_tools(echo(model(**fields)))
    request = client.request("Echo")
    reach(request).MergeFromString(UNKNOWN_FIELD)

    with pytest.raises(Refused, match=r"ToolInputInvalid.*Unknown field number 15") as refused:
        await client.call("Echo", request)

    assert refused.value.fields == [path]


async def test_field_of_another_wire_type_is_invalid(typed_tools):
    client = await typed_tools(echo(model("EchoRequest", city=(str, ""))))
    with pytest.raises(Refused, match="city of EchoRequest came as another type"):
        await client.call("Echo", b"\x08\x01")


async def test_integer_past_int64_fails_the_call_and_rolls_back(shared, typed):
    outcomes = []

    async def transaction() -> AsyncIterator[str]:
        try:
            yield "open"
        except Exception:
            outcomes.append("rolled back")
            raise
        outcomes.append("committed")

    @tool
    async def power(exponent: int, _: Inject[str]) -> list[model(value=int)]:
        """Gives a power of two."""
        return [{"value": 2**exponent}]

    app = App("test", tools=[power], shared_types=shared)
    app.provide(transaction)
    client = await typed(app)

    assert (await client.call("Power", exponent=62)).result[0].value == 2**62
    with pytest.raises(Refused, match=r"result\[0\]\.value: .* range of int64") as refused:
        await client.call("Power", exponent=63)
    assert refused.value.code == "ToolExecutionFailed"
    assert refused.value.reason == "OUTPUT_NOT_REPRESENTABLE"
    assert outcomes == ["committed", "rolled back"]


async def test_response_that_outgrows_the_limit_only_as_protobuf_is_refused(typed_tools):
    client = await typed_tools(echo(model(x=list[int])), max_output_bytes=1024)
    assert len((await client.generic.invoke("echo", {"x": [-1] * 200}))["x"]) == 200
    with pytest.raises(Refused, match=r"typed response is 2,003 bytes"):
        await client.call("Echo", x=[-1] * 200)


class Link(BaseModel):
    next: "Link | None" = None


async def test_response_too_deep_for_a_client_to_read_is_refused(typed_tools):
    @tool
    async def chain(length: int) -> Link:
        """Makes a chain."""
        link = Link()
        for _ in range(length):
            link = Link(next=link)
        return link

    client = await typed_tools(chain)
    assert (await client.call("Chain", length=98)).HasField("next")
    with pytest.raises(Refused, match="nested more than 98"):
        await client.call("Chain", length=99)


async def test_typed_call_goes_through_the_invoker(typed_tools, spans):
    @tool
    async def find_order(context: ToolContext, id: int = Field(gt=0)) -> str:
        """Finds an order."""
        if id != 1:
            raise ToolError("No such order.", reason="ORDER_NOT_FOUND", status="NOT_FOUND")
        return context.idempotency_key

    @tool(requires_approval=True)
    async def refund() -> None:
        """Needs a decision."""

    client = await typed_tools(find_order, refund)
    trace_id = "0af7651916cd43dd8448eb211c80319c"
    metadata = [("idempotency-key", "k1"), ("traceparent", f"00-{trace_id}-b7ad6b7169203331-01")]

    assert (await client.call("FindOrder", id=1, metadata=metadata)).result == "k1"
    [span] = spans("execute_tool find_order")
    assert f"{span.context.trace_id:032x}" == trace_id
    for method, sent, reason in [
        ("FindOrder", {"id": 2}, "ORDER_NOT_FOUND"),
        ("FindOrder", {"id": 0}, "TOOL_INPUT_INVALID"),
        ("Refund", {}, "TOOL_APPROVAL_REQUIRED"),
    ]:
        with pytest.raises(Refused) as refused:
            await client.call(method, **sent)
        assert refused.value.reason == reason


async def test_generic_api_names_each_typed_method(typed_tools):
    client = await typed_tools(echo(Defaults, name="look-up"))
    [described] = await client.generic.list_tools()
    assert described.typed_method == "/test.v1.ToolService/LookUp"
