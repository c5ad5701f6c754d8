"""A contract's files, and the services that a server makes of them."""

from google.protobuf import descriptor_pool, duration_pb2, timestamp_pb2
from google.protobuf.descriptor import ServiceDescriptor

from toolwire.contract.model import Contract
from toolwire.contract.proto.agents_file import agents_file
from toolwire.contract.proto.file import Comments, ProtoFile, generic_comments
from toolwire.contract.proto.tools_file import tools_file


def proto_files(contract: Contract) -> list[ProtoFile]:
    """tools.proto, and then agents.proto if the app has an agent."""
    tools = tools_file(contract)
    return [tools, agents_file(contract, tools.descriptor.name)] if contract.runnable else [tools]


def typed_services(contract: Contract) -> list[ServiceDescriptor]:
    """The service of each file."""
    # A pool of its own lets one process hold two versions of an app, or the app's own stubs.
    pool = descriptor_pool.DescriptorPool()
    for module in (duration_pb2, timestamp_pb2):
        pool.AddSerializedFile(module.DESCRIPTOR.serialized_pb)
    files = [file.descriptor for file in proto_files(contract)]
    for file in files:
        pool.AddSerializedFile(file.SerializeToString())
    return [pool.FindServiceByName(f"{file.package}.{file.service[0].name}") for file in files]


def all_comments(contract: Contract) -> Comments:
    """Those of the typed services and of the generic ones."""
    own = {name: text for file in proto_files(contract) for name, text in file.comments.items()}
    return {**generic_comments(), **own}
