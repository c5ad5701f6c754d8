"""Server reflection, in both of its versions."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterable
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FileDescriptor, ServiceDescriptor
from google.rpc import error_details_pb2
from grpc_reflection.v1alpha import reflection, reflection_pb2

from toolwire.rpc.routing import Router
from toolwire.tooling.call import Caller

_VERSIONS = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")


def add_reflection(router: Router, unrouted: Iterable[ServiceDescriptor]) -> None:
    """Describes the router's services, and those that the server has besides."""
    services = [*router.services, *unrouted]
    alpha = descriptor_pool.Default().FindFileContainingSymbol(_VERSIONS[1])
    # A pool of its own shows this server's services, not all that the process has imported.
    pool = descriptor_pool.DescriptorPool()
    for file in (*(service.file for service in services), error_details_pb2.DESCRIPTOR, alpha):
        _add_file(pool, file)
    pool.Add(_as_v1(alpha))
    servicer: Any = reflection.aio.ReflectionServicer(
        [*_VERSIONS, *(service.full_name for service in services)], pool
    )

    async def answer(requests: AsyncIterator[Any], caller: Caller) -> AsyncGenerator[Any, None]:
        parse = reflection_pb2.ServerReflectionRequest.FromString
        as_alpha = (parse(request.SerializeToString()) async for request in requests)
        async for response in servicer.ServerReflectionInfo(as_alpha, None):
            yield response

    for version in _VERSIONS:
        router.add(pool.FindServiceByName(version), {"ServerReflectionInfo": answer})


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
