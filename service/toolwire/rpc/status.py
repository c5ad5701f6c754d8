"""A failure as a gRPC status with rich details."""

from datetime import timedelta

import grpc
from google.protobuf.message import Message
from google.rpc import error_details_pb2, status_pb2
from grpc_status import rpc_status

from toolwire.errors import Failure
from toolwire.text import shorten

# Clients drop trailers over 8 KiB at random. The message travels twice, once percent-encoded.
_MESSAGE_BYTES = 1000
_VIOLATION_BYTES = 1500


def to_status(failure: Failure) -> grpc.Status:
    status = status_pb2.Status(
        code=grpc.StatusCode[failure.status].value[0],
        message=shorten(f"{failure.code.value}: {failure.message}", _MESSAGE_BYTES),
    )
    for detail in _details(failure):
        status.details.add().Pack(detail)
    return rpc_status.to_status(status)


def _details(failure: Failure) -> list[Message]:
    info = error_details_pb2.ErrorInfo(reason=failure.reason, domain="toolwire")
    info.metadata["code"] = failure.code.value
    if failure.call_id:
        info.metadata["call_id"] = failure.call_id
    details: list[Message] = [info]
    if failure.violations:
        request = error_details_pb2.BadRequest()
        for violation in failure.violations:
            request.field_violations.add(field=violation.field, description=violation.description)
            if request.ByteSize() > _VIOLATION_BYTES:
                del request.field_violations[-1]
                break
        details.append(request)
    if failure.retry_after is not None:
        delay = timedelta(seconds=failure.retry_after)
        details.append(error_details_pb2.RetryInfo(retry_delay=delay))
    return details
