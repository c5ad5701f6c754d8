"""Translates between JSON and the messages of toolwire.v1, with the protos' own field names."""

import math
from collections.abc import Mapping
from typing import Any

from google.protobuf import json_format
from google.protobuf.message import Message
from starlette.responses import JSONResponse, Response

from toolwire.errors import Code, Failure, Status
from toolwire.rpc.convert import error_to_wire
from toolwire.text import shorten
from toolwire_client import v1

CALL_ID_HEADER = "toolwire-call-id"

_HTTP_STATUS: dict[Status, int] = {
    "INVALID_ARGUMENT": 400,
    "FAILED_PRECONDITION": 400,
    "OUT_OF_RANGE": 400,
    "UNAUTHENTICATED": 401,
    "PERMISSION_DENIED": 403,
    "NOT_FOUND": 404,
    "ALREADY_EXISTS": 409,
    "ABORTED": 409,
    "RESOURCE_EXHAUSTED": 429,
    "CANCELLED": 499,
    "UNIMPLEMENTED": 501,
    "UNAVAILABLE": 503,
    "DEADLINE_EXCEEDED": 504,
}


def text_of(body: bytes) -> str:
    try:
        return body.decode()
    except UnicodeDecodeError:
        raise Failure(Code.INVALID_REQUEST, "The body is not UTF-8 text.") from None


def message_from(kind: type[Message], body: str, fields: Mapping[str, Any]) -> Message:
    """Reads a JSON body, which may be blank, and then `fields`, which win."""
    if body.strip()[:1] not in ("", "{"):
        raise Failure(Code.INVALID_REQUEST, "The body must be a JSON object.")
    try:
        return json_format.ParseDict(dict(fields), json_format.Parse(body.strip() or "{}", kind()))
    except json_format.ParseError as error:
        detail = shorten(" ".join(str(error).split()), 500)
        message = f"The request is not a valid {kind.DESCRIPTOR.name}. {detail}"
        raise Failure(Code.INVALID_REQUEST, message) from None


def plain(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(
        message,
        preserving_proto_field_name=True,
        always_print_fields_with_no_presence=True,
        unquote_int64_if_possible=True,
    )


def plain_event(event: v1.RunEvent) -> dict[str, Any]:
    """One flat object, whose `type` says which fields follow."""
    fields, kind = plain(event), str(event.WhichOneof("event"))
    body = fields.pop(kind)
    return {"type": kind, **fields, **body}


def plain_error(failure: Failure) -> dict[str, Any]:
    return plain(error_to_wire(failure))


def http_status(failure: Failure) -> int:
    if failure.code is Code.INVALID_REQUEST and failure.status == "RESOURCE_EXHAUSTED":
        return 413  # A 429 would invite the same request again.
    return _HTTP_STATUS.get(failure.status, 500)


def error_response(failure: Failure, status: int | None = None) -> Response:
    headers = {CALL_ID_HEADER: failure.call_id} if failure.call_id else {}
    if failure.retry_after is not None:
        headers["retry-after"] = str(math.ceil(failure.retry_after))
    if failure.status == "UNAUTHENTICATED":
        headers["www-authenticate"] = "Bearer"
    return JSONResponse({"error": plain_error(failure)}, status or http_status(failure), headers)
