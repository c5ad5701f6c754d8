import json
import subprocess

import pytest

from tests.support.conda import conda_program
from tests.support.processes import serving

pytestmark = [pytest.mark.toolchain, pytest.mark.timeout(600)]


def test_grpcurl_needs_no_proto_files():
    program = conda_program("grpcurl")
    with serving() as server:

        def grpcurl(what, request=None):
            data = ["-d", json.dumps(request)] if request else []
            command = [program, "-plaintext", *data, server.address, what]
            result = subprocess.run(command, capture_output=True, text=True)
            return result.stdout + result.stderr

        assert "toolwire.v1.AgentService" in grpcurl("list").split()
        invoke = "toolwire.v1.ToolService/InvokeTool"
        reply = json.loads(
            grpcurl(invoke, {"name": "weather", "arguments_json": '{"city": "Oslo"}'})
        )
        assert json.loads(reply["output_json"])["temperature_c"] == 4
        assert '"field": "city"' in grpcurl(invoke, {"name": "weather"})
        run = grpcurl("toolwire.v1.AgentService/RunAgent", {"agent": "assistant", "input": "Oslo?"})
        assert run.index("tool_call_completed") < run.index("run_completed")
