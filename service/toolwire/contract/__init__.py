"""An app's typed services: their protobuf form, the lock that keeps it steady, and their codecs.

`derive` makes a `Contract` (`model`) from the app's types, keeping the names and numbers that the
lock holds. Everything else is made from that: the lock, the descriptors and .proto files (`proto`),
and the conversions at each call (`convert`).
"""
