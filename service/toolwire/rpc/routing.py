"""What every RPC but health has in common: its span, its caller, and the status it ends with."""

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

from toolwire.access.gate import Gate
from toolwire.errors import Code, Failure
from toolwire.rpc.observation import RpcOperation
from toolwire.rpc.status import to_status
from toolwire.rpc.traffic import Traffic
from toolwire.rpc.transport import peer_of
from toolwire.telemetry.logs import conceal
from toolwire.tooling.call import Caller
from toolwire_client import v1

Context = grpc.aio.ServicerContext[Any, Any]
# Takes the request and the caller. A unary one is awaited; a streaming one is an async generator.
Handler = Callable[[Any, Caller], Any]


class Router:
    """Adds services to a server."""

    def __init__(self, server: grpc.aio.Server, gate: Gate) -> None:
        self._server = server
        self._gate = gate
        self.services: list[ServiceDescriptor] = []
        self.traffic = Traffic()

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
            with self.traffic:
                response: Message = await handler(self._accept(request_type, data, caller), caller)
            return response.SerializeToString()

        async def streaming(data: bytes, caller: Caller, context: Context) -> None:
            with self.traffic:
                await _write_all(context, handler(self._accept(request_type, data, caller), caller))

        # Only reflection is two-way. Clients leave it open, so it does not count as traffic.
        async def two_way(stream: AsyncIterator[bytes], caller: Caller, context: Context) -> None:
            requests = (self._accept(request_type, data, caller) async for data in stream)
            await _write_all(context, handler(requests, caller))

        if method.client_streaming:
            return grpc.stream_stream_rpc_method_handler(self._serve(name, two_way))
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
            deadline = math.inf if remaining is None else time.monotonic() + remaining
            try:
                with RpcOperation(name, metadata, deadline) as operation:
                    try:
                        principal = await self._gate.authenticate(
                            metadata, lambda: peer_of(context)
                        )
                        operation.belongs_to(principal.tenant)
                        key = metadata.get("idempotency-key", "")
                        caller = Caller(principal=principal, deadline=deadline, idempotency_key=key)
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

    def _accept(self, request_type: type[Message], data: bytes, caller: Caller) -> Message:
        try:
            request = request_type.FromString(data)
        except DecodeError:
            message = f"The request is not a valid {request_type.DESCRIPTOR.full_name}."
            raise Failure(Code.INVALID_REQUEST, message) from None
        calls = len(request.requests) if isinstance(request, v1.BatchInvokeToolsRequest) else 1
        self._gate.spend(caller.principal, calls or 1)
        return request


async def _write_all(context: Context, responses: Any) -> None:
    async with aclosing(responses):
        async for response in responses:
            try:
                await context.write(response.SerializeToString())
            except (grpc.aio.BaseError, asyncio.InvalidStateError):
                # The caller left during the write, a moment before gRPC would cancel this task.
                raise asyncio.CancelledError from None
