"""How the TypeScript client meets a break. It rests on Connect's habits, which may change."""

import subprocess

import pytest

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]

PROGRAM = """
import { once } from "node:events";
import { constants, createServer } from "node:http2";
import { Client } from "conformance-sdk/toolwire";

const server = createServer().on("stream", (stream) => {
  stream.on("error", () => {}).resume();
  const respond = () => stream.respond({ ":status": 200, "content-type": "application/grpc" });
  stream.on("end", () => { ANSWER });
});
await once(server.listen(0, "127.0.0.1"), "listening");
const client = new Client(`127.0.0.1:${server.address().port}`);
await client.invoke("tool").catch((error) => console.log(`${error.code}: ${error.message}`));
process.exit();
"""

# The server leaves an idle connection, and the client acts in each of the next turns of the loop.
LEAVING = """
import { once } from "node:events";
import { createServer } from "node:http2";
import { setImmediate as turn, setTimeout as sleep } from "node:timers/promises";
import { Client } from "conformance-sdk/toolwire";

let session;
const server = createServer().on("stream", (stream) => {
  session = stream.session;
  const headers = { ":status": 200, "content-type": "application/grpc", "grpc-status": 13 };
  stream.on("error", () => {}).resume();
  stream.on("end", () => stream.respond(headers, { endStream: true }));
});
await once(server.listen(0, "127.0.0.1"), "listening");
for (let turns = 0; turns < 10; turns++) {
  const client = new Client(`127.0.0.1:${server.address().port}`);
  const call = () => client.invoke("tool").catch(() => {});
  await call();
  await sleep(20);
  session.goaway();
  for (let passed = 0; passed < turns; passed++) await turn();
  await NEXT;
  await sleep(20);
}
console.log("Still alive.");
process.exit();
"""


def node(builds, program):
    return subprocess.run(
        ["node", "--input-type=module", "--eval", program],
        cwd=builds.project("typescript"),
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("stream.close(constants.NGHTTP2_CANCEL)", "Unavailable: http/2 stream closed"),
        ("respond(); stream.end()", "Unavailable: protocol error: missing status"),
        (
            "respond(); stream.end(Buffer.from([0, 0, 0, 0, 9, 1]))",
            "Unavailable: protocol error: incomplete envelope",
        ),
    ],
    ids=["reset", "no status", "half a message"],
)
def test_stream_that_breaks_off_is_unavailable(builds, answer, expected):
    result = node(builds, PROGRAM.replace("ANSWER", answer))
    assert result.stdout.startswith(expected), result


@pytest.mark.parametrize("action", ["client.close()", "call()"])
def test_program_outlives_a_server_that_leaves_an_idle_connection(builds, action):
    result = node(builds, LEAVING.replace("NEXT", action))
    assert result.stdout == "Still alive.\n", result.stderr
