import json

import pytest
import pytest_asyncio

from tests.toolwire_tools.loopback import failure
from toolwire import App
from toolwire.testing import TestClient
from toolwire_tools import JsonExtractTool

DATA = {
    "user": {"name": "Zoë", "email": None, "first name": "Z"},
    "items": [{"id": 1}, {"id": 2**70 + 1}],
    "a.b": {"it's": 1, 'say "x"]': 2, "": 3},
    "7": [[0.1, False]],
    "$ref": "NaN [[[",
}

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client():
    async with TestClient(App("test", tools=[JsonExtractTool])) as client:
        yield client


async def extract(client, path, document=json.dumps(DATA)):  # noqa: B008
    return await client.invoke("json_extract", {"json": document, "path": path})


@pytest.mark.parametrize(
    ("path", "value"),
    [
        ("user.name", "Zoë"),
        (" $.user.name ", "Zoë"),
        (".user.first name", "Z"),
        ("user.email", None),
        ("items[0].id", 1),
        ("items.0.id", 1),
        ("items[-1].id", 2**70 + 1),
        ("items.-2", {"id": 1}),
        ('$["a.b"]["it\'s"]', 1),
        ("'a.b'.'it\\'s'", 1),
        ('"a.b"[\'say "x"]\']', 2),
        ('["a\\u002eb"][""]', 3),
        ("7[0][1]", False),
        ("$ref", "NaN [[["),
        ("$", DATA),
        ("", DATA),
    ],
)
async def test_paths(client, path, value):
    assert await extract(client, path) == {"found": True, "value": value}


@pytest.mark.parametrize(
    ("path", "keys", "note"),
    [
        ("user.Name", list(DATA["user"]), "$.user has no 'Name': it is an object of size 3."),
        ("items[2]", None, "$.items has no '2': it is an array with indexes 0 to 1."),
        ("items[-3]", None, "$.items has no '-3': it is an array with indexes 0 to 1."),
        ("items.id", None, "$.items has no 'id': it is an array with indexes 0 to 1."),
        ("user.name[0]", None, "$.user.name has no '0': it is a string."),
        ("user.email.x", None, "$.user.email has no 'x': it is null."),
        ("items[0].id.x", None, "$.items[0].id has no 'x': it is a number."),
    ],
)
async def test_missing_path_says_what_is_there(client, path, keys, note):
    output = await extract(client, path)
    assert (output["found"], output["value"]) == (False, None)
    assert (output.get("keys"), output["note"]) == (keys, note)


@pytest.mark.parametrize(
    ("text", "value", "noted"),
    [
        ("\ufeff[1]\r\n", [1], False),
        ("9" * 400, int("9" * 400), False),
        ("0.10000000000000001", 0.1, False),
        ("[1.50, 1E3, -0.0, 0e999999999999999999999]", [1.5, 1000, 0, 0], False),
        ("0.12345678901234567890123", "0.12345678901234567890123", True),
        ("9007199254740993.0", 9007199254740993, False),
        ("```json\n[1]\n```\n", [1], False),
        ("[1e400, 1e-400]", ["1e400", "1e-400"], True),
        ("9" * 5000, "9" * 5000, True),
        ('{"\\ud83d": "\\ud83d\\ude00\\ud83d"}', {"\ufffd": "😀\ufffd"}, True),
        (json.dumps("[" * 250_001), "[" * 250_001, False),
        ("[" * 64 + "]" * 64, json.loads("[" * 64 + "]" * 64), False),
    ],
    ids=lambda value: ascii(value)[:20],
)
async def test_no_value_changes_in_silence(client, text, value, noted):
    output = await extract(client, "$", text)
    assert (output["value"], "note" in output) == (value, noted)


async def test_document_may_be_sent_as_itself(client):
    assert (await extract(client, "items[1].id", DATA))["value"] == 2**70 + 1


@pytest.mark.parametrize(
    ("text", "reason", "words"),
    [
        ('{"a": 1,\n "b" 2}', "JSON_INVALID", "line 2, column 6"),
        ('{"a": "cut sho', "JSON_INVALID", "ends early"),
        ("", "JSON_INVALID", "line 1, column 1"),
        ('{"a": 1}\n{"a": 2}', "JSON_INVALID", "line 2, column 1"),
        ('["NaN", NaN]', "JSON_INVALID", "NaN is not a JSON number at line 1, column 9"),
        pytest.param("[" * 65 + "]" * 65, "JSON_TOO_DEEP", "64", id="deep"),
        pytest.param('{"a":' * 100_000, "JSON_TOO_DEEP", "64", id="very deep"),
        pytest.param("[" + "[]," * 250_000 + "0]", "JSON_TOO_LARGE", "250,000", id="arrays"),
        pytest.param('"' + '[\\"' * 250_001, "JSON_INVALID", "ends early", id="open string"),
    ],
)
async def test_bad_json_is_refused(client, text, reason, words):
    error = await failure(client, "json_extract", json=text, path="a")
    assert error.reason == reason
    assert words in error.message


@pytest.mark.parametrize("path", ["a..b", "a.", "a[*]", "a[1:2]", "a[0", "a[0]b", '"a', '"\\x"'])
async def test_bad_path_is_refused(client, path):
    assert (await failure(client, "json_extract", json="{}", path=path)).reason == "PATH_INVALID"
