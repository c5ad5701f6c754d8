"""`shared_types`, left unset, follows the lock, and is on where there is none."""

import json
import shutil

import pytest

from tests.contract.apps import breaking, echo, model, record
from tests.contract.version_1 import shop
from tests.released.v0_1_790eadb import store
from tests.support import ROOT
from tests.support.typed import TypedClient
from toolwire import App

ECHO = echo(model("Pair", a=int))


def input_of(client, method):
    return client.request(method).DESCRIPTOR.name


@pytest.mark.parametrize(("layout", "name"), [("nested", "SaveOrderRequest"), ("shared", "Order")])
async def test_released_lock_decides_and_no_file_is_stale(layout, name, command, serve, tmp_path):
    shutil.copytree(ROOT / "tests/released/v0_1_790eadb", tmp_path, dirs_exist_ok=True)
    source = tmp_path / "store.py"
    source.write_text(source.read_text().replace(" shared_types=True,", ""))
    assert "shared_types" not in source.read_text()
    app = App(f"{layout}_store", contract=tmp_path / f"{layout}.lock.json", **store.parts)

    kept = [app.contract, tmp_path / f"protos/{layout}_store/v1/tools.proto"]
    before = [file.read_bytes() for file in kept]
    # agents.proto copies the events' messages, which later releases add to.
    for arguments in (["check"], ["proto", "--out", "protos"]):
        result = command(arguments[0], f"store.py:{layout}", *arguments[1:])
        assert result.returncode == 0, result.stderr
    assert [file.read_bytes() for file in kept] == before
    served = await serve(app, database=f"sqlite:///{tmp_path}/runs.db")
    client = await TypedClient.reflect(served.server.address, f"{layout}_store.v1")
    assert input_of(client, "SaveOrder") == name


async def test_version_1_lock_is_not_shared(serve):
    client = await TypedClient.reflect((await serve(shop.app)).server.address, "shop.v1")
    assert input_of(client, "PlaceOrder") == "PlaceOrderRequest"


@pytest.mark.parametrize(
    ("options", "name"),
    [({}, "Pair"), ({"shared_types": True}, "Pair"), ({"shared_types": False}, "EchoRequest")],
)
async def test_new_app_is_shared_unless_it_says_not(options, name, typed, tmp_path):
    lock = tmp_path / "lock.json"
    assert input_of(await typed(App("test", tools=[ECHO], **options)), "Echo") == name
    assert f"rpc Echo({name})" in record(App("test", tools=[ECHO], contract=lock, **options))
    assert input_of(await typed(App("test", tools=[ECHO], contract=lock)), "Echo") == name


def test_lock_of_an_empty_app_still_decides(shared, tmp_path):
    lock = tmp_path / "lock.json"
    record(App("test", contract=lock, shared_types=shared))
    record(App("test", tools=[ECHO], contract=lock))
    assert ("shared" in json.loads(lock.read_text())) == shared


@pytest.mark.parametrize(("shared", "turned"), [(True, "on"), (False, "off")])
def test_value_that_differs_from_the_lock_is_breaking(shared, turned, tmp_path):
    lock = tmp_path / "lock.json"
    record(App("test", tools=[ECHO], contract=lock, shared_types=not shared))
    [change] = breaking(App("test", tools=[ECHO], contract=lock, shared_types=shared))
    assert change.startswith(f"shared_types was turned {turned}")


async def test_classes_of_one_name_need_no_lock_and_no_option(typed):
    kinds = {"a": int, "b": str, "c": bool}
    tools = [echo(model("Item", x=kind), name=name) for name, kind in kinds.items()]
    client = await typed(App("test", tools=tools))

    assert [input_of(client, method) for method in "ABC"] == ["Item", "TestItem", "TestItem2"]
    for method, value in zip("ABC", (1, "one", True), strict=True):
        assert (await client.call(method, x=value)).x == value
