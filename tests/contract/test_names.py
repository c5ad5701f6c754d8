import enum
from typing import Literal

import pytest
from pydantic import Field

from tests.contract.apps import app_in, echo, model, record
from tests.support.typed import buf
from toolwire import App, StartupError


def aliased(*keys):
    return model(**{f"f{i}": (int, Field(0, alias=key)) for i, key in enumerate(keys)})


async def test_clashing_tools_each_get_a_method(typed, tmp_path):
    names = ["get_user", "get-user", "getuser", "2fa", "_", "get_user_request"]
    app = app_in(tmp_path, *(echo(aliased(name), name=name) for name in names))
    record(app)

    client = await typed(app)

    methods = {t.name: t.typed_method.split("/")[-1] for t in await client.generic.list_tools()}
    assert methods == {
        "get-user": "GetUser",
        "get_user": "GetUser2",
        "getuser": "Getuser3",
        "2fa": "Tool2fa",
        "_": "Tool",
        "get_user_request": "GetUserRequest",
    }
    buf("lint", tmp_path / "protos")


async def test_clashing_fields_each_reach_their_own_member(typed, tmp_path):
    seen = []
    app = app_in(tmp_path, echo(aliased("userId", "user_id", "名前", "年齢", "café"), seen=seen))
    record(app)
    client = await typed(app)

    await client.call("Echo", user_id=1, user_id_2=2, field=3, field_2=4, cafe=5)

    assert [value for _, value in seen[0]] == [1, 2, 3, 4, 5]
    buf("lint", tmp_path / "protos")


@pytest.mark.parametrize("order", [1, -1])
async def test_clashing_types_and_enum_values_compile(order, typed, tmp_path):
    fields = [
        ("log", dict[str, int]),
        ("entry", model("LogEntry", log=dict[str, int])),
        ("first", model("Item", a=int)),
        ("second", model("Item", b=str)),
        ("builder", model("Builder")),
        ("request", model("EchoRequest")),
        ("sort", Literal["by_x", "by-x", "order_unspecified", "unspecified", "名"]),
        ("sort_by", Literal["x"]),
        ("sort_order", enum.Enum("SortOrder", {"A_1": 1, "A1": 2})),
    ]
    app = app_in(tmp_path, echo(model(**dict(fields[::order]))))
    record(app)

    client = await typed(app)

    assert len(client.request("Echo").DESCRIPTOR.fields) == len(fields)
    buf("lint", tmp_path / "protos")


def test_language_options_follow_the_apps_name(tmp_path):
    app = App("Help-Desk", contract=tmp_path / "lock.json")
    text = record(app)
    assert "package help_desk.v1;" in text
    assert 'option csharp_namespace = "HelpDesk.V1";' in text
    assert 'option go_package = "help_desk/v1;helpdeskv1";' in text
    assert 'option java_package = "help_desk.v1";' in text
    buf("lint", tmp_path / "protos")
    assert '"import_.v1"' in record(App("import", contract=tmp_path / "other.json"))


async def test_app_may_not_take_the_generic_apis_package(serve):
    with pytest.raises(StartupError, match="Rename the app"):
        await serve(App("Toolwire"))


def test_names_that_would_not_compile_in_java_get_a_number(tmp_path):
    fields = {"file": str, "file_bytes": int, "descriptor": int, "part": model("Part")}
    fields |= {"part_builder": model("PartOrBuilder"), "size": int, "size_bytes": int}
    text = record(app_in(tmp_path, echo(model(**fields))))
    for declared in ("file_bytes_2", "descriptor_2", "PartOrBuilder2 part_builder_2", "size_bytes"):
        assert f" {declared} = " in text
