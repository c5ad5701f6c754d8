"""What the clients of other languages send for a caller's value."""

import asyncio
import json
import subprocess
from typing import Any

import pytest

from toolwire import tool

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]

PROGRAM = """
import { Client } from "conformance-sdk/toolwire";

class Order { id = 7; show = () => {}; }
class Hidden { #id = 7; }
const client = new Client(process.argv[1]);
for (const value of [VALUES]) {
  const sent = client.invoke("mirror", { value }).then((output) => output.result);
  console.log(await sent.catch((error) => JSON.stringify(`${error}`)));
}
client.close();
"""
SENT = {
    'new Map([["a", new Set([1, 2n ** 70n])], [2, null]])': {"a": [1, 2**70], "2": None},
    "{ at: new Date(0), unset: undefined }": {"at": "1970-01-01T00:00:00.000Z"},
    "[new Order(), new Float64Array([0.5]), new Number(1)]": [{"id": 7}, [0.5], 1],
    "{ isLosslessNumber: true }": {"isLosslessNumber": True},
}
REFUSED = [
    *("NaN", "{ toJSON: () => [Infinity] }", "[undefined]", "[, 1]", "() => 1", "Symbol()"),
    *("new Date(NaN)", "Buffer.from('a')", "new ArrayBuffer(1)", "new Map([[{}, 1]])"),
    *("/a/", "new Error()", "Promise.resolve()", "new Hidden()", "[1].values()"),
]


async def test_typescript_sends_a_value_as_it_is_or_refuses_it(builds, serve):
    @tool(description="d")
    async def mirror(value: Any) -> str:
        return json.dumps(value)

    program = PROGRAM.replace("VALUES", ", ".join([*SENT, *REFUSED]))
    command = ["node", "--input-type=module", "-e", program, (await serve(mirror)).server.address]
    folder = builds.project("typescript")
    printed = await asyncio.to_thread(subprocess.check_output, command, cwd=folder, timeout=60)
    results = dict(zip([*SENT, *REFUSED], map(json.loads, printed.splitlines()), strict=True))
    assert {source: results[source] for source in SENT} == SENT
    assert [source for source in REFUSED if "JSON cannot hold" not in results[source]] == []


GO_PROGRAM = r"""
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"conformance-sdk/toolwire"
)

func main() {
	client, _ := toolwire.NewClient(os.Args[1], toolwire.Options{})
	type row struct{ Text, hidden string }
	for _, value := range []any{
		[]any{&row{"\uFFFD", "\xff"}, json.RawMessage(`"\ufffd"`)},
		[]*row{nil, {Text: "Zoë"[:3]}},
		map[string]int{"\xff": 1},
	} {
		arguments := map[string]any{"value": value}
		fmt.Println(client.Invoke(context.Background(), "take", arguments, nil))
	}
}
"""


async def test_go_refuses_a_string_that_is_not_utf8(builds, serve, tmp_path):
    taken = []

    @tool(description="d")
    async def take(value: Any) -> None:
        taken.append(value)

    (tmp_path / "main.go").write_text(GO_PROGRAM, "utf-8")
    command = ["go", "run", tmp_path / "main.go", (await serve(take)).server.address]
    folder = builds.project("go")
    printed = await asyncio.to_thread(subprocess.check_output, command, cwd=folder, timeout=300)
    assert [b"not valid UTF-8" in line for line in printed.splitlines()] == [False, True, True]
    assert taken == [[{"Text": "\ufffd"}, "\ufffd"]]
