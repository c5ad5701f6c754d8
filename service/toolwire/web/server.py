"""Listens on the HTTP port, with the same host and TLS settings as gRPC."""

import asyncio
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Self

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from toolwire.access.gate import Gate
from toolwire.errors import StartupError
from toolwire.rpc.routing import Handler
from toolwire.rpc.traffic import Traffic
from toolwire.rpc.transport import address_of
from toolwire.runtime import Runtime
from toolwire.settings import Settings
from toolwire.web.site import build_site

# The time that a request gets to say that it was cut short.
_FAREWELL_SECONDS = 1.0


class WebServer:
    """Serves for the length of an `async with` block. Its end cuts what is still in flight.

    `handlers` are the gRPC services' own, by method name.
    """

    def __init__(
        self,
        runtime: Runtime,
        handlers: Mapping[str, Handler],
        gate: Gate,
        traffic: Traffic,
        grpc_port: Callable[[], int],
    ) -> None:
        self._settings = settings = runtime.settings
        config = uvicorn.Config(
            build_site(runtime, handlers, gate, traffic, grpc_port),
            http=_Protocol,
            ws="none",
            lifespan="off",
            log_config=None,
            log_level="warning",
            access_log=False,
            server_header=False,
            # Longer than proxies keep an idle connection, so that they are the ones to close it.
            timeout_keep_alive=75,
            # A caller could name any address in X-Forwarded-For.
            proxy_headers=False,
            # Or a request would inherit the tenant of the one before it on its connection.
            reset_contextvars=True,
            ssl_context_factory=(lambda *_: _tls(settings)) if settings.tls_cert else None,
        )
        config.load()
        self._server = _Guest(config)

    async def __aenter__(self) -> Self:
        listener = _listen(self._settings.host, self._settings.http_port or 0)
        self.port: int = listener.getsockname()[1]
        scheme = "https" if self._settings.tls_cert else "http"
        self.url = f"{scheme}://{address_of(self._settings.host, self.port)}"
        self._serving = asyncio.create_task(self._server.serve([listener]))
        return self

    async def __aexit__(self, *details: object) -> None:
        state = self._server.server_state
        await asyncio.sleep(0)  # uvicorn closes its socket only if it has begun to serve.
        self._server.should_exit = True
        if requests := list(state.tasks):
            for request in requests:
                request.cancel()
            await asyncio.wait(requests, timeout=_FAREWELL_SECONDS)
        await asyncio.wait([self._serving], timeout=_FAREWELL_SECONDS)
        # What is left is a client that does not read.
        for connection in list(state.connections):
            connection.transport.abort()
        await self._serving


class _Guest(uvicorn.Server):
    """Leaves the process's signals to its owner."""

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


class _Protocol(H11Protocol):
    """Shows requests the client's verified certificate, which ASGI does not carry."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.app_state = {"certificate": transport.get_extra_info("peercert") or {}}


def _listen(host: str, port: int) -> socket.socket:
    host = host.strip("[]")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=host == "::")
    except (OSError, ValueError):
        raise StartupError(
            f"Cannot listen for HTTP on {address_of(host, port)}: the port is in use, or the host "
            "is not this machine."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _tls(settings: Settings) -> ssl.SSLContext:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(str(settings.tls_cert), settings.tls_key)
    if settings.tls_client_ca:
        context.load_verify_locations(settings.tls_client_ca)
        context.verify_mode = ssl.CERT_REQUIRED
    return context
