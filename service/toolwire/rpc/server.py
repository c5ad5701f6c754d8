"""Serves an app over gRPC."""

import asyncio
from contextlib import AsyncExitStack
from typing import Any, Self

import grpc

from toolwire.access.gate import Gate
from toolwire.app import App, define_app
from toolwire.contract.build import contract_for_serving
from toolwire.extras import require_extra
from toolwire.rpc import transport
from toolwire.rpc.agent_service import AgentService
from toolwire.rpc.health import Health
from toolwire.rpc.reflection import add_reflection
from toolwire.rpc.routing import Router
from toolwire.rpc.run_service import RunService
from toolwire.rpc.tool_service import ToolService
from toolwire.rpc.traffic import Traffic
from toolwire.rpc.typed_service import TypedService
from toolwire.runtime import Runtime
from toolwire.settings import load_settings
from toolwire.telemetry import export

# While calls drain, the port stays open this long, so that a probe can see NOT_SERVING on it.
_NOTICE_SECONDS = 2.0
# The time that last responses get to leave.
_FLUSH_SECONDS = 1.0


class Server:
    """Serves for the length of an `async with` block, and stops gracefully at its end.

    The keywords are settings, such as `host` and `port`, and win over their TOOLWIRE_* variables.
    With `port=0` the system picks a free one: read it from `port` or `address`.
    With `http_port`, `http_url` is the address of Studio, the HTTP API and MCP.
    """

    def __init__(self, app: App, **settings: Any) -> None:
        self._app = app
        self._settings = load_settings(**settings)
        self._stack = AsyncExitStack()
        self.port = self._settings.port
        self.health_port = self._settings.health_port
        self.http_port = self._settings.http_port
        self.http_url: str | None = None
        if self.http_port is not None:
            require_extra("web")

    @property
    def address(self) -> str:
        return transport.address_of(self._settings.host, self.port)

    async def __aenter__(self) -> Self:
        app, settings = define_app(self._app), self._settings
        contract = contract_for_serving(app, warn_only=settings.allow_stale_contract)
        credentials = transport.credentials_for(settings)
        # The stack unwinds from the bottom up: that is the order of a shutdown.
        async with AsyncExitStack() as stack:
            gate = Gate(settings, self._app.authenticator)
            stack.callback(gate.close)
            export.start_export(app.name)
            stack.push_async_callback(export.flush)
            runtime = await stack.enter_async_context(Runtime(app, settings))

            server = transport.new_server(settings)
            router = Router(server, gate)
            generic: list[Any] = [
                ToolService(runtime, contract),
                AgentService(runtime),
                RunService(runtime),
            ]
            for edge in (*generic, TypedService(runtime, contract)):
                router.add(edge.descriptor, edge.handlers())
            health = Health(service.full_name for service in router.services)
            await health.report(await runtime.readiness.is_ready())
            add_reflection(router, [health.descriptor])

            if self.health_port is not None:
                probes = transport.new_server(settings)
                self.health_port = await self._start(probes, health, self.health_port, None)
                stack.push_async_callback(probes.stop, None)
            if self.http_port is not None:
                from toolwire.web.server import WebServer

                handlers = {name: h for edge in generic for name, h in edge.handlers().items()}
                web = WebServer(runtime, handlers, gate, router.traffic, lambda: self.port)
                await stack.enter_async_context(web)
                self.http_port, self.http_url = web.port, web.url
            self.port = await self._start(server, health, self.port, credentials)
            stack.push_async_callback(self._drain, server, router.traffic, runtime)
            stack.push_async_callback(health.report, False)
            watching = runtime.readiness.watch(settings.readiness_interval, health.report)
            stack.callback(asyncio.create_task(watching).cancel)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *details: object) -> None:
        await self._stack.aclose()

    async def _start(
        self,
        server: grpc.aio.Server,
        health: Health,
        port: int,
        credentials: grpc.ServerCredentials | None,
    ) -> int:
        health.add_to(server)
        port = transport.bind(server, self._settings.host, port, credentials)
        await server.start()
        return port

    async def _drain(self, server: grpc.aio.Server, traffic: Traffic, runtime: Runtime) -> None:
        grace = self._settings.shutdown_grace
        notice = min(grace, _NOTICE_SECONDS)
        await asyncio.sleep(self._settings.shutdown_delay)
        leaving = asyncio.create_task(runtime.hand_over())
        await traffic.drain(notice)
        # Sends GOAWAY and closes the port. The second stop, below, is the one that cuts calls.
        stopping = asyncio.create_task(server.stop(grace + 60))
        await traffic.drain(grace - notice)
        await runtime.runner.stop_runs()
        await traffic.drain(_FLUSH_SECONDS)
        await server.stop(_FLUSH_SECONDS)
        await stopping
        await leaving
