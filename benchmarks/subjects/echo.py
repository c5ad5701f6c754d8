"""The floor for a Python gRPC server: it returns the request's bytes, unparsed."""

import sys

import grpc
import uvloop


async def echo(request: bytes, context: object) -> bytes:
    return request


async def serve(port: str) -> None:
    server = grpc.aio.server()
    methods: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
        "Echo": grpc.unary_unary_rpc_method_handler(echo)
    }
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Echo", methods)])
    server.add_insecure_port(f"127.0.0.1:{port}")
    await server.start()
    await server.wait_for_termination()


if __name__ == "__main__":
    uvloop.run(serve(sys.argv[1]))
