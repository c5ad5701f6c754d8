"""An RPC's span and duration."""

import time
from collections.abc import Mapping

from opentelemetry import propagate
from opentelemetry.trace import SpanKind

from toolwire.errors import Failure
from toolwire.telemetry.spans import Attributes, Operation, rpc_duration

# The statuses that the conventions count as the server's own errors.
_SERVER_FAULTS = {
    "UNKNOWN",
    "DEADLINE_EXCEEDED",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
}


class RpcOperation(Operation):
    def __init__(self, method: str, metadata: Mapping[str, str], deadline: float) -> None:
        attributes: Attributes = {"rpc.system.name": "grpc", "rpc.method": method}
        super().__init__(method, attributes, SpanKind.SERVER, propagate.extract(metadata))
        self.measure(rpc_duration, attributes)
        self._deadline = deadline

    def finish(self, error: BaseException | None) -> None:
        status = "OK"
        if isinstance(error, Failure):
            status = error.status
        elif error:
            # A caller's own timer fires a little before the deadline that it sent.
            expired = time.monotonic() > self._deadline - 0.02
            status = "DEADLINE_EXCEEDED" if expired else "CANCELLED"
        self.label("rpc.status_code", status)
        if status in _SERVER_FAULTS:
            super().finish(error)
            self.label("error.type", status)
