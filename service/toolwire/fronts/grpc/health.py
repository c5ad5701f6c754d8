"""grpc.health.v1. It goes around the dispatch, so that it answers anyone, under any load."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from typing import Any

from grpc_health.v1 import health_pb2
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse

from toolwire.api.exchange import Exchange
from toolwire.fronts.grpc.port import Route
from toolwire.fronts.grpc.status import PlainFailure
from toolwire.limits.capacity import Capacity

HEALTH_SERVICE: Any = health_pb2.DESCRIPTOR.services_by_name["Health"]

_REQUEST_SECONDS = 10
# A response has no caller to count against, so it is counted where nothing looks for room.
_NOBODYS_BYTES = Capacity(1, "", "")


class Health:
    """The name "liveness" always serves, and every other name reports readiness."""

    def __init__(self, services: Sequence[str]) -> None:
        self._names = {"", "readiness", *services}
        self._is_ready = False
        self._changed = asyncio.Event()
        self.routes = {
            "/grpc.health.v1.Health/Check": Route(answer=self._check, is_public=True),
            "/grpc.health.v1.Health/Watch": Route(
                answer=self._watch, streams_responses=True, is_public=True
            ),
        }

    def report(self, ready: bool) -> None:
        if ready != self._is_ready:
            self._is_ready = ready
            self._changed.set()
            self._changed = asyncio.Event()

    async def _check(self, exchange: Exchange) -> None:
        response = self._status_of(await _name_in(exchange))
        if response.status == response.SERVICE_UNKNOWN:
            raise PlainFailure("NOT_FOUND", "No service has that name.")
        await exchange.send(response)

    async def _watch(self, exchange: Exchange) -> None:
        await exchange.stream(self._changes(await _name_in(exchange)))

    async def _changes(self, name: str) -> AsyncIterator[HealthCheckResponse]:
        last = None
        while True:
            if (response := self._status_of(name)) == last:
                await self._changed.wait()
            else:
                yield (last := response)

    def _status_of(self, name: str) -> HealthCheckResponse:
        if name == "liveness":
            return HealthCheckResponse(status="SERVING")
        if name in self._names:
            return HealthCheckResponse(status="SERVING" if self._is_ready else "NOT_SERVING")
        return HealthCheckResponse(status="SERVICE_UNKNOWN")


async def _name_in(exchange: Exchange) -> str:
    exchange.caller_key, exchange.bytes_in_flight = ("", ""), _NOBODYS_BYTES
    try:
        async with asyncio.timeout(_REQUEST_SECONDS):
            request: HealthCheckRequest = await exchange.read(HealthCheckRequest)
    except TimeoutError:
        message = f"The request did not arrive within {_REQUEST_SECONDS} s."
        raise PlainFailure("INVALID_ARGUMENT", message) from None
    return request.service
