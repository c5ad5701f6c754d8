"""The lock as a file: what serving, `toolwire check` and `toolwire proto` make of it."""

import json
import re
import shutil
from typing import Annotated

import pytest
from pydantic import Field
from typing_extensions import deprecated

from tests.contract.apps import app_in, echo, model, record
from tests.contract.version_1 import shop
from tests.contract.version_2 import desk
from tests.support import ROOT
from tests.support.typed import Refused, TypedClient, buf
from toolwire import Agent, App, Inject, StartupError, tool
from toolwire.app import check_app, define_app
from toolwire.contract.comparison import compare_with_lock, contract_for_serving
from toolwire.testing import ScriptedModel

SOURCE = '''
from toolwire import App, tool

@tool
async def weather({parameters}) -> str:
    """Gives the weather."""

app = App("sky", tools=[weather], contract={contract!r})
'''


async def test_missing_lock_refuses_to_serve(serve, tmp_path):
    with pytest.raises(StartupError, match=r"toolwire.lock.json is missing. Run `toolwire proto"):
        await serve(app_in(tmp_path, echo(model())))


@pytest.mark.parametrize(
    ("field", "advice"),
    [((int, 0), "lacks changes to echo.* Run `toolwire proto"), (int, "--allow-breaking")],
)
async def test_stale_lock_refuses_to_serve(field, advice, serve, tmp_path):
    record(app_in(tmp_path, echo(model())))
    with pytest.raises(StartupError, match=f"is stale.*{advice}"):
        await serve(app_in(tmp_path, echo(model(a=field))))


@pytest.mark.parametrize("text", [None, "{", '{"version": 1, "package": "test.v1", "tools": {}}'])
def test_lock_problem_can_be_a_warning(text, tmp_path, caplog):
    app = app_in(tmp_path, echo(model()))
    if text:
        app.contract.write_text(text)
    assert list(contract_for_serving(define_app(app), warn_only=True).methods) == ["echo"]
    assert "toolwire proto" in caplog.text


async def test_wording_defaults_and_order_do_not_make_a_lock_stale(typed, tmp_path):
    record(app_in(tmp_path, echo(model(a=(int, 1), b=(str, "")))))
    edited = model(b=(str, Field("", description="New words.")), a=(int, 2))
    client = await typed(app_in(tmp_path, echo(edited)))
    assert (await client.call("Echo")).a == 2


async def test_locked_tool_that_is_left_out_answers_not_found(typed, tmp_path):
    kept, left_out = echo(model(a=int)), echo(model(b=int), name="admin")
    record(whole := app_in(tmp_path, kept, left_out))
    client, fewer = await typed(whole), await typed(app_in(tmp_path, kept))
    client.address = fewer.address
    assert list(fewer.service.methods_by_name) == ["Echo"]

    assert (await client.call("Echo", a=1)).a == 1
    with pytest.raises(Refused) as refused:
        await client.call("Admin", b=1)
    assert (refused.value.code, refused.value.status) == ("ToolNotFound", "NOT_FOUND")


@pytest.mark.parametrize(
    ("pattern", "replacement", "complaint"),
    [
        ('"version": 2', '"version": 3', "has version 3.*Upgrade Toolwire"),
        ('"version": 2,', "", "has no version"),
        ("(?s).*", "", "is not valid JSON"),
        ("(?s).*", "[]", "has no version"),
        ('  "package"', '<<<<<<< HEAD\n  "package"', "unresolved merge conflict"),
        ('"tools"', '"package": "b.v1", "tools"', "'package' appears twice"),
        ('"number": 2', '"number": 1', "EchoRequest uses the number 1 twice"),
        ('"number": 2', '"number": "2"', "damaged at tools.echo.request.fields.1.number"),
        ('"name": "b"', '"name": "a"', "uses the name a twice"),
        ('"name": "b"', '"name": "b = 9; //"', "damaged at"),
        ('"int64"', '"Gone"', "unknown type Gone"),
    ],
)
async def test_lock_that_cannot_be_trusted_is_refused(
    pattern, replacement, complaint, serve, tmp_path
):
    app = app_in(tmp_path, echo(model(a=int, b=int)))
    record(app)
    app.contract.write_text(re.sub(pattern, replacement, app.contract.read_text(), count=1))
    with pytest.raises(StartupError, match=complaint):
        await serve(app)


def test_new_field_adds_its_own_lines_and_no_more(tmp_path):
    def lines(**fields):
        app = app_in(tmp_path, echo(model(**fields), model()))
        record(app)
        return [line.rstrip(",") for line in app.contract.read_text().splitlines()]

    before, after = lines(a=int, b=int), lines(c=(str, ""), b=int, a=int)

    [added] = [line for line in after if line not in before]
    assert json.loads(added)["name"] == "c"
    assert [line for line in after if line != added] == before


async def test_version_1_lock_still_opens(serve, tmp_path):
    client = await TypedClient.reflect((await serve(shop.app)).server.address, "shop.v1")
    order = {"customer_id": "C-1", "lines": [{"price": "2.50"}], "payment": {"card": {"token": ""}}}
    assert (await client.call("PlaceOrder", order)).result == {"lines": 1}

    copy = App("shop", tools=shop.app.tools, contract=tmp_path / "lock.json")
    copy.contract.write_bytes(shop.app.contract.read_bytes())
    declarations = [line for line in record(copy).splitlines() if "//" not in line]
    assert declarations == (shop.app.contract.parent / "declarations.txt").read_text().splitlines()


def test_commands_guard_a_contract_through_its_edits(command, tmp_path):
    lock, proto = tmp_path / "src/sky.lock.json", tmp_path / "protos/sky/v1/tools.proto"
    lock.parent.mkdir()

    def run(name, parameters, *flags):
        source = SOURCE.format(parameters=parameters, contract=lock.name)
        (lock.parent / "sky.py").write_text(source)
        out = ["--out", "protos"] if name == "proto" else []
        return command(name, "src/sky.py", *out, *flags)

    missing = run("check", "city: str")
    assert missing.returncode == 1
    assert "Run `toolwire proto src/sky.py --out DIR`" in missing.stderr
    assert run("proto", "city: str").returncode == 0
    buf("lint", tmp_path / "protos")
    files = lock.read_text(), proto.read_text()

    edited, named = "days: int, city: str", "weather: the input days is new and required."
    checked, refused = run("check", edited, "--json"), run("proto", edited)
    assert (checked.returncode, refused.returncode) == (1, 1)
    assert json.loads(checked.stdout)["problems"][0] == f"Breaking change: {named}"
    assert named in refused.stderr
    assert (lock.read_text(), proto.read_text()) == files

    assert named in run("proto", edited, "--allow-breaking").stdout
    assert "optional int64 days = 2;" in proto.read_text()
    assert run("check", edited).returncode == 0
    assert sorted(path.name for path in lock.parent.iterdir()) == ["sky.lock.json", "sky.py"]


@pytest.mark.parametrize(
    ("contract", "out", "complaint"),
    [(None, "protos", 'contract="toolwire.lock.json"'), ("lock.json", "sky.py", "Cannot write")],
)
def test_proto_says_why_it_cannot_write(contract, out, complaint, command, tmp_path):
    (tmp_path / "sky.py").write_text(SOURCE.format(parameters="", contract=contract))
    result = command("proto", "sky.py", "--out", out)
    assert result.returncode == 1
    assert complaint in result.stderr
    assert "Traceback" not in result.stderr


@pytest.mark.parametrize("app", [desk.nested, desk.shared])
async def test_version_2_lock_still_opens(app, serve):
    client = await TypedClient.reflect((await serve(app)).server.address, "desk.v1")
    [message] = await client.stream("Inbox")
    assert (message.text, message.length) == ("Hello", 5)
    assert compare_with_lock(check_app(app)).problems() == []


def test_version_1_lock_lacks_agents_and_guards_and_upgrades_with_no_renumbering(command, tmp_path):
    shutil.copytree(ROOT / "tests/released/v0_1", tmp_path, dirs_exist_ok=True)
    lock, proto = tmp_path / "toolwire.lock.json", tmp_path / "protos/depot/v1/tools.proto"
    before, text = json.loads(lock.read_text()), proto.read_text()

    checked = command("check", "app.py", "--json")
    assert checked.returncode == 1
    assert json.loads(checked.stdout)["problems"][:-1] == [
        "Breaking change: ask_clerk now needs the scope 'desk'.",
        "Breaking change: audit now needs the scope 'stock:read'.",
        "Breaking change: close_depot now always needs approval.",
        "Breaking change: refund now sometimes needs approval.",
    ]

    record = "proto", "app.py", "--out", "protos"
    stale = command(*record, "--allow-breaking", "--check")
    assert stale.returncode == 1
    assert "agents.proto is stale" in stale.stderr
    assert (json.loads(lock.read_text()), proto.read_text()) == (before, text)

    assert command(*record, "--allow-breaking").returncode == 0
    after = json.loads(lock.read_text())
    assert (after["version"], list(after["agents"])) == (2, ["clerk", "triage"])
    for key, method in before["tools"].items():
        assert method.items() <= after["tools"][key].items()
    checked = command("check", "app.py")
    assert checked.returncode == 0
    assert "plain bytes" in checked.stderr
    assert "toolwire.File" in checked.stderr

    proto.write_bytes(proto.read_bytes().replace(b"\n", b"\r\n"))
    assert command(*record, "--check").returncode == 0


async def test_version_1_lock_does_not_let_a_contexts_fields_swap_numbers(typed, tmp_path):
    def app(**fields):
        context = model("Ticket", **fields)

        def instructions(ticket: Inject[context]) -> str:
            return f"{ticket.payer} pays {ticket.payee}"

        script = ScriptedModel([lambda request: request.instructions])
        return app_in(tmp_path, agents=[Agent("clerk", instructions, script, context=context)])

    first, swapped = app(payer=str, payee=str), app(payee=str, payer=str)
    first.contract.write_text('{"version": 1, "package": "test.v1", "tools": {}}')

    [problem] = compare_with_lock(check_app(first)).problems()
    assert "lacks changes to the agent clerk" in problem
    with pytest.raises(StartupError, match="lacks changes to the agent clerk"):
        await typed(first)

    record(first)
    old = (await typed(first)).agents
    old.address = (await typed(swapped)).address
    events = await old.stream("RunClerk", input="Go.", context={"payer": "Ada", "payee": "Bo"})
    assert events[-1].run_completed.text == "Ada pays Bo"


def test_agents_file_goes_with_the_last_agent(tmp_path):
    file = tmp_path / "protos/test/v1/agents.proto"
    record(app_in(tmp_path, agents=[Agent("a", "Help.", ScriptedModel([]))]))
    assert file.exists()
    record(app_in(tmp_path))
    assert not file.exists()

    file.write_text("// Somebody's own.")
    record(app_in(tmp_path))
    assert file.exists()


async def test_deprecation_and_idempotency_are_options_and_never_stale(typed, tmp_path):
    def app(mark, field, **options):
        @tool(**options)
        @mark
        def find(inner: mark(model("Inner")), old: Annotated[int, field] = 0) -> None:
            """Finds it."""

        return app_in(tmp_path, find)

    record(app(lambda each: each, Field()))
    marked = app(deprecated("Use search."), Field(deprecated="Gone."), read_only=True)

    [method], request = (file := (await typed(marked)).file).service[0].method, file.message_type[0]
    assert method.options.deprecated
    assert method.options.idempotency_level == method.options.NO_SIDE_EFFECTS
    assert [field.options.deprecated for field in request.field] == [False, True]
    assert request.nested_type[0].options.deprecated
    assert "old = 2 [deprecated = true];" in record(marked)
    buf("format", "--diff", "--exit-code", tmp_path / "protos")
    assert "= IDEMPOTENT;" in record(app(lambda each: each, Field(), idempotent=True))


async def test_reflection_has_the_comments_of_the_generic_services(serve):
    address = (await serve(echo(model()))).server.address
    file = (await TypedClient.reflect(address, "toolwire.v1")).file
    assert " Describes one tool.\n" in [
        at.leading_comments for at in file.source_code_info.location
    ]
