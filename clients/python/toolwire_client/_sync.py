"""The blocking client."""

from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self, Unpack

import grpc
from google.protobuf.message import Message

from toolwire_client import _shared, v1
from toolwire_client._shared import Arguments, CallOptions, Output, StubT
from toolwire_client.errors import ToolwireError, from_rpc_error


class Run(_shared.RunState):
    """A run's events. A failed run ends with a `run_failed` event; only `result` raises for it."""

    def __init__(self, events: Iterator[v1.RunEvent]) -> None:
        super().__init__()
        self._events = events

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> v1.RunEvent:
        return self._note(next(self._events))

    def result(self) -> v1.RunCompleted:
        """Reads to the end, and returns the answer or raises the run's error."""
        for _ in self:
            pass
        return self._result()


class Client:
    """A connection to a server, safe to share between threads.

    `tls` is True for the system's roots, or gRPC credentials. The other keywords are defaults
    for every call. Each call passes on the current trace context.
    """

    def __init__(
        self,
        address: str = _shared.DEFAULT_ADDRESS,
        *,
        tls: bool | grpc.ChannelCredentials = False,
        **defaults: Unpack[CallOptions],
    ) -> None:
        self.channel: grpc.Channel = _shared.open_channel(grpc, address, tls)
        self._defaults = defaults

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self.channel.close()

    def typed(self, stub: Callable[[Any], StubT]) -> StubT:
        """Builds the generated stub of an app's typed service.

        Its methods take a request and the options of `invoke`, and raise the same exceptions.
        """
        return stub(_shared.StubChannel(self.channel, self._typed))

    def list_tools(self, *, agent: str = "", **options: Unpack[CallOptions]) -> list[v1.Tool]:
        return self._list(v1.ListToolsRequest(agent=agent), "tools", options)

    def list_agents(self, **options: Unpack[CallOptions]) -> list[v1.Agent]:
        return self._list(v1.ListAgentsRequest(), "agents", options)

    def get_tool(self, name: str, **options: Unpack[CallOptions]) -> v1.Tool:
        tool: v1.Tool = self._unary(v1.GetToolRequest(name=name), options)
        return tool

    def invoke(
        self,
        name: str,
        arguments: Arguments = None,
        *,
        agent: str = "",
        **options: Unpack[CallOptions],
    ) -> Output:
        """Calls a tool with a dict, a model, a dataclass or JSON text."""
        request = _shared.invoke_request(name, arguments, agent)
        return _shared.output_of(self._unary(request, options))

    def invoke_batch(
        self, calls: Iterable[tuple[str, Arguments]], **options: Unpack[CallOptions]
    ) -> list[Output | ToolwireError]:
        """Returns each call's output or its error, in order."""
        return _shared.outcomes_of(self._unary(_shared.batch_request(calls), options))

    @contextmanager
    def run(
        self,
        agent: str,
        input: str,
        *,
        history: Iterable[v1.Message] = (),
        limits: v1.RunLimits | None = None,
        **options: Unpack[CallOptions],
    ) -> Iterator[Run]:
        """Streams a run, which starts at the first read. Leaving the block cancels it."""
        request = v1.RunAgentRequest(agent=agent, input=input, history=history, limits=limits)
        with closing(self._stream(request, options)) as events:
            yield Run(events)

    def _list(self, request: Any, field: str, options: CallOptions) -> list[Any]:
        items: list[Any] = []
        while True:
            response = self._unary(request, options)
            items += getattr(response, field)
            request.page_token = response.next_page_token
            if not request.page_token:
                return items

    def _unary(self, request: Message, options: CallOptions) -> Any:
        try:
            return _shared.start(self.channel, request, self._defaults, options)
        except grpc.RpcError as error:
            raise from_rpc_error(error) from None

    def _typed(self, rpc: Any, request: Message, options: CallOptions) -> Any:
        try:
            return _shared.send(rpc, request, self._defaults | options)
        except grpc.RpcError as error:
            raise from_rpc_error(error) from None

    def _stream(self, request: Message, options: CallOptions) -> Generator[v1.RunEvent, None, None]:
        call = _shared.start(self.channel, request, self._defaults, options)
        try:
            yield from call
        except grpc.RpcError as error:
            raise from_rpc_error(error) from None
        finally:
            call.cancel()
