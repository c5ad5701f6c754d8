"""Tests an app in process, with no port and no model provider."""

import asyncio
import math
import time
from collections.abc import AsyncGenerator, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self

from google.protobuf.descriptor import ServiceDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from toolwire.access.identity import ANONYMOUS, Principal
from toolwire.app import App, define_app
from toolwire.errors import Failure
from toolwire.models import Model, ToolCall
from toolwire.models.scripted import ScriptedModel
from toolwire.rpc.agent_service import AgentService
from toolwire.rpc.convert import error_to_wire
from toolwire.rpc.routing import Handler
from toolwire.rpc.run_service import RunService
from toolwire.rpc.tool_service import ToolService
from toolwire.runtime import Runtime
from toolwire.settings import load_settings
from toolwire.tooling.call import Caller
from toolwire_client import errors, v1
from toolwire_client._async import AsyncCalls
from toolwire_client._shared import CallOptions

__all__ = ["ScriptedModel", "TestClient", "ToolCall"]


class TestClient(AsyncCalls):
    """Has the calls and the exceptions of `toolwire_client.AsyncClient`. Use it with `async with`.

    Args:
        overrides: Objects to use in place of services, by type. What they replace is never built.
        principal: Who makes the calls.
        model: Replaces every agent's model.
        database: Turns on durable runs, as the server's setting does.
    """

    __test__ = False  # pytest would collect a class of this name.

    def __init__(
        self,
        app: App,
        *,
        overrides: Mapping[Any, object] | None = None,
        principal: Principal = ANONYMOUS,
        model: str | Model | None = None,
        database: str = "",
    ) -> None:
        self._database = database
        self._app = define_app(app, overrides=overrides, model=model)
        self._principal = principal
        self._routes = _Routes()

    async def __aenter__(self) -> Self:
        self._runtime = await Runtime(
            self._app, load_settings(database=self._database)
        ).__aenter__()
        for service in (
            ToolService(self._runtime),
            AgentService(self._runtime),
            RunService(self._runtime),
        ):
            self._routes.add(service.descriptor, service.handlers())
        return self

    async def __aexit__(self, *details: object) -> None:
        self._routes = _Routes()
        await self._runtime.__aexit__(*details)

    async def _unary(self, path: str, request: bytes, options: CallOptions) -> bytes:
        caller = self._caller(options)
        async with _as_a_client_sees_it(caller):
            response: Message = await self._routes.start(path, request, caller)
        return response.SerializeToString()

    async def _stream(
        self, path: str, request: bytes, options: CallOptions
    ) -> AsyncGenerator[bytes, None]:
        caller = self._caller(options)
        async with aclosing(self._routes.start(path, request, caller)) as events:
            while True:
                async with _as_a_client_sees_it(caller):
                    event = await anext(events, None)
                if event is None:
                    return
                yield event.SerializeToString()

    def _caller(self, options: CallOptions) -> Caller:
        return Caller(
            principal=self._principal,
            deadline=time.monotonic() + (options.get("timeout") or math.inf),
            idempotency_key=options.get("idempotency_key", ""),
        )


class _Routes:
    def __init__(self) -> None:
        self._handlers: dict[str, tuple[type[Message], Handler]] = {}

    def add(self, service: ServiceDescriptor, handlers: Mapping[str, Handler]) -> None:
        for method in service.methods:
            request_type = GetMessageClass(method.input_type)
            path = f"/{service.full_name}/{method.name}"
            self._handlers[path] = request_type, handlers[method.name]

    def start(self, path: str, request: bytes, caller: Caller) -> Any:
        if not self._handlers:
            raise RuntimeError("Start the client first: async with TestClient(app) as client.")
        request_type, handler = self._handlers[path]
        return handler(request_type.FromString(request), caller)


@asynccontextmanager
async def _as_a_client_sees_it(caller: Caller) -> AsyncIterator[None]:
    remaining = caller.deadline - time.monotonic()
    try:
        async with asyncio.timeout(None if math.isinf(remaining) else remaining):
            yield
    except TimeoutError:
        error = v1.Error(code="DeadlineExceeded", message="The timeout passed.")
        raise errors.from_message(error) from None
    except Failure as failure:
        # The cause is kept, so that a failing test shows the tool's own traceback.
        raise errors.from_message(error_to_wire(failure), failure.call_id) from failure.__cause__
