"""What the Python clients send for a caller's value."""

import json
from collections import deque
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Any

import pydantic
import pytest
from pydantic import (
    BaseModel,
    Field,
    RootModel,
    Secret,
    SecretBytes,
    SecretStr,
    computed_field,
    field_serializer,
    model_serializer,
)
from typing_extensions import TypedDict

from toolwire import Agent, App, File, Inject, tool
from toolwire.testing import ScriptedModel, TestClient, ToolCall
from toolwire_client import ToolInputInvalid
from toolwire_client._json import json_of

KEY = SecretStr("k-1")
FILE = {"data": "YQ==", "media_type": "text/plain", "name": ""}


class Login(BaseModel):
    password: SecretStr


class Admin(Login):
    level: int = 1


@dataclass
class Plain:
    password: SecretStr


@pydantic.dataclasses.dataclass(slots=True)
class Checked:
    password: SecretStr = Field(alias="pass")


class Keys(TypedDict):
    api_key: Annotated[SecretStr, Field(alias="apiKey")]


class Pin(Secret[int]):
    def _display(self):
        return "####"


class Binary(BaseModel, ser_json_bytes="base64"):
    key: SecretBytes


class Open(BaseModel, extra="allow"):
    @computed_field
    def derived(self) -> SecretStr:
        return KEY


class Tagged(Login):
    @model_serializer(mode="wrap")
    def tag(self, write):
        return {"kind": "login", **write(self)}


class Revealed(Login):
    @field_serializer("password")
    def reveal(self, password):
        return password.get_secret_value().upper()


class Reversed(BaseModel):
    keys: list[SecretStr]

    @field_serializer("keys")
    def reverse(self, keys):
        return keys[::-1]


class Patch(BaseModel):
    note: str | None = None
    share: float | None = None
    currency: str = "EUR"
    internal: str = Field("", exclude=True)


def holding(annotation, value):
    return pydantic.create_model("Holder", held=(annotation, ...))(held=value)


@pytest.mark.parametrize(
    ("value", "sent"),
    [
        ({"a": [(KEY, deque([KEY]), {KEY})]}, {"a": [["k-1", ["k-1"], ["k-1"]]]}),
        ({KEY: 1}, {"k-1": 1}),
        ({1: SecretBytes(b"k"), date(2031, 1, 2): KEY}, {"1": "k", "2031-01-02": "k-1"}),
        (Plain(KEY), {"password": "k-1"}),
        (Checked(**{"pass": KEY}), {"pass": "k-1"}),
        (holding(list[Login | int], [1, Login(password=KEY)]), {"held": [1, {"password": "k-1"}]}),
        (holding(Keys, {"apiKey": KEY}), {"held": {"apiKey": "k-1"}}),
        (holding(Any, Plain(KEY)), {"held": {"password": "k-1"}}),
        (holding(Secret[Decimal], "1.10"), {"held": "1.10"}),
        (holding(Secret[Login], Login(password=KEY)), {"held": {"password": "k-1"}}),
        (holding(list[Pin], [0, 7]), {"held": [0, 7]}),
        (holding(list[Secret[int]], [0, 10**30]), {"held": [0, 10**30]}),
        (RootModel[dict[str, SecretStr]]({"a": KEY}), {"a": "k-1"}),
        (Binary(key=b"\xff"), {"key": "_w=="}),
        (Open(more=KEY), {"more": "k-1", "derived": "k-1"}),
        (Tagged(password=KEY), {"kind": "login", "password": "k-1"}),
        (Revealed(password=KEY), {"password": "K-1"}),
        (holding(str, "*" * 10), {"held": "*" * 10}),
        ({"rows": (n for n in range(2))}, {"rows": [0, 1]}),
        (holding(File, File(b"a", "text/plain")), {"held": FILE}),
        ({"file": File(b"a", "text/plain")}, {"file": FILE}),
        (Patch(), {"currency": "EUR"}),
        (Patch(note=None, internal=""), {"note": None, "currency": "EUR"}),
    ],
)
def test_value_is_sent_as_it_is(value, sent):
    assert json.loads(json_of(value)) == sent


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"a": [Patch(internal="k-1")]}, "a.0.internal has a value that would not be sent"),
        (holding(Login, Admin(password=KEY)), "held.level has a value that would not be sent"),
        (Reversed(keys=["k-1", "k-2"]), "keys has a secret"),
        ({"keys": iter([KEY])}, "keys has a secret"),
    ],
)
def test_value_that_would_be_changed_is_refused(value, message):
    with pytest.raises(ValueError, match=message) as refused:
        json_of(value)
    assert "k-1" not in str(refused.value)


@tool(description="d")
async def sign_in(input: Login) -> str:
    return input.password.get_secret_value()[::-1]


@tool(description="d")
async def update(input: Patch) -> list[str]:
    return sorted(input.model_fields_set)


async def test_tool_gets_the_secret_and_knows_what_was_set(serve):
    client, login = await serve(sign_in, update), Login(password=KEY)
    assert await client.invoke("sign_in", login) == {"result": "1-k"}
    assert await client.invoke_batch([("sign_in", login)]) == [{"result": "1-k"}]
    assert await client.invoke("update", Patch(note=None)) == {"result": ["currency", "note"]}
    with pytest.raises(ToolInputInvalid, match="NaN"):
        await client.invoke("update", Patch(share=float("nan")))


async def test_context_and_answer_have_the_secret(tmp_path):
    @tool(description="d")
    async def peek(login: Inject[Login]) -> str:
        return login.password.get_secret_value()[::-1]

    model = ScriptedModel([ToolCall("peek", "{}"), ToolCall("lent", "{}"), "Done."])
    app = App("t", agents=[Agent("clerk", "Help.", model, [peek], context=Login)])
    async with TestClient(app, database=f"sqlite:///{tmp_path}/runs.db") as client:
        lent = [{"name": "lent", "description": "d"}]
        run = await client.start_run("clerk", "Hi", context=Plain(KEY), client_tools=lent)
        async with client.watch_run(run.run_id) as events:
            async for event in events:
                if call_id := event.tool_call_waiting.call_id:
                    await client.answer_call(run.run_id, call_id, {"key": KEY, "patch": Patch()})
    assert [json.loads(request.messages[-1].content) for request in model.requests[1:]] == [
        {"result": "1-k"},
        {"key": "k-1", "patch": {"note": None, "share": None, "currency": "EUR"}},
    ]
