"""From a contract to protobuf descriptors and .proto text."""
