"""All that the two clients do, apart from waiting."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol, TypedDict, TypeVar, Unpack

import grpc
import pydantic_core
from google.protobuf import message_factory
from google.protobuf.message import Message
from opentelemetry import propagate

from toolwire_client import errors, v1
from toolwire_client.v1 import agents_pb2, runs_pb2, tools_pb2

DEFAULT_ADDRESS = "127.0.0.1:50051"

# A dict, a pydantic model, a dataclass, or JSON text to send as it is.
Arguments = object
Output = dict[str, Any]
StubT = TypeVar("StubT")

_METHODS = {
    method.input_type.full_name: method
    for module in (tools_pb2, agents_pb2, runs_pb2)
    for service in module.DESCRIPTOR.services_by_name.values()
    for method in service.methods
}

_CHANNEL_OPTIONS = (
    # Pings find a server that has frozen or vanished, which a quiet stream would wait on for ever.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.keepalive_timeout_ms", 10_000),
    ("grpc.http2.ping_timeout_ms", 10_000),
    ("grpc.http2.max_pings_without_data", 0),
    # By default gRPC leaves a server that was down alone for up to two minutes.
    ("grpc.max_reconnect_backoff_ms", 5_000),
)


class CallOptions(TypedDict, total=False):
    """What any call can be given. `timeout` is in seconds, and reaches the tool as a deadline."""

    timeout: float | None
    token: str | None
    idempotency_key: str
    metadata: Mapping[str, str]


class _Channel(Protocol):
    def unary_unary(
        self, method: str, request_serializer: Any, response_deserializer: Any
    ) -> Any: ...
    def unary_stream(
        self, method: str, request_serializer: Any, response_deserializer: Any
    ) -> Any: ...


def start(channel: _Channel, request: Message, defaults: CallOptions, options: CallOptions) -> Any:
    """Makes the RPC that takes this type of request."""
    method = _METHODS[request.DESCRIPTOR.full_name]
    rpc = (channel.unary_stream if method.server_streaming else channel.unary_unary)(
        f"/{method.containing_service.full_name}/{method.name}",
        type(request).SerializeToString,
        message_factory.GetMessageClass(method.output_type).FromString,
    )
    return send(rpc, request, defaults | options)


def send(rpc: Callable[..., Any], request: Message, options: CallOptions) -> Any:
    if unknown := options.keys() - CallOptions.__optional_keys__:
        raise TypeError(f"Unknown options: {', '.join(sorted(unknown))}.")
    return rpc(request, timeout=options.get("timeout"), metadata=tuple(metadata(options).items()))


class StubChannel:
    """Stands in for a generated stub's channel, so that `call` makes each of its RPCs."""

    def __init__(self, channel: _Channel, call: Callable[[Any, Message, CallOptions], Any]) -> None:
        self._channel = channel
        self._call = call

    def unary_unary(self, *method: Any, **codecs: Any) -> Callable[..., Any]:
        rpc = self._channel.unary_unary(*method, **codecs)

        def call(request: Message, **options: Unpack[CallOptions]) -> Any:
            return self._call(rpc, request, options)

        return call


def metadata(options: CallOptions) -> dict[str, str]:
    pairs: dict[str, str] = {}
    propagate.inject(pairs)
    if token := (options.get("token") or "").strip():
        if not (token.isascii() and token.isprintable()):
            # gRPC's own complaint would quote it.
            raise ValueError("The token must be printable ASCII.")
        pairs["authorization"] = f"Bearer {token}"
    if key := options.get("idempotency_key"):
        pairs["idempotency-key"] = key
    return pairs | {name.lower(): value for name, value in options.get("metadata", {}).items()}


def open_channel(api: Any, address: str, tls: bool | grpc.ChannelCredentials) -> Any:
    """`api` is `grpc` or `grpc.aio`."""
    if tls is False:
        return api.insecure_channel(address, _CHANNEL_OPTIONS)
    credentials = grpc.ssl_channel_credentials() if tls is True else tls
    return api.secure_channel(address, credentials, _CHANNEL_OPTIONS)


def json_of(value: object) -> str:
    """A string is taken to be JSON already."""
    return value if isinstance(value, str) else pydantic_core.to_json(value).decode()


def invoke_request(name: str, arguments: Arguments, agent: str = "") -> v1.InvokeToolRequest:
    text = "" if arguments is None else json_of(arguments)
    return v1.InvokeToolRequest(name=name, arguments_json=text, agent=agent)


def batch_request(calls: Iterable[tuple[str, Arguments]]) -> v1.BatchInvokeToolsRequest:
    return v1.BatchInvokeToolsRequest(requests=[invoke_request(*call) for call in calls])


def output_of(response: v1.InvokeToolResponse | v1.BatchResult) -> Output:
    output: Output = json.loads(response.output_json)
    return output


def outcomes_of(response: v1.BatchInvokeToolsResponse) -> list[Output | errors.ToolwireError]:
    return [
        errors.from_message(result.error, result.call_id)
        if result.HasField("error")
        else output_of(result)
        for result in response.results
    ]


def cancelled(message: str) -> errors.Cancelled:
    return errors.Cancelled(v1.Error(code="Cancelled", reason="CANCELLED", message=message))


def is_final(event: v1.RunEvent) -> bool:
    return event.WhichOneof("event") in ("run_completed", "run_failed")


class RunState:
    """What a run's reader remembers."""

    def __init__(self) -> None:
        self._final: v1.RunEvent | None = None

    @property
    def messages(self) -> list[v1.Message]:
        """What the run added, once it has ended well or badly. Append it to the next `history`."""
        final = self._final or v1.RunEvent()
        return [*final.run_completed.messages, *final.run_failed.messages]

    def _note(self, event: v1.RunEvent) -> v1.RunEvent:
        if is_final(event):
            self._final = event
        return event

    def _result(self) -> v1.RunCompleted:
        if self._final is None:
            raise cancelled("The run was left early.")
        if self._final.HasField("run_failed"):
            raise errors.from_message(self._final.run_failed.error)
        return self._final.run_completed
