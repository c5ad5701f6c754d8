import re
import socket
import ssl
import subprocess
import sys

import httpx
import pytest

from tests.fronts.http.common import error_of, successor, whoami
from tests.support.tls import certificates
from toolwire import App, Principal, Server, StartupError
from toolwire.fronts.http.routes import ROUTES

WHOAMI = "/v1/tools/whoami/invoke"


async def test_every_route_but_studios_files_needs_the_token(web):
    client = await web(whoami, api_keys="secret")
    for route in [*ROUTES.values(), "GET /v1/server", "POST /mcp"]:
        method, path = re.sub(r"\{.*?\}", "x", route).split()
        response = await client.request(method, path, headers={"authorization": "Bearer wrong"})
        assert error_of(response)[:2] == (401, "Unauthenticated"), route
        assert response.headers["www-authenticate"] == "Bearer"
    headers = {"authorization": "Bearer secret", "idempotency-key": "order-7"}
    over_grpc = await client.grpc.invoke("whoami", token="secret", idempotency_key="order-7")
    assert (await client.post(WHOAMI, headers=headers)).json() == over_grpc
    page = await client.get("/")
    assert "Toolwire Studio" in page.text
    assert page.headers["content-security-policy"].startswith("default-src 'none'")


async def test_authenticator_sees_the_headers_and_the_true_peer(web):
    def authenticate(metadata, peer):
        return Principal(f"{metadata['x-user']} at {peer.address.rpartition(':')[0]}")

    client = await web(App("test", tools=[whoami], authenticator=authenticate))
    response = await client.post(WHOAMI, headers={"X-User": "ada", "X-Forwarded-For": "192.0.2.1"})
    assert response.json()["subject"] == "ada at 127.0.0.1"


async def test_http_and_grpc_share_one_rate(web):
    client = await web(whoami, rate_limit=0.001)
    await client.grpc.invoke("whoami")
    response = await client.post(WHOAMI)
    assert error_of(response)[:2] == (429, "Overloaded")
    assert int(response.headers["retry-after"]) > 0


async def test_body_over_the_message_limit_is_refused(web):
    async def chunks():
        yield b" " * 1000
        yield b" " * 1000

    client = await web(whoami, max_message_bytes=1024)
    assert (await client.post(WHOAMI, content=" " * 1024)).is_success
    for route, body in ((WHOAMI, " " * 1025), (WHOAMI, chunks()), ("/mcp", " " * 1025)):
        response = await client.post(route, content=body)
        assert error_of(response) == (413, "InvalidRequest", "REQUEST_TOO_LARGE")


async def test_only_the_servers_own_names_are_answered(web):
    client = await web(whoami, http_hosts="Tools.example, other.example")
    for host in ("localhost:1", "127.0.0.1", "[::1]:80", "TOOLS.example:443"):
        assert (await client.post(WHOAMI, headers={"host": host})).is_success, host
    for host in ("rebound.example", "localhost.example", "127.0.0.1.example", "x@localhost", ""):
        for route in (WHOAMI, "/mcp", "/"):
            response = await client.post(route, headers={"host": host})
            assert error_of(response) == (403, "PermissionDenied", "HOST_NOT_ALLOWED"), host


async def test_page_from_another_origin_runs_nothing(web, spans):
    client = await web(whoami)
    for origin in ("https://page.example", "null", "http://127.0.0.1:1", ""):
        for route in (WHOAMI, "/mcp"):
            response = await client.post(route, headers={"origin": origin})
            assert error_of(response) == (403, "PermissionDenied", "ORIGIN_NOT_ALLOWED"), origin
    assert spans("execute_tool") == []
    assert (await client.post(WHOAMI, headers={"origin": client.server.http_url})).is_success


async def test_listed_origin_may_call_and_read(web):
    client = await web(whoami, http_origins="https://app.example/")
    origin = {"origin": "https://app.example"}
    asking = {
        "access-control-request-method": "POST",
        "access-control-request-headers": "authorization",
    }
    preflight = await client.options(WHOAMI, headers=origin | asking)
    assert preflight.headers["access-control-allow-headers"] == "authorization"
    response = await client.post(WHOAMI, headers=origin)
    assert response.headers["access-control-allow-origin"] == "https://app.example"
    assert response.json()["subject"] == "anonymous"
    assert (await client.post(WHOAMI, headers={"origin": "http://app.example"})).status_code == 403


@pytest.mark.parametrize(
    ("setting", "value"), [("http_origins", "*"), ("http_hosts", "https://tools.example")]
)
async def test_mistyped_guard_setting_stops_the_start(web, setting, value):
    with pytest.raises(StartupError, match=f"TOOLWIRE_{setting.upper()}"):
        await web(whoami, **{setting: value})


async def test_mutual_tls_names_the_caller_and_refuses_strangers(web, tmp_path):
    files = certificates(tmp_path)
    known, stranger = (ssl.create_default_context(cafile=files.ca) for _ in range(2))
    known.load_cert_chain(files.client_cert, files.client_key)
    tls = {"tls_cert": files.server_cert, "tls_key": files.server_key, "tls_client_ca": files.ca}
    client = await web(whoami, verify=known, **tls)
    assert (await client.post(WHOAMI)).json()["subject"] == "billing.internal"
    async with httpx.AsyncClient(verify=stranger) as other:
        with pytest.raises((httpx.TransportError, ssl.SSLError)):
            await other.post(client.server.http_url + WHOAMI)


async def test_used_port_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        server = Server(App("test", tools=[successor]), port=0, http_port=taken.getsockname()[1])
        with pytest.raises(StartupError, match=r"Cannot listen on .* in use"):
            await server.__aenter__()


WITHOUT_EXTRAS = """
import asyncio, sys, httpx
sys.modules.update(mcp=None, uvicorn=None)
from toolwire import App, Server, StartupError

async def main():
    async with Server(App("test"), port=0):
        assert "starlette" not in sys.modules
    try:
        Server(App("test"), http_port=0)
    except StartupError as error:
        print(error)
    del sys.modules["uvicorn"]
    async with Server(App("test"), port=0, http_port=0) as server, httpx.AsyncClient() as client:
        print((await client.post(server.http_url + "/mcp")).json()["error"]["message"])

asyncio.run(main())
"""


def test_missing_extra_says_what_to_install():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_EXTRAS], text=True)
    assert re.findall(r'pip install "\.\[(\w+)\]"', printed) == ["web", "mcp"]
