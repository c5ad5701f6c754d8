"""Files and generators through their typed methods."""

import asyncio
import random
from collections.abc import AsyncIterator, Iterator

import pytest
from pydantic import Base64Bytes

from tests.contract.apps import app_in, breaking, echo, model, record
from tests.support.typed import Refused
from toolwire import App, File, Inject, tool

Row = model("Row", id=int)


async def test_limit_counts_the_real_bytes_of_a_file(typed_tools):
    data = random.Random(1).randbytes(3_900_000)
    tools = [echo(model(files=list[File])), echo(File, name="whole")]
    client = await typed_tools(*tools)
    file = {"data": data, "media_type": "application/pdf", "name": "a.pdf"}

    assert (await client.call("Echo", files=[file])).files[0].data == data
    assert (await client.call("Whole", **file)).data == data


async def test_empty_file_passes_and_one_with_no_type_does_not(typed_tools):
    client = await typed_tools(echo(model(file=File, other=(File | None, None))))

    reply = await client.call("Echo", file={"media_type": "text/plain"})

    assert (reply.file.media_type, reply.HasField("other")) == ("text/plain", False)
    with pytest.raises(Refused, match=r"file\.media_type: Expected a media type"):
        await client.call("Echo", file={"data": b"x"})


def test_file_can_replace_a_class_of_the_same_shape(tmp_path):
    own = model("Attachment", data=Base64Bytes, media_type=str, name=(str, ""))
    record(app_in(tmp_path, echo(model(a=own, b=list[own]))))
    locked = (tmp_path / "toolwire.lock.json").read_text()

    record(app_in(tmp_path, echo(model(a=File, b=list[File]))))

    assert (tmp_path / "toolwire.lock.json").read_text() == locked


def test_own_class_named_file_does_not_hide_the_real_one(tmp_path):
    text = record(app_in(tmp_path, echo(model(own=model("File", x=int), real=File))))
    assert "  File own = 1;" in text
    assert "  .test.v1.File real = 2;" in text


@pytest.mark.parametrize(
    ("item_type", "values", "expected"),
    [
        (Row, [Row(id=1), Row(id=2)], [{"id": 1}, {"id": 2}]),
        (str, ["", "a"], [{}, {"result": "a"}]),
        (Row | None, [None, Row(id=1)], [{}, {"result": {"id": 1}}]),
        (list[int], [[], [1]], [{}, {"result": [1]}]),
        (File, [File(b"\xff", "a/b")], [{"data": b"\xff", "media_type": "a/b"}]),
    ],
)
async def test_generator_streams_one_response_an_item(item_type, values, expected, typed_tools):
    @tool
    def rows() -> Iterator[item_type]:
        """Lists them."""
        yield from values

    client = await typed_tools(rows)
    response = type(client.response("Rows"))
    assert await client.stream("Rows") == [response(**fields) for fields in expected]


async def test_item_that_does_not_fit_fails_the_call_and_rolls_it_back(shared, typed):
    outcome = asyncio.get_running_loop().create_future()

    async def ledger() -> AsyncIterator[Row]:
        try:
            yield Row(id=1)
            outcome.set_result("committed")
        finally:
            outcome.done() or outcome.set_result("rolled back")

    @tool
    async def numbers(ledger: Inject[Row]) -> AsyncIterator[int]:
        """Counts."""
        yield 1
        yield 2**70

    app = App("test", tools=[numbers], shared_types=shared)
    app.provide(ledger)
    replies = (await typed(app)).responses("Numbers")

    assert (await anext(replies)).result == 1
    with pytest.raises(Refused) as refused:
        await anext(replies)
    assert (refused.value.reason, await outcome) == ("OUTPUT_NOT_REPRESENTABLE", "rolled back")


def test_becoming_a_generator_is_breaking(tmp_path):
    @tool(name="rows", description="Gives one.")
    def one() -> Row: ...

    @tool(name="rows", description="Gives many.")
    def many() -> Iterator[Row]:
        yield

    record(app_in(tmp_path, one))
    assert breaking(app_in(tmp_path, many)) == ["rows became a generator."]
