"""The blocking client."""

import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from typing import Any, Self, Unpack

import grpc
from google.protobuf.message import Message

from toolwire_client import _shared, v1
from toolwire_client._shared import Arguments, CallOptions, Output, StubT
from toolwire_client._watch import Watch
from toolwire_client.errors import Overloaded, ToolwireError, Unavailable, from_rpc_error


class Run(_shared.RunState):
    """A run's events. A failed run ends with a `run_failed` event; only `result` raises for it."""

    def __init__(
        self, events: Iterator[v1.RunEvent], ending: Iterator[v1.RunEvent] | None = None
    ) -> None:
        super().__init__()
        self._events = events
        # A watch that starts after the final event gets none, so `result` asks for it again.
        self._ending = ending

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> v1.RunEvent:
        return self._note(next(self._events))

    def result(self) -> v1.RunCompleted:
        """Reads to the end, and returns the answer or raises the run's error."""
        for _ in self:
            pass
        if self._final is None and self._ending:
            for event in self._ending:
                self._note(event)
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
        self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *details: object) -> None:
        self.close()

    def close(self) -> None:
        self._closed = True
        self.channel.close()

    def typed(self, stub: Callable[[Any], StubT]) -> StubT:
        """Builds the generated stub of an app's typed service.

        Its methods take a request and the options of `invoke`, and raise the same exceptions.
        """
        return stub(_shared.StubChannel(self.channel, self._typed))

    def list_tools(self, *, agent: str = "", **options: Unpack[CallOptions]) -> list[v1.Tool]:
        return list(self._list(v1.ListToolsRequest(agent=agent), "tools", options))

    def list_agents(self, **options: Unpack[CallOptions]) -> list[v1.Agent]:
        return list(self._list(v1.ListAgentsRequest(), "agents", options))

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

    def start_run(
        self,
        agent: str,
        input: str,
        *,
        conversation_id: str = "",
        request_id: str = "",
        client_tools: Iterable[v1.ClientTool] = (),
        limits: v1.RunLimits | None = None,
        **options: Unpack[CallOptions],
    ) -> v1.Run:
        """Stores a run and returns at once. With a `request_id` it is safe to repeat."""
        request = v1.StartRunRequest(
            agent=agent,
            input=input,
            conversation_id=conversation_id,
            request_id=request_id,
            client_tools=client_tools,
            limits=limits,
        )
        return self._stored(request, options)

    @contextmanager
    def watch_run(
        self, run_id: str, *, after_sequence: int = 0, **options: Unpack[CallOptions]
    ) -> Iterator[Run]:
        """Streams a stored run's events. Leaving the block ends the watch, and the run goes on.

        After `Unavailable` or `Overloaded` it connects again, with no gap or repeat, until its
        `timeout` passes.
        """
        options = self._defaults | options
        events = self._follow(Watch(run_id, after_sequence, options))
        ending = self._follow(Watch(run_id, max(after_sequence - 1, 0), options))
        with closing(events), closing(ending):
            yield Run(events, ending)

    def get_run(self, run_id: str, **options: Unpack[CallOptions]) -> v1.Run:
        return self._stored(v1.GetRunRequest(run_id=run_id), options)

    def list_runs(
        self,
        *,
        state: v1.RunState | str | None = None,
        agent: str = "",
        conversation_id: str = "",
        resolvable: bool = False,
        page_size: int = 0,
        **options: Unpack[CallOptions],
    ) -> Iterator[v1.Run]:
        """Yields the runs that pass every filter, newest first. It fetches pages as it is read."""
        request = v1.ListRunsRequest(
            state=state,
            agent=agent,
            conversation_id=conversation_id,
            resolvable=resolvable,
            page_size=page_size,
        )
        return self._list(request, "runs", options)

    def cancel_run(self, run_id: str, **options: Unpack[CallOptions]) -> v1.Run:
        """Ends a stored run, and returns it as it ended."""
        return self._stored(v1.CancelRunRequest(run_id=run_id), options)

    def approve_call(self, run_id: str, call_id: str, **options: Unpack[CallOptions]) -> v1.Run:
        """Lets a call that waits for approval run."""
        return self._resolve(run_id, call_id, options, approve=v1.Approval())

    def deny_call(
        self, run_id: str, call_id: str, message: str = "", **options: Unpack[CallOptions]
    ) -> v1.Run:
        """Refuses a waiting call. The model reads the message."""
        return self._resolve(run_id, call_id, options, deny=v1.Denial(message=message))

    def answer_call(
        self, run_id: str, call_id: str, output: object, **options: Unpack[CallOptions]
    ) -> v1.Run:
        """Gives the output of a client's tool: a dict, a model, a dataclass or JSON text."""
        return self._resolve(run_id, call_id, options, output_json=_shared.json_of(output))

    def fail_call(
        self,
        run_id: str,
        call_id: str,
        message: str,
        *,
        reason: str = "",
        **options: Unpack[CallOptions],
    ) -> v1.Run:
        """Tells the model why a client's tool failed. `reason` is in upper snake case."""
        error = v1.Error(message=message, reason=reason)
        return self._resolve(run_id, call_id, options, error=error)

    def get_conversation(
        self, conversation_id: str, **options: Unpack[CallOptions]
    ) -> v1.Conversation:
        request = v1.GetConversationRequest(conversation_id=conversation_id)
        conversation: v1.Conversation = self._unary(request, options)
        return conversation

    def delete_conversation(self, conversation_id: str, **options: Unpack[CallOptions]) -> None:
        """Deletes a conversation and its runs."""
        self._unary(v1.DeleteConversationRequest(conversation_id=conversation_id), options)

    def _stored(self, request: Message, options: CallOptions) -> v1.Run:
        run: v1.Run = self._unary(request, options)
        return run

    def _resolve(self, run_id: str, call_id: str, options: CallOptions, **answer: Any) -> v1.Run:
        request = v1.ResolveToolCallRequest(run_id=run_id, call_id=call_id, **answer)
        return self._stored(request, options)

    def _follow(self, watch: Watch) -> Generator[v1.RunEvent, None, None]:
        while True:
            try:
                with closing(self._stream(*watch.attempt())) as events:
                    for event in events:
                        watch.advance(event)
                        yield event
                return
            except ValueError:  # How gRPC refuses a call on a channel that has been closed.
                if not self._closed:
                    raise
                raise _shared.cancelled("The client was closed.") from None
            except (Unavailable, Overloaded) as failure:
                if watch.has_ended:
                    return
                pause = watch.pause_after(failure)
            time.sleep(pause)

    def _list(self, request: Any, field: str, options: CallOptions) -> Iterator[Any]:
        while True:
            response = self._unary(request, options)
            yield from getattr(response, field)
            request.page_token = response.next_page_token
            if not request.page_token:
                return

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
