"""What every RPC has in common: its span, its caller, and the status that it ends with."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Any

import grpc
from google.protobuf import message_factory
from google.protobuf.descriptor import MethodDescriptor, ServiceDescriptor
from google.protobuf.message import DecodeError, Message
from opentelemetry import propagate
from opentelemetry.trace import SpanKind

from toolwire.errors import Code, Failure
from toolwire.rpc.status import to_status
from toolwire.telemetry.logs import conceal
from toolwire.telemetry.spans import Operation
from toolwire.tooling.call import Caller

Context = grpc.aio.ServicerContext[Any, Any]
# Takes the request and the caller. A unary one is awaited; a streaming one is an async generator.
Handler = Callable[[Any, Caller], Any]

# The statuses that the conventions count as the server's own errors.
_SERVER_FAULTS = {
    "UNKNOWN",
    "DEADLINE_EXCEEDED",
    "UNIMPLEMENTED",
    "INTERNAL",
    "UNAVAILABLE",
    "DATA_LOSS",
}


class Router:
    """Adds services to a server."""

    def __init__(self, server: grpc.aio.Server) -> None:
        self._server = server
        self.services: list[ServiceDescriptor] = []

    def add(self, service: ServiceDescriptor, handlers: Mapping[str, Handler]) -> None:
        methods = {m.name: self._method(m, handlers[m.name]) for m in service.methods}
        generic = grpc.method_handlers_generic_handler(service.full_name, methods)
        self._server.add_generic_rpc_handlers([generic])
        self.services.append(service)

    def _method(
        self, method: MethodDescriptor, handler: Handler
    ) -> "grpc.RpcMethodHandler[Any, Any]":
        name = f"{method.containing_service.full_name}/{method.name}"
        request_type = message_factory.GetMessageClass(method.input_type)

        async def unary(data: bytes, caller: Caller, context: Context) -> bytes:
            response: Message = await handler(_parse(request_type, data), caller)
            return response.SerializeToString()

        async def streaming(data: bytes, caller: Caller, context: Context) -> None:
            responses: AsyncIterator[Message]
            async with aclosing(handler(_parse(request_type, data), caller)) as responses:
                async for response in responses:
                    await _write(context, response.SerializeToString())

        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._serve(name, streaming))
        return grpc.unary_unary_rpc_method_handler(self._serve(name, unary))

    def _serve(
        self, name: str, respond: Callable[[Any, Caller, Context], Awaitable[Any]]
    ) -> Callable[[Any, Context], Awaitable[Any]]:
        async def serve(request: Any, context: Context) -> Any:
            pairs = context.invocation_metadata() or ()
            metadata = {key: value for key, value in pairs if isinstance(value, str)}
            remaining = context.time_remaining()
            caller = Caller(
                deadline=math.inf if remaining is None else time.monotonic() + remaining,
                idempotency_key=metadata.get("idempotency-key", ""),
            )
            try:
                with _RpcOperation(name, metadata, caller):
                    try:
                        return await respond(request, caller, context)
                    except Failure:
                        raise
                    except Exception as error:
                        raise conceal(error, Code.INTERNAL, f"{name} failed.") from error
            except Failure as failure:
                status = to_status(failure)
            # Not context.abort, which logs a traceback when the caller has just left.
            context.set_code(status.code)
            context.set_details(status.details)
            context.set_trailing_metadata(status.trailing_metadata)
            return None

        return serve


def _parse(request_type: type[Message], data: bytes) -> Message:
    try:
        return request_type.FromString(data)
    except DecodeError:
        message = f"The request is not a valid {request_type.DESCRIPTOR.full_name}."
        raise Failure(Code.INVALID_REQUEST, message) from None


async def _write(context: Context, data: bytes) -> None:
    try:
        await context.write(data)
    except (grpc.aio.BaseError, asyncio.InvalidStateError):
        # The caller left during the write, a moment before gRPC would cancel this task.
        raise asyncio.CancelledError from None


class _RpcOperation(Operation):
    def __init__(self, name: str, metadata: Mapping[str, str], caller: Caller) -> None:
        attributes: dict[str, Any] = {"rpc.system.name": "grpc", "rpc.method": name}
        super().__init__(name, attributes, SpanKind.SERVER, propagate.extract(metadata))
        self._caller = caller

    def finish(self, error: BaseException | None) -> None:
        status = "OK"
        if isinstance(error, Failure):
            status = error.status
        elif error:
            # A caller's own timer fires a little before the deadline that it sent.
            expired = time.monotonic() > self._caller.deadline - 0.02
            status = "DEADLINE_EXCEEDED" if expired else "CANCELLED"
        self.span.set_attribute("rpc.status_code", status)
        if status in _SERVER_FAULTS:
            super().finish(error)
            self.span.set_attribute("error.type", status)
