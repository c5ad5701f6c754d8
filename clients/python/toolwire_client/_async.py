"""The asyncio client."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import aclosing, asynccontextmanager
from typing import Any, Self, Unpack

import grpc
from google.protobuf.message import Message

from toolwire_client import _shared, v1
from toolwire_client._shared import Arguments, CallOptions, Output, StubT
from toolwire_client.errors import ToolwireError, from_rpc_error


class AsyncRun(_shared.RunState):
    """A run's events. A failed run ends with a `run_failed` event; only `result` raises for it."""

    def __init__(self, events: AsyncIterator[v1.RunEvent]) -> None:
        super().__init__()
        self._events = events

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> v1.RunEvent:
        return self._note(await anext(self._events))

    async def result(self) -> v1.RunCompleted:
        """Reads to the end, and returns the answer or raises the run's error."""
        async for _ in self:
            pass
        return self._result()


class AsyncCalls:
    """The calls of an async client, over whatever carries them."""

    async def _unary(self, request: Message, options: CallOptions) -> Any:
        raise NotImplementedError

    def _stream(self, request: Message, options: CallOptions) -> AsyncGenerator[v1.RunEvent, None]:
        raise NotImplementedError

    async def list_tools(self, *, agent: str = "", **options: Unpack[CallOptions]) -> list[v1.Tool]:
        return await self._list(v1.ListToolsRequest(agent=agent), "tools", options)

    async def list_agents(self, **options: Unpack[CallOptions]) -> list[v1.Agent]:
        return await self._list(v1.ListAgentsRequest(), "agents", options)

    async def get_tool(self, name: str, **options: Unpack[CallOptions]) -> v1.Tool:
        tool: v1.Tool = await self._unary(v1.GetToolRequest(name=name), options)
        return tool

    async def invoke(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        agent: str = "",
        **options: Unpack[CallOptions],
    ) -> Output:
        """Calls a tool with a dict, a model, a dataclass or JSON text."""
        request = _shared.invoke_request(name, arguments, agent)
        return _shared.output_of(await self._unary(request, options))

    async def invoke_batch(
        self, calls: Iterable[tuple[str, Arguments]], **options: Unpack[CallOptions]
    ) -> list[Output | ToolwireError]:
        """Returns each call's output or its error, in order."""
        return _shared.outcomes_of(await self._unary(_shared.batch_request(calls), options))

    @asynccontextmanager
    async def run(
        self,
        agent: str,
        input: str,
        *,
        history: Iterable[v1.Message] = (),
        limits: v1.RunLimits | None = None,
        **options: Unpack[CallOptions],
    ) -> AsyncIterator[AsyncRun]:
        """Streams a run, which starts at the first read. Leaving the block cancels it."""
        request = v1.RunAgentRequest(agent=agent, input=input, history=history, limits=limits)
        async with aclosing(self._stream(request, options)) as events:
            yield AsyncRun(events)

    async def _list(self, request: Any, field: str, options: CallOptions) -> list[Any]:
        items: list[Any] = []
        while True:
            response = await self._unary(request, options)
            items += getattr(response, field)
            request.page_token = response.next_page_token
            if not request.page_token:
                return items


class AsyncClient(AsyncCalls):
    """`Client`, for asyncio."""

    def __init__(
        self,
        address: str = _shared.DEFAULT_ADDRESS,
        *,
        tls: bool | grpc.ChannelCredentials = False,
        **defaults: Unpack[CallOptions],
    ) -> None:
        self.channel: grpc.aio.Channel = _shared.open_channel(grpc.aio, address, tls)
        self._defaults = defaults

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *details: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.channel.close()

    def typed(self, stub: Callable[[Any], StubT]) -> StubT:
        """Builds the generated stub of an app's typed service.

        Its methods take a request and the options of `invoke`, and raise the same exceptions.
        """
        return stub(_shared.StubChannel(self.channel, self._typed))

    async def _typed(self, rpc: Any, request: Message, options: CallOptions) -> Any:
        try:
            return await _shared.send(rpc, request, self._defaults | options)
        except grpc.RpcError as error:
            raise from_rpc_error(error) from None

    async def _unary(self, request: Message, options: CallOptions) -> Any:
        try:
            return await _shared.start(self.channel, request, self._defaults, options)
        except grpc.RpcError as error:
            raise from_rpc_error(error) from None

    async def _stream(
        self, request: Message, options: CallOptions
    ) -> AsyncGenerator[v1.RunEvent, None]:
        call = _shared.start(self.channel, request, self._defaults, options)
        try:
            async for event in call:
                yield event
        except grpc.RpcError as error:
            raise from_rpc_error(error) from None
        finally:
            call.cancel()
