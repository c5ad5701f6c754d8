import shutil

from tests.released import interface
from tests.released.__main__ import IMAGE, extend, wire_losses
from tests.released.compare import losses
from tests.released.test_protos import FIELD, edited


async def test_nothing_released_is_gone_or_narrower():
    released = interface.read()
    lost = losses(released, await interface.describe(interface.routes_in(released)))
    assert not lost, "\n".join(lost)


async def test_extending_adds_what_is_new(tmp_path):
    record, image = tmp_path / "record", shutil.copy(IMAGE, tmp_path)
    interface.write({"toolwire.Inject": {"kind": "type"}}, record)
    protos = edited(tmp_path / "new", FIELD, FIELD + "  string added = 999;\n")

    assert await extend(record, image, protos) == []

    extended = interface.read(record)
    assert extended["toolwire.App(name)"]["required"]
    assert extended["route GET /v1/tools"] == {"answer": "200 application/json"}
    assert '"added"' in wire_losses(edited(tmp_path / "old", FIELD, FIELD), image)[0]


async def test_extending_refuses_to_drop_anything(tmp_path):
    record, image = tmp_path / "record", tmp_path / IMAGE.name
    shutil.copy(IMAGE, image)
    old = {"route GET /v1/old": {"answer": "200 text/html"}, "toolwire.Old": {"kind": "class"}}
    interface.write(old, record)

    route, name, field = await extend(record, image, edited(tmp_path, FIELD, ""))

    assert route == "route GET /v1/old changed its answer from 200 text/html to 404 NO_SUCH_ROUTE."
    assert name == "toolwire.Old is gone."
    assert "was deleted" in field
    assert (interface.read(record), image.read_bytes()) == (old, IMAGE.read_bytes())
