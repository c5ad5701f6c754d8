"""gRPC reflection, which shows each caller the tools and agents that it may use."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from functools import lru_cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FileDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.rpc import error_details_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from toolwire.api.exchange import Method
from toolwire.contract.model import Contract
from toolwire.contract.proto.descriptors import all_comments, typed_services
from toolwire.contract.proto.file import add_comments
from toolwire.runtime import Runtime
from toolwire.tooling.call import Caller
from toolwire.tooling.definition import name_key, visible_tools

_REFLECTION = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")
# Callers whose scopes show them the same methods share a view.
_VIEWS_KEPT = 32


def reflection_table(
    fixed: Sequence[ServiceDescriptor], contract: Contract, runtime: Runtime
) -> tuple[list[ServiceDescriptor], dict[str, Method[Any, Any]]]:
    """The two reflection services, and their methods by name. Every caller is shown `fixed`."""

    @lru_cache(_VIEWS_KEPT)
    def view_of(tools: frozenset[str], agents: frozenset[str]) -> _View:
        return _View(fixed, _cut_down(contract, tools, agents))

    def answer(request: Message, caller: Caller) -> AsyncGenerator[Message, None]:
        tools = visible_tools(runtime.app.tools, caller.principal)
        agents = runtime.runner.visible(caller.principal)
        keys = (frozenset(name_key(each.name) for each in shown) for shown in (tools, agents))
        return view_of(*keys).answer(request)

    # The two versions' messages are the same bytes.
    names = [f"{version}/ServerReflectionInfo" for version in _REFLECTION]
    methods = {name: Method(name, reflection_pb2.ServerReflectionRequest, answer) for name in names}
    pool = _pool_of([])
    return [pool.FindServiceByName(version) for version in _REFLECTION], methods


def _cut_down(contract: Contract, tools: frozenset[str], agents: frozenset[str]) -> Contract:
    """An agent's events have a field for each of its tools, so those go too."""
    shown = contract.only(tools, agents)
    shown.agents = {
        key: agent.model_copy(update={"tools": [each for each in agent.tools if each.key in tools]})
        for key, agent in shown.agents.items()
    }
    return shown


class _View:
    def __init__(self, fixed: Sequence[ServiceDescriptor], contract: Contract) -> None:
        services = [*fixed, *typed_services(contract)]
        names = [*_REFLECTION, *(service.full_name for service in services)]
        self._servicer: Any = reflection.aio.ReflectionServicer(names, _pool_of(services))
        self._comments = all_comments(contract)
        self._commented: dict[bytes, bytes] = {}

    async def answer(self, request: Message) -> AsyncGenerator[Message, None]:
        async def only() -> AsyncIterator[Message]:
            yield request

        async for response in self._servicer.ServerReflectionInfo(only(), None):
            if files := response.file_descriptor_response.file_descriptor_proto:
                files[:] = map(self._with_comments, list(files))
            yield response

    def _with_comments(self, data: bytes) -> bytes:
        """A pool keeps no comments."""
        if data not in self._commented:
            file = descriptor_pb2.FileDescriptorProto.FromString(data)
            add_comments(file, self._comments)
            self._commented[data] = file.SerializeToString()
        return self._commented[data]


def _pool_of(services: Sequence[ServiceDescriptor]) -> descriptor_pool.DescriptorPool:
    """A pool of its own shows these services and reflection, not all that the process imported."""
    alpha = descriptor_pool.Default().FindFileContainingSymbol(_REFLECTION[1])
    pool = descriptor_pool.DescriptorPool()
    for file in (*(service.file for service in services), error_details_pb2.DESCRIPTOR, alpha):
        _add_file(pool, file)
    pool.Add(_as_v1(alpha))
    return pool


def _add_file(pool: descriptor_pool.DescriptorPool, file: FileDescriptor) -> None:
    for dependency in file.dependencies:
        _add_file(pool, dependency)
    pool.AddSerializedFile(file.serialized_pb)


def _as_v1(alpha: FileDescriptor) -> descriptor_pb2.FileDescriptorProto:
    """grpcio ships only v1alpha. v1 is the same schema in another package."""
    file = descriptor_pb2.FileDescriptorProto.FromString(alpha.serialized_pb)
    file.name, file.package = "grpc/reflection/v1/reflection.proto", "grpc.reflection.v1"
    file.ClearField("options")
    for message in file.message_type:
        for field in message.field:
            if field.type_name:
                field.type_name = field.type_name.replace(".v1alpha.", ".v1.")
    for method in file.service[0].method:
        method.input_type = method.input_type.replace(".v1alpha.", ".v1.")
        method.output_type = method.output_type.replace(".v1alpha.", ".v1.")
    return file
