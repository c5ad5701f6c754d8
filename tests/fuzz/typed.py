"""A typed request's bytes, for the app with every supported type: parsed, decoded and bound."""

import json

from google.protobuf import message_factory

from tests.released.v0_1.app import Stock
from tests.released.v0_1.app import app as depot
from tests.support.costly import Query
from toolwire import App, tool
from toolwire.api.wire import parse
from toolwire.app import define_app
from toolwire.contract.comparison import compare_with_lock
from toolwire.contract.convert.decoding import request_decoder
from toolwire.contract.proto.descriptors import typed_services
from toolwire.errors import Code, Failure


@tool(description="d")
def query(input: Query) -> None: ...


APP = define_app(App("fuzz", tools=[*depot.tools, query]), overrides={Stock: Stock()})
CONTRACT = compare_with_lock(APP).contract
SERVICE = typed_services(CONTRACT)[0]
METHODS = [
    (
        message_factory.GetMessageClass(SERVICE.methods_by_name[method.name].input_type),
        request_decoder(CONTRACT.root(method.request)),
        APP.tools[name].input,
    )
    for name, method in CONTRACT.methods.items()
]


def seeds():
    """The first byte picks the method. Each field is there once empty, and once many times."""
    for number, (request_type, _, _) in enumerate(METHODS):
        for field in request_type.DESCRIPTOR.fields:
            tag = field.number << 3 | (
                0 if field.type in (field.TYPE_INT64, field.TYPE_ENUM) else 2
            )
            item = bytes([tag] if tag < 128 else [tag & 127 | 128, tag >> 7]) + b"\0"
            yield bytes([number]) + (b"<9<%b>>" % item if field.is_repeated else item)


SEEDS = list(seeds())
MAX_BYTES = 32 * 1024
SECONDS = 4


def check(data):
    request_type, decode, codec = METHODS[data[0] % len(METHODS) if data else 0]
    try:
        text = decode(parse(request_type, data[1:]))
        assert isinstance(json.loads(text), dict)
        codec.bind(text, 64)
    except Failure as failure:
        if failure.code not in (Code.INVALID_REQUEST, Code.TOOL_INPUT_INVALID):
            raise
