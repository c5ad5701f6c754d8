# Writes TypeScript stubs for any .proto files to gen/. Run buf with npx, which finds the plugin.
version: v2
plugins:
  - local: protoc-gen-es
    out: gen
    opt: [target=ts, import_extension=js]
