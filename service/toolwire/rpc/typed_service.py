"""<app>.v1.ToolService: one method for each tool."""

from functools import partial

from google.protobuf import message_factory
from google.protobuf.message import Message

from toolwire.contract.decoding import request_decoder
from toolwire.contract.descriptors import service_descriptor
from toolwire.contract.encoding import response_encoder
from toolwire.contract.model import Contract, Method
from toolwire.rpc.routing import Handler
from toolwire.runtime import Runtime
from toolwire.tooling.call import Call, Caller


class TypedService:
    def __init__(self, runtime: Runtime, contract: Contract) -> None:
        self.descriptor = service_descriptor(contract)
        self._runtime = runtime
        self._contract = contract

    def handlers(self) -> dict[str, Handler]:
        return {m.name: self._handler(key, m) for key, m in self._contract.methods.items()}

    def _handler(self, tool_name: str, method: Method) -> Handler:
        invoker = self._runtime.invoker
        decode = request_decoder(method.request)
        encode = response_encoder(method.response, self._runtime.settings.max_output_bytes)
        output_type = self.descriptor.methods_by_name[method.name].output_type
        response_type = message_factory.GetMessageClass(output_type)

        async def handle(request: Message, caller: Caller) -> Message:
            response = response_type()
            call = Call(tool_name, partial(decode, request), caller)
            call.idempotency_key = caller.idempotency_key
            call.on_output = partial(encode, response)
            await invoker.invoke(call)
            return response

        return handle
