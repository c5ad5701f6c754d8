"""Listens, and hands each connection to libnghttp2."""

import asyncio
import errno
import socket
from contextlib import ExitStack
from functools import partial

from toolwire.access.certificates import Certificates
from toolwire.access.watching import Watched
from toolwire.fronts.connections import Connections, connection_limit
from toolwire.fronts.grpc.nghttp2.http2 import Http2
from toolwire.fronts.grpc.nghttp2.rpc import Rpc, Site
from toolwire.fronts.grpc.port import Port, Routes, cannot_listen
from toolwire.settings import Settings

_MAX_CONNECTIONS = 100_000
_MAX_PROBE_CONNECTIONS = 1000
# The time that calls which were cut get to clean up.
_FAREWELL_SECONDS = 1.0


class Nghttp2Port(Port):
    def __init__(
        self, settings: Settings, routes: Routes, tls: Watched[Certificates] | None
    ) -> None:
        self._settings, self._tls = settings, tls
        self._site = Site(routes, settings.max_message_bytes)
        is_for_probes = all(route.is_public for route in routes.values())
        self._connections = Connections(_connection_limit(settings, is_for_probes))

    async def start(self, number: int) -> int:
        settings = self._settings
        try:
            self._listeners = _listen(settings.host, number, is_shared=settings.workers > 1)
        except (OSError, ValueError):
            raise cannot_listen(settings.host, number) from None
        protocol = partial(Http2, settings, partial(Rpc, self._site))
        accept = partial(self._connections.accept, tls=self._tls, protocol=protocol, is_http2=True)
        self._accepting = [asyncio.create_task(accept(listener)) for listener in self._listeners]
        return int(self._listeners[0].getsockname()[1])

    async def stop(self, grace: float) -> None:
        for task in self._accepting:
            task.cancel()
        await asyncio.wait(self._accepting)
        for listener in self._listeners:
            listener.close()
        closing = []
        for connection in list(self._connections.all):
            http2 = connection.transport and connection.transport.get_protocol()
            if isinstance(http2, Http2):
                http2.retire()
                closing.append(http2.closed)
            else:
                connection.abort()
        if closing:
            await asyncio.wait(closing, timeout=grace)
            for connection in list(self._connections.all):
                connection.abort()
            await asyncio.wait(closing, timeout=_FAREWELL_SECONDS)
        if self._site.cancelled:
            await asyncio.wait(self._site.cancelled, timeout=_FAREWELL_SECONDS)


def _connection_limit(settings: Settings, is_for_probes: bool) -> int:
    """Divides up the descriptors that the HTTP port leaves."""
    http = 0 if settings.http_port is None else connection_limit(settings.max_http_connections)
    limit = connection_limit(_MAX_CONNECTIONS, taken=http)
    return min(limit // 8 + 1, _MAX_PROBE_CONNECTIONS) if is_for_probes else limit


def _listen(host: str, port: int, *, is_shared: bool) -> list[socket.socket]:
    """Like grpcio, takes every address of a name, and either wildcard for both kinds of address."""
    host = host.strip("[]")
    is_wildcard = host in ("0.0.0.0", "::") and socket.has_dualstack_ipv6()
    found = socket.getaddrinfo("::" if is_wildcard else host, None, type=socket.SOCK_STREAM)
    listeners: list[socket.socket] = []
    with ExitStack() as stack:
        for family, (address, _, *rest) in dict.fromkeys((each[0], each[4]) for each in found):
            try:
                listener = socket.create_server(
                    (address, port, *rest),
                    family=family,
                    backlog=4096,
                    reuse_port=is_shared,
                    dualstack_ipv6=is_wildcard,
                )
            except OSError as error:
                # "localhost" names ::1 even where IPv6 is off.
                if error.errno in (errno.EADDRNOTAVAIL, errno.EAFNOSUPPORT):
                    continue
                raise
            listeners.append(stack.enter_context(listener))
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            listener.setblocking(False)
            port = listener.getsockname()[1]
        if not listeners:
            raise OSError(f"{host} is not this machine.")
        stack.pop_all()
    return listeners
