import asyncio
import socket
from contextlib import ExitStack

import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.processes import serving
from tests.support.tls import certificates
from toolwire.fronts import connections
from toolwire_tools.demo import create_app

FEW_DESCRIPTORS = """
import resource
from toolwire_tools.demo import app
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
"""


def test_silent_connections_leave_room_for_both_ports(tmp_path):
    (tmp_path / "app.py").write_text(FEW_DESCRIPTORS)
    with serving(tmp_path / "app.py", "--http-port", 0) as server, ExitStack() as silent:
        url = httpx.URL(server.http_url)
        for _ in range(600):
            silent.enter_context(socket.create_connection((url.host, url.port)))

        assert httpx.get(f"{url}/v1/tools").status_code == 200
        with grpc.insecure_channel(server.address) as channel:
            health = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING
        assert "WARNING" not in server.log


@pytest.mark.parametrize("sent", [b"", b"GET /v1/tools HTTP/1.1\r\nx: "])
@pytest.mark.parametrize("has_tls", [False, True])
async def test_connection_that_makes_no_request_is_closed(
    serve, monkeypatch, tmp_path, sent, has_tls
):
    monkeypatch.setattr(connections, "_FIRST_REQUEST_SECONDS", 0.1)
    pem = certificates(tmp_path)
    tls = {"tls_cert": pem.server_cert, "tls_key": pem.server_key} if has_tls else {}
    server = (await serve(create_app(), http_port=0, **tls)).server
    reader, writer = await asyncio.open_connection("127.0.0.1", server.http_port)
    writer.write(sent)
    assert b"HTTP" not in await asyncio.wait_for(reader.read(), 5)
    writer.close()


async def send_raw(serve, request):
    server = (await serve(create_app(), http_port=0)).server
    reader, writer = await asyncio.open_connection("127.0.0.1", server.http_port)
    writer.write(b"POST /v1/tools/weather/invoke HTTP/1.1\r\nhost: localhost\r\n" + request)
    try:
        return await reader.readline()
    finally:
        writer.close()


BLANKS = b" " * 200_000


@pytest.mark.parametrize(
    "rest",
    [
        b"a:%b\0\r\n\r\n" % BLANKS,
        b"a:%b\0\r\n\r\n" % (b"\r\n " * 60_000),
        b"transfer-encoding: chunked\r\n\r\n1;%b\n\r\n" % BLANKS,
        b"transfer-encoding: chunked\r\n\r\n1\r\n{\r\n0\r\na:%b\0\r\n\r\n" % BLANKS,
    ],
    ids=["header", "folded header", "chunk size", "trailer"],
)
async def test_long_run_of_blanks_is_refused_outside_a_body(serve, rest):
    assert b" 400 " in await send_raw(serve, rest)


async def test_body_may_have_any_blanks(serve):
    body = b'{"city":%b"Oslo"}' % BLANKS
    assert b" 200 " in await send_raw(serve, b"content-length: %d\r\n\r\n%b" % (len(body), body))
