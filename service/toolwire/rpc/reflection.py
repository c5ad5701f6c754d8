"""Server reflection, in both of its versions."""

from collections.abc import Iterable

import grpc
from google.protobuf import descriptor_pb2, descriptor_pool
from google.protobuf.descriptor import FileDescriptor, ServiceDescriptor
from grpc_reflection.v1alpha import reflection, reflection_pb2

_VERSIONS = ("grpc.reflection.v1.ServerReflection", "grpc.reflection.v1alpha.ServerReflection")


def add_reflection(server: grpc.aio.Server, services: Iterable[ServiceDescriptor]) -> None:
    # A pool of its own shows this server's services, not all that the process has imported.
    pool = descriptor_pool.DescriptorPool()
    names = list(_VERSIONS)
    for service in services:
        _add_file(pool, service.file)
        names.append(service.full_name)
    alpha = descriptor_pool.Default().FindFileContainingSymbol(_VERSIONS[1])
    _add_file(pool, alpha)
    pool.Add(_as_v1(alpha))

    handler = grpc.stream_stream_rpc_method_handler(
        reflection.aio.ReflectionServicer(names, pool).ServerReflectionInfo,
        reflection_pb2.ServerReflectionRequest.FromString,
        reflection_pb2.ServerReflectionResponse.SerializeToString,
    )
    server.add_generic_rpc_handlers(
        [
            grpc.method_handlers_generic_handler(v, {"ServerReflectionInfo": handler})
            for v in _VERSIONS
        ]
    )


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
