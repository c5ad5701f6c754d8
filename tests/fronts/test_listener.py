"""The addresses at which the HTTP port and both gRPC transports answer."""

import socket

import httpx
import pytest

from toolwire import App, Principal, StartupError, tool
from toolwire.settings import address_of
from toolwire_client import AsyncClient

TRANSPORTS = ["grpcio", "nghttp2"]


@tool(description="d")
async def origin(principal: Principal) -> str:
    return principal.subject


def by_address(metadata, peer):
    return Principal(peer.address.rpartition(":")[0].strip("[]"))


@pytest.mark.toolchain  # It needs IPv6 on loopback.
@pytest.mark.parametrize("kind", TRANSPORTS)
@pytest.mark.parametrize(
    ("host", "addresses"),
    [("0.0.0.0", ["127.0.0.1", "::1"]), ("::", ["127.0.0.1", "::1"]), ("[::1]", ["::1"])],
)
async def test_both_ports_answer_at_each_address_of_the_host(serve, kind, host, addresses):
    app = App("test", tools=[origin], authenticator=by_address)
    server = (await serve(app, host=host, http_port=0, transport=kind)).server
    for address in addresses:
        async with (
            AsyncClient(address_of(address, server.port)) as client,
            httpx.AsyncClient(verify=False, trust_env=False) as http,
        ):
            url = f"http://{address_of(address, server.http_port)}/v1/tools/origin/invoke"
            assert await client.invoke("origin") == {"result": address}
            if (host, address) == ("0.0.0.0", "::1"):  # Only gRPC reads that wildcard as both.
                with pytest.raises(httpx.ConnectError):
                    await http.post(url)
            else:
                assert (await http.post(url)).json() == {"result": address}


@pytest.mark.parametrize("kind", TRANSPORTS)
@pytest.mark.parametrize("setting", ["port", "health_port", "http_port"])
async def test_port_in_use_has_one_error(serve, kind, setting):
    with socket.create_server(("127.0.0.1", 0), reuse_port=True) as other:
        port = other.getsockname()[1]
        with pytest.raises(StartupError, match=f"^Cannot listen on 127.0.0.1:{port}: the port is"):
            await serve(origin, transport=kind, **{setting: port})
