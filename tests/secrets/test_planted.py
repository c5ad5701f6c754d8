"""Plants marked secrets wherever a caller can, and searches all that the server leaves behind."""

import base64
import json
import logging
import sqlite3
import subprocess
from collections.abc import AsyncIterator
from contextlib import closing

import httpx
import psycopg
import pytest
from pydantic import BaseModel, Secret, SecretBytes, SecretStr, field_validator

from tests.support import bodies, events_of
from tests.support.postgres import PASSWORD
from tests.support.sqlite import new_sqlite
from tests.support.typed import Refused, TypedClient
from toolwire import Agent, App, Inject, Principal, ToolContext, ToolError, tool
from toolwire.studio.tracebacks import Tracebacks
from toolwire.telemetry.logs import logger
from toolwire.testing import ScriptedModel, ToolCall
from toolwire_client.errors import ToolwireError

# Every secret begins and ends with the first, so that one which was cut short is found as well.
HIDDEN, ORDINARY = "zQ7xK2vW9p", "mB4tR8nY3c"


def secret(name):
    return f"{HIDDEN}{name}/it's {'-' * 60}{HIDDEN}"


KEY, BLOB, HEADER, TOKEN, JWT = map(secret, ["key", "blob", "header", "token", "jwt"])
ARGUMENTS = {"login": {"user": ORDINARY, "api_key": KEY}, "blob": BLOB, "limits": {HEADER: 1.5}}
CONTEXT = {"customer": ORDINARY, "token": TOKEN}


class Login(BaseModel):
    user: str
    api_key: SecretStr

    @field_validator("api_key")
    @classmethod
    def check(cls, key, info):
        if kind := {"refuse": ValueError, "crash": KeyError}.get(info.data.get("user")):
            raise kind(f"{key.get_secret_value()} is no key.")
        return key


class Input(BaseModel):
    login: Login
    blob: SecretBytes
    limits: Secret[dict[str, float]]


class Session(BaseModel):
    customer: str
    token: SecretStr

    @field_validator("token")
    @classmethod
    def check(cls, token, info):
        if kind := {"refuse": ValueError, "crash": KeyError}.get(info.data.get("customer")):
            raise kind(f"{token.get_secret_value()} is no token.")
        return token


def vault(got):
    """Its tools add the secrets that they are given to `got`."""

    def note(input, who):
        key, blob = input.login.api_key.get_secret_value(), input.blob.get_secret_value().decode()
        got.append([key, blob, *input.limits.get_secret_value(), who.claims["jwt"]])
        return key

    @tool(description="Signs in.")
    def sign_in(input: Input, who: Principal) -> Login:
        note(input, who)
        return input.login

    @tool(description="Signs in, in steps.")
    async def steps(input: Input, who: Principal, call: ToolContext) -> AsyncIterator[Login]:
        call.report_progress(f"Trying {note(input, who)}.")
        yield input.login

    @tool(description="Fails, once for each key.", deduplicate=True)
    async def pay(input: Input, who: Principal) -> None:
        raise ToolError(f"The bank refused {note(input, who)!r}.")

    @tool(description="Crashes.")
    def crash(input: Input, who: Principal) -> None:
        try:
            Login.model_validate({"api_key": note(input, who)})
        except ValueError as error:
            raise RuntimeError(f"{ORDINARY} {got[-1]} {who}") from error

    @tool(description="Reads the session.")
    async def read(session: Inject[Session], who: Principal) -> Session:
        got.append([session.token.get_secret_value(), who.claims["jwt"]])
        return session

    @tool(description="Crashes, once it is approved.", requires_approval=True)
    async def spill(session: Inject[Session], who: Principal) -> None:
        got.append([session.token.get_secret_value(), who.claims["jwt"]])
        raise RuntimeError(got[-1])

    def reply(request):
        asked, *rest = request.messages
        return "Done." if rest else [ToolCall(name, {}) for name in asked.text.split()]

    def instructions(session: Inject[Session]) -> str:
        if session.customer == "unknown":
            raise LookupError(session.token.get_secret_value())
        return f"Serve {session.customer}."

    desk = Agent("desk", instructions, ScriptedModel([reply] * 20), [read, spill], context=Session)
    ada = Principal("ada", claims={"jwt": JWT})
    tools = [sign_in, steps, pay, crash]
    return App("test", tools=tools, agents=[desk], authenticator=lambda metadata, peer: ada)


def invalid_arguments():
    changes = [
        {"login": {"user": "refuse", "ApiKey": KEY}},
        {"login": {"user": "crash", "api_key": KEY}},
        {"login": {"user": "ada", "api_kye": KEY}},
        {"login": json.dumps({"api_key": KEY})},
        {"login": KEY},
        {"limits": {HEADER: "many"}},
        {"limits": f'{{"{HEADER}": 1, "{HEADER}": 2}}'},
    ]
    return [*(json.dumps(ARGUMENTS | change) for change in changes), json.dumps(ARGUMENTS)[:-1]]


async def refusal(request):
    with pytest.raises((ToolwireError, Refused)) as raised:
        await request
    return f"{raised.value} {vars(raised.value)}"


async def call_directly(client):
    """Returns all that came back."""
    typed = await TypedClient.reflect(client.server.address)
    calls = [("sign_in", ARGUMENTS), ("crash", ARGUMENTS)]
    replies = [
        await client.invoke("sign_in", ARGUMENTS),
        await refusal(client.invoke("crash", ARGUMENTS)),
        *[await refusal(client.invoke("pay", ARGUMENTS, idempotency_key="1")) for _ in range(2)],
        *[await refusal(client.invoke("sign_in", text)) for text in invalid_arguments()],
        *await client.invoke_batch(calls + [("sign_in", text) for text in invalid_arguments()]),
        await typed.call("SignIn", ARGUMENTS),
        await typed.stream("Steps", ARGUMENTS),
        await refusal(typed.call("SignIn", ARGUMENTS | {"limits": {HEADER: "NaN"}})),
        await refusal(
            typed.call("SignIn", ARGUMENTS | {"login": {"user": "refuse", "api_key": KEY}})
        ),
    ]
    async with client.stream_tool("steps", ARGUMENTS) as events:
        replies += [event async for event in events]
    async with httpx.AsyncClient(base_url=client.server.http_url) as http:
        headers = {"content-type": "application/json", "accept": "application/json, */*"}
        for text in (json.dumps(ARGUMENTS), *invalid_arguments()):
            call = f'{{"name": "sign_in", "arguments": {text}}}'
            over_mcp = f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {call}}}'
            for path, body in (("/v1/tools/sign_in/invoke", text), ("/mcp", over_mcp)):
                replies.append((await http.post(path, content=body, headers=headers)).text)
    return replies


async def run_agents(client):
    """Returns all that came back. One durable run ends, and one is left waiting."""
    replies = [
        await events_of(client, "desk", "read", context=CONTEXT),
        await events_of(client, "desk", "read", context=CONTEXT | {"customer": "unknown"}),
    ]
    for change in ({"customer": "refuse"}, {"customer": "crash"}, {"token": [TOKEN]}):
        replies.append(await refusal(events_of(client, "desk", context=CONTEXT | change)))
        replies.append(await refusal(client.start_run("desk", "read", context=CONTEXT | change)))
    for input, is_approved in (("read spill", True), ("spill", False)):
        run = await client.start_run("desk", input, context=CONTEXT, conversation_id=input[:4])
        async with client.watch_run(run.run_id) as events:
            async for event in events:
                replies.append(event)
                for waiting in bodies([event], "tool_call_waiting") if is_approved else ():
                    replies.append(await client.approve_call(run.run_id, waiting.call_id))
                if event.HasField("tool_call_waiting") and not is_approved:
                    break
        assert event.HasField("run_completed" if is_approved else "tool_call_waiting")
        replies.append(await client.get_run(run.run_id))
    replies += [run async for run in client.list_runs()]
    return [*replies, await client.get_conversation("read")]


def dump(database, folder):
    """Every row of every table, and SQLite's files as they are on disk."""
    if database.startswith("sqlite"):
        with closing(sqlite3.connect(folder / "runs.db")) as connection:
            rows = "\n".join(connection.iterdump())
        return {"rows": rows, "files": b"".join(map(read_bytes, folder.glob("runs.db*")))}
    tables = """SELECT format('%I.%I', schemaname, tablename) FROM pg_tables
        WHERE schemaname NOT IN ('pg_catalog', 'information_schema')"""
    with psycopg.connect(database) as connection:
        names = [name for [name] in connection.execute(tables)]
        return {"rows": [connection.execute(f"TABLE {name}").fetchall() for name in names]}


def read_bytes(file):
    # Closing a file would drop the locks that this process's server holds on it.
    return subprocess.run(["cat", file], capture_output=True, check=True).stdout


def holds(marker, place):
    """In clear, in hex, or at any offset in base64."""
    data, plain = place if isinstance(place, bytes) else str(place).encode(), marker.encode()
    forms = [plain, plain.hex().encode(), plain.hex().upper().encode()]
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        forms += [encode(plain[skip:][: (len(plain) - skip) // 3 * 3]) for skip in range(3)]
    return any(form in data for form in forms)


@pytest.mark.parametrize("before", [b"", b"a", b"ab"])
def test_search_sees_through_encodings(before):
    data = before + KEY.encode()[:12]
    assert all(holds(HIDDEN, form) for form in (data, data.hex(), base64.b64encode(data)))
    assert not holds(ORDINARY, data)


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.toolchain)])
async def database(request, tmp_path):
    if request.param == "sqlite":
        return await new_sqlite(tmp_path / "runs.db")
    return request.getfixturevalue("postgres").new_database()


async def test_planted_secrets_reach_the_tools_and_nothing_else(
    serve, database, tmp_path, spans, caplog, monkeypatch
):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    monkeypatch.setattr(logger, "handlers", [tracebacks := Tracebacks()])
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "toolwire")
    got = []
    client = await serve(vault(got), database=database, http_port=0)

    from_calls = await call_directly(client)
    assert got == [[KEY, BLOB, HEADER, JWT]] * 10
    got.clear()
    from_runs = await run_agents(client)
    assert got == [[TOKEN, JWT]] * 3

    places = {
        "replies": from_calls,
        "events": from_runs,
        "spans": [span.to_json() for span in spans()],
        "log": [caplog.text, *map(vars, caplog.records)],
        "tracebacks": [tracebacks.behind(record.getMessage()) for record in caplog.records],
        **dump(database, tmp_path),
    }
    assert [name for name, place in places.items() if not holds(ORDINARY, place)] == []
    assert [name for name, place in places.items() if holds(HIDDEN, place)] == []
    assert PASSWORD not in str(places)
