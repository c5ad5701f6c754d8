import enum
import json
from typing import Any, Literal

import pytest
from pydantic import Field

from tests.contract.apps import app_in, echo, model, record, record_lock
from tests.support.typed import buf
from toolwire import Agent, App, StartupError
from toolwire.testing import ScriptedModel


def aliased(*keys):
    return model(**{f"f{i}": (int, Field(0, alias=key)) for i, key in enumerate(keys)})


async def test_clashing_tools_each_get_a_method(typed, tmp_path):
    names = ["get_user", "get-user", "getuser", "2fa", "_", "get_user_request"]
    app = app_in(tmp_path, *(echo(aliased(name), name=name) for name in names))
    record(app)

    client = await typed(app)

    methods = {t.name: t.typed_method.split("/")[-1] for t in await client.generic.list_tools()}
    assert methods == {
        "get-user": "GetDashUser",
        "get_user": "GetUnderscoreUser",
        "getuser": "Getuser",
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

    await client.call("Echo", user_capital_id=1, user_id=2, u540d_u524d=3, u5e74_u9f62=4, cafe=5)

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


SPELLINGS = [
    {"MINUS_DATE": "-date", "DATE": "date"},
    {"MINUS_DATE": "-date", "NAME": "name", "X_LARGE": "x-large", "GROSSE": "größe"},
    {"LESS": "<", "GREATER": ">", "LESS_EQUAL": "<=", "EQUAL": "=", "NOT_EQUAL": "!="},
    {"LOWER_MB": "mb", "CAPITAL_MB": "Mb", "UPPER_MB": "MB"},
    {"A_PLUS": "A+", "A_MINUS": "A-", "A": "A", "C_HASH": "C#"},
    {"UTC_MINUS_5": "UTC-5", "UTC_PLUS_5": "UTC+5"},
    {"1_DOT_5": "1.5", "15": "15", "MINUS_2": "-2", "DOT_7": ".7"},
    {"U00B5_S": "µs", "EURO_SIGN": "€", "U540D": "名"},
    {"EMPTY": "", "SPACE": " ", "VALUE": "value"},
    {"LESS_3": "<", "LESS": "less", "LESS_2": "less_2"},
    {"UNSPECIFIED_VALUE_2": "unspecified", "UNSPECIFIED_VALUE": "unspecified_value"},
]


@pytest.mark.parametrize("order", [1, -1])
async def test_enum_name_never_suggests_another_value(order, shared, typed, tmp_path):
    seen = []
    tools = [
        echo(model(f"M{i}", sort=Literal[tuple(named.values())[::order]]), name=f"t{i}", seen=seen)
        for i, named in enumerate(SPELLINGS)
    ]
    record(app := app_in(tmp_path, *tools, shared_types=shared))
    client = await typed(app)

    for index, named in enumerate(SPELLINGS):
        for name, value in named.items():
            await client.call(f"T{index}", sort=f"SORT_{name}")
            assert seen.pop().sort == value
    buf("lint", tmp_path / "protos", "--config", '{"version": "v2"}')


async def test_field_name_never_suggests_another_member(typed_tools):
    ways = model("Down", by=Literal["-date"]) | model("Up", by=Literal["date"])
    votes = {"down": (int, Field(alias="-1")), "up": (int, Field(alias="+1"))}
    fields = {"x": int | None, "x_is_null": bool, "y": Any, "y_json": str, "way": ways, **votes}
    seen = []
    client = await typed_tools(echo(model(**fields), seen=seen))

    sent = {"x": 1, "x_is_null": True, "y_json_2": "2", "y_json": "3", "way": {"minus_date": {}}}
    await client.call("Echo", **sent, minus_1=4, plus_1=5)

    assert list(seen[0].model_dump().values()) == [1, True, 2, "3", {"by": "-date"}, 4, 5]


def test_event_field_never_suggests_another_tool(tmp_path):
    tools = [echo(model(), name=name) for name in ("kind", "kind_tool", "a-b", "a_b")]
    record_lock(app := app_in(tmp_path, agents=[Agent("desk", "Help.", ScriptedModel([]), tools)]))

    fields = json.loads(app.contract.read_text())["agents"]["desk"]["tools"]

    named = {"kind": "kind_tool_2", "kind_tool": "kind_tool", "a-b": "a_dash_b", "a_b": "a_b"}
    assert {field["key"]: field["name"] for field in fields} == named


async def test_misleading_name_in_a_lock_stays(shared, typed, tmp_path):
    seen = []
    sort = echo(model(sort=Literal["-date", "date"]), seen=seen)
    record_lock(app := app_in(tmp_path, sort, shared_types=shared))
    text = app.contract.read_text().replace("SORT_DATE", "SORT_DATE_2")
    app.contract.write_text(text := text.replace("SORT_MINUS_DATE", "SORT_DATE"))

    await (await typed(app)).call("Echo", sort="SORT_DATE")
    record_lock(app)

    assert (seen[0].sort, app.contract.read_text()) == ("-date", text)


def test_null_flags_comment_names_its_own_field(tmp_path):
    text = record(app_in(tmp_path, echo(model(descriptor=int | None))))
    assert "Set this, and leave descriptor_2 unset" in text
