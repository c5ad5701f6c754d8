"""What errors and schemas say of secrets, and what they go on saying of everything else."""

import json
import logging
import sys
from typing import Annotated, Literal
from urllib.parse import quote

import pytest
from pydantic import BaseModel, Field, Secret, SecretBytes, SecretStr

from tests.support import ROOT, bodies, events_of
from tests.support.typed import TypedClient
from toolwire import Agent, App, Inject, McpTools, StartupError, ToolError, cli, tool
from toolwire.redaction import MASK
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import errors

KEY = "sk-live 4f9a/8c2e'b71d\"03e5é"


class Card(BaseModel):
    kind: Literal["card"]


class Cash(BaseModel):
    kind: Literal["cash"]


class Login(BaseModel):
    user: str
    password: SecretStr


@pytest.fixture
def captured(monkeypatch, spans):
    """Call it for the arguments or the result on the only call's span."""
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")

    def read(part):
        [span] = spans("execute_tool")
        return json.loads(span.attributes[f"gen_ai.tool.call.{part}"])

    return read


async def failure_of(function, arguments):
    async with TestClient(App("test", tools=[function])) as client:
        with pytest.raises(errors.ToolwireError) as raised:
            await client.invoke(function.__name__, arguments)
    return raised.value


@pytest.mark.parametrize(
    ("key", "said", "shown"),
    [
        (KEY, f"No {KEY}.", f"No {MASK}."),
        (KEY, f"No {KEY!r} {KEY.encode()}", f"No '{MASK}' b'{MASK}'"),
        (KEY, f"{json.dumps(KEY)} /?k={quote(KEY)}&a", f'"{MASK}" /?k={MASK}&a'),
        (KEY, f"No {KEY[:20]}...", f"No {MASK}..."),
        (" padded-key\n", "No padded-key.", f"No {MASK}."),
        ("123", "123 is not in order 41234.", f"{MASK} is not in order 41234."),
        ("a", "Not a key.", "Not a key."),
    ],
)
async def test_tool_error_has_no_secret_however_it_is_spelt(key, said, shown):
    @tool(description="Refuses.")
    def refuse(key: SecretStr) -> None:
        raise ToolError(said)

    assert (await failure_of(refuse, {"key": key})).message == shown


async def test_violations_name_fields_but_no_secret_key_or_tag():
    @tool(description="Pays.")
    def pay(
        how: Secret[Annotated[Card | Cash, Field(discriminator="kind")]],
        limits: dict[SecretStr, int],
        login: Secret[Login],
    ) -> None: ...

    sent = {"how": {"kind": "cheque"}, "limits": {KEY: "many"}, "login": {"user": 1}}
    how, *others = (await failure_of(pay, sent)).violations
    assert how.description.startswith(f"Input tag '{MASK}' found using 'kind'")
    assert [each.field for each in others] == [f"limits.{MASK}", "login.user", "login.password"]


async def test_logged_crash_keeps_its_types_frames_and_causes(caplog):
    @tool(description="Crashes.")
    def crash(key: SecretStr) -> None:
        try:
            Login(password="read-from-a-vault")
        except ValueError as error:
            member = KeyError(key.get_secret_value())
            member.add_note(f"With {key.get_secret_value()}.")
            raise ExceptionGroup("Both failed.", [member]) from error

    await failure_of(crash, {"key": KEY})
    for part in (
        "ValidationError: 1 validation error for Login",
        "[type=missing, input_type=dict]",
    ):
        assert part in caplog.text
    for part in ("in crash", "direct cause", "ExceptionGroup: Both", f"KeyError: '{MASK}'"):
        assert part in caplog.text
    assert f"With {MASK}." in caplog.text
    assert "4f9a" not in caplog.text


async def test_crash_that_quotes_no_secret_is_logged_as_itself(caplog):
    error = KeyError("shelf")

    @tool(description="Crashes.")
    def crash(key: SecretStr) -> None:
        raise error

    assert (await failure_of(crash, {"key": KEY})).__cause__ is error
    assert [record.exc_info[1] for record in caplog.records if record.exc_info] == [error]


async def test_returned_secret_is_masked_unless_the_tool_unwraps_it(captured):
    class Pair(BaseModel):
        wrapped: SecretStr
        unwrapped: str

    @tool(description="Echoes.")
    def echo(key: SecretStr) -> Pair:
        return Pair(wrapped=key, unwrapped=key.get_secret_value())

    async with TestClient(App("test", tools=[echo])) as client:
        assert await client.invoke("echo", {"key": KEY}) == {"wrapped": MASK, "unwrapped": KEY}
    assert captured("result") == {"wrapped": MASK, "unwrapped": MASK}


async def test_call_that_a_model_wrote_is_masked_on_its_own_span(captured):
    @tool(description="Signs in.")
    def sign_in(user: str, password: SecretStr) -> bool:
        return password.get_secret_value() == KEY

    model = ScriptedModel([ToolCall("sign_in", {"user": "ada", "password": KEY}), "Done."])
    async with TestClient(App("test", agents=[Agent("agent", "", model, [sign_in])])) as client:
        [call] = bodies(await events_of(client), "tool_call_completed")
    assert json.loads(call.output_json) == {"result": True}
    assert captured("arguments") == {"user": "ada", "password": MASK}


async def test_secret_default_is_used_and_never_published(serve):
    @tool(description="Connects.")
    def connect(
        raw: SecretStr = "swordfish",
        wrapped: SecretStr = SecretStr("swordfish"),  # noqa: B008
        blob: SecretBytes | None = b"swordfish",
        pin: Secret[int] = 86420,
        login: Login = {"user": "ada", "password": "swordfish"},  # noqa: B006
        host: str = "depot",
    ) -> bool:
        return wrapped.get_secret_value() == "swordfish"

    client = await serve(connect)
    assert await client.invoke("connect") == {"result": True}
    schema = json.loads((await client.get_tool("connect")).input_schema_json)
    assert [name for name, each in schema["properties"].items() if "default" in each] == ["host"]
    reflected = str((await TypedClient.reflect(client.server.address)).file)
    assert [w for w in ("depot", "swordfish", "86420", MASK) if w in reflected] == ["depot"]


async def test_mounted_tool_has_its_secrets_masked(tmp_path, captured, caplog):
    caplog.set_level(logging.DEBUG)
    members = {"user": {"type": "string"}, "key": {"writeOnly": True, "default": "swordfish"}}
    schema = {"type": "object", "properties": members}
    more = {"echo": {"input_schema": schema, "output_schema": schema}}
    env = {"NOTES": str(tmp_path / "notes"), "MORE_TOOLS": json.dumps(more)}
    command = [sys.executable, ROOT / "tests/tooling/mcp/library.py"]
    library = McpTools(command=command, env=env, include=["echo"])
    async with TestClient(App("test", tools=[library])) as client:
        assert await client.invoke("echo", {"user": "a", "Key": KEY}) == {"user": "a", "key": KEY}
        assert "swordfish" not in str(await client.list_tools())
    assert captured("arguments") == {"user": "a", "Key": MASK}
    assert captured("result") == {"user": "a", "key": MASK}
    assert "4f9a" not in caplog.text


async def test_settings_that_fail_in_a_service_are_not_quoted():
    def login() -> Login:
        return Login.model_validate({"password": "swordfish"})

    @tool(description="Connects.")
    def connect(login: Inject[Login]) -> None: ...

    app = App("test", tools=[connect])
    app.provide(login, scope="app")
    with pytest.raises(StartupError, match="Field required") as raised:
        async with TestClient(app):
            pass
    assert "swordfish" not in str(raised.value)


def test_settings_that_fail_on_import_are_not_quoted(tmp_path, monkeypatch):
    source = "import os, pydantic\npydantic.TypeAdapter(int).validate_python(os.environ['KEY'])"
    (app := tmp_path / "unsettled.py").write_text(source)
    monkeypatch.setenv("KEY", "swordfish")
    monkeypatch.setenv("GRPC_VERBOSITY", "NONE")
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)
    monkeypatch.setattr(sys, "argv", ["toolwire", "check", f"{app}:app"])
    with pytest.raises(SystemExit, match=r"(?s)unsettled\.py.*valid integer") as raised:
        cli.main()
    assert "swordfish" not in str(raised.value)
