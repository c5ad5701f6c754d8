"""grpc.health.v1. "liveness" always serves; every other name reports readiness."""

from collections.abc import Iterable
from typing import Any

import grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc


class Health:
    descriptor: Any = health_pb2.DESCRIPTOR.services_by_name["Health"]

    def __init__(self, service_names: Iterable[str]) -> None:
        self._names = ["", "readiness", *service_names]
        self._servicer = health.aio.HealthServicer()
        self._ready: bool | None = None

    def add_to(self, server: grpc.aio.Server) -> None:
        health_pb2_grpc.add_HealthServicer_to_server(self._servicer, server)

    async def report(self, ready: bool) -> None:
        statuses = health_pb2.HealthCheckResponse
        if self._ready is None:
            await self._servicer.set("liveness", statuses.SERVING)
        if ready != self._ready:
            self._ready = ready
            for name in self._names:
                await self._servicer.set(name, statuses.SERVING if ready else statuses.NOT_SERVING)
