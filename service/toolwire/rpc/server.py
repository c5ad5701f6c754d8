"""Serves an app over gRPC."""

import asyncio
from contextlib import AsyncExitStack
from typing import Any, Self

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from toolwire.app import App, define_app
from toolwire.errors import StartupError
from toolwire.rpc.agent_service import AgentService
from toolwire.rpc.reflection import add_reflection
from toolwire.rpc.routing import Router
from toolwire.rpc.tool_service import ToolService
from toolwire.runtime import Runtime
from toolwire.settings import load_settings
from toolwire.telemetry import export


class Server:
    """Serves for the length of an `async with` block.

    The keywords are settings, such as `host` and `port`, and win over their TOOLWIRE_* variables.
    With `port=0` the system picks a free one: read it from `port` or `address`.
    """

    def __init__(self, app: App, **settings: Any) -> None:
        self._app = app
        self._settings = load_settings(**settings)
        self._stack = AsyncExitStack()
        self.port = self._settings.port

    @property
    def address(self) -> str:
        host = self._settings.host.strip("[]")
        return f"[{host}]:{self.port}" if ":" in host else f"{host}:{self.port}"

    async def __aenter__(self) -> Self:
        app = define_app(self._app)
        export.start_export(app.name)
        async with AsyncExitStack() as stack:
            stack.push_async_callback(asyncio.to_thread, export.flush)
            runtime = await stack.enter_async_context(Runtime(app, self._settings))
            await self._listen(runtime, stack)
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *details: object) -> None:
        await self._stack.aclose()

    async def _listen(self, runtime: Runtime, stack: AsyncExitStack) -> None:
        # By default gRPC lets a second server bind the same port, and splits the calls.
        server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
        router = Router(server)
        for edge in (ToolService(runtime), AgentService(runtime)):
            router.add(edge.descriptor, edge.handlers())

        status = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(status, server)
        for service in router.services:
            await status.set(service.full_name, health_pb2.HealthCheckResponse.SERVING)
        health_service: Any = health_pb2.DESCRIPTOR.services_by_name["Health"]
        add_reflection(server, [*router.services, health_service])

        try:
            self.port = server.add_insecure_port(self.address)
        except RuntimeError:
            raise StartupError(
                f"Cannot listen on {self.address}: the port is in use, or the host is not this "
                "machine. Choose another with --port or --host."
            ) from None
        await server.start()
        stack.push_async_callback(server.stop, self._settings.shutdown_grace)
        stack.push_async_callback(status.enter_graceful_shutdown)
