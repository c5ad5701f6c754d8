"""The TypeScript client knows these breaks by the text of Connect's errors, which may change."""

import subprocess

import pytest

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]

PROGRAM = """
import { once } from "node:events";
import { constants, createServer } from "node:http2";
import { Client } from "./dist/index.js";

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
def test_stream_that_breaks_off_is_unavailable(workspace, answer, expected):
    workspace.build("typescript")
    result = subprocess.run(
        ["node", "--input-type=module", "--eval", PROGRAM.replace("ANSWER", answer)],
        cwd=workspace.clone / "clients/typescript",
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.stdout.startswith(expected), result
