"""gRPC reflection, as two services with their methods."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FileDescriptor, ServiceDescriptor
from google.protobuf.message import Message
from google.rpc import error_details_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from toolwire.api.exchange import Method
from toolwire.contract.model import Contract
from toolwire.contract.proto.descriptors import all_comments
from toolwire.contract.proto.file import add_comments
from toolwire.tooling.call import Caller

_REFLECTION = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")


def reflection_table(
    services: Sequence[ServiceDescriptor], contract: Contract
) -> tuple[list[ServiceDescriptor], dict[str, Method[Any, Any]]]:
    """The two services that describe these, and their methods by name."""
    alpha = descriptor_pool.Default().FindFileContainingSymbol(_REFLECTION[1])
    # A pool of its own shows this server's services, not all that the process has imported.
    pool = descriptor_pool.DescriptorPool()
    for file in (*(service.file for service in services), error_details_pb2.DESCRIPTOR, alpha):
        _add_file(pool, file)
    pool.Add(_as_v1(alpha))
    servicer: Any = reflection.aio.ReflectionServicer(
        [*_REFLECTION, *(service.full_name for service in services)], pool
    )

    comments = cache(lambda: all_comments(contract))

    @cache
    def commented(data: bytes) -> bytes:
        """A pool keeps no comments."""
        file = descriptor_pb2.FileDescriptorProto.FromString(data)
        add_comments(file, comments())
        return file.SerializeToString()

    async def answer(request: Message, caller: Caller) -> AsyncGenerator[Message, None]:
        async def only() -> AsyncIterator[Message]:
            yield request

        async for response in servicer.ServerReflectionInfo(only(), None):
            if files := response.file_descriptor_response.file_descriptor_proto:
                files[:] = map(commented, list(files))
            yield response

    # The two versions' messages are the same bytes.
    names = [f"{version}/ServerReflectionInfo" for version in _REFLECTION]
    methods = {name: Method(name, reflection_pb2.ServerReflectionRequest, answer) for name in names}
    return [pool.FindServiceByName(version) for version in _REFLECTION], methods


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
