"""An app's typed service: its protobuf form, the lock that keeps it steady, and its codecs.

pydantic types become JSON Schemas, each part of which has a protobuf form (`forms`).
`layout` names and numbers those forms, keeping what the lock holds. The result is a `Contract`
(`model`), and everything else is made from it: the lock, descriptors, the .proto and the codecs.
"""
