"""Checks what callers send, before any of it is stored."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from toolwire.access.identity import Principal
from toolwire.durable import codec
from toolwire.durable.records import Answer, ClientTool, RunRequest
from toolwire.errors import Code, invalid_field
from toolwire.models import ToolSpec
from toolwire.schema import json_text
from toolwire.settings import RESPONSE_BYTES
from toolwire.telemetry.logs import conceal
from toolwire.text import quote
from toolwire.tooling.call import Toolbox
from toolwire.tooling.definition import name_key, name_problem

_MAX_ID_BYTES = 200
_MAX_CLIENT_TOOLS = 128
_SECRET_CLAIM = re.compile(r"(token|secret|password|api[-_]?key|authorization|credentials?)$", re.I)
_CLAIMS = TypeAdapter(dict[str, Any])


def check_id(field: str, value: str, *, required: bool = True) -> None:
    if required and not value:
        raise invalid_field(field, "It is empty.")
    if len(value.encode()) > _MAX_ID_BYTES or re.search(r"[\x00-\x1f]", value):
        raise invalid_field(
            field, f"It must be at most {_MAX_ID_BYTES} bytes, with no control character."
        )


def check_ids(request: RunRequest) -> None:
    check_id("conversation_id", request.conversation_id, required=False)
    check_id("request_id", request.request_id, required=False)


def check_request(request: RunRequest, hosted: Toolbox) -> None:
    if len(request.input.encode()) > RESPONSE_BYTES // 2:
        raise invalid_field("input", f"It must be at most {RESPONSE_BYTES // 2:,} bytes.")
    if len(request.client_tools) > _MAX_CLIENT_TOOLS:
        raise invalid_field("client_tools", f"A run takes at most {_MAX_CLIENT_TOOLS}.")
    for field, description in _client_tool_faults(request.client_tools, hosted):
        raise invalid_field(field, description)


def _client_tool_faults(tools: Sequence[ClientTool], hosted: Toolbox) -> Iterator[tuple[str, str]]:
    seen = set()
    for index, tool in enumerate(tools):
        path, key = f"client_tools[{index}]", name_key(tool.name)
        if problem := name_problem("A tool", tool.name[:100]):
            yield f"{path}.name", problem
        if key in hosted:
            yield f"{path}.name", f"{quote(tool.name)} is the name of a hosted tool."
        if key in seen:
            yield f"{path}.name", f"{quote(tool.name)} is declared twice."
        seen.add(key)
        if fault := object_fault(tool.input_schema_json):
            yield f"{path}.input_schema_json", fault
        elif spec_of(tool).input_schema["type"] != "object":
            yield f"{path}.input_schema_json", 'Its "type" must be "object".'


def object_fault(text: str) -> str | None:
    """What keeps the text from being a JSON object. Blank text is an empty one."""
    try:
        value = json_text.parse(text.strip() or "{}")
    except json_text.BadJson as error:
        return f"It is not valid JSON: {error}."
    return None if isinstance(value, dict) else "It must be a JSON object."


def spec_of(tool: ClientTool) -> ToolSpec:
    schema = json.loads(
        tool.input_schema_json.strip().removeprefix("\ufeff") or '{"properties":{}}'
    )
    return ToolSpec(tool.name, tool.description, {"type": "object"} | schema)


def fingerprint(request: RunRequest) -> str:
    """Equal for requests that ask the same. It leaves out what is unset, so fields can be added."""
    tools = [(t.name, t.description, t.input_schema_json) for t in request.client_tools]
    limits = sorted(pair for pair in vars(request.limits).items() if pair[1] is not None)
    asked = name_key(request.agent), request.input, request.conversation_id, tools, limits
    return hashlib.sha256(codec.dumps(asked).encode()).hexdigest()


def storable(principal: Principal) -> Principal:
    """The principal with its claims as JSON, less those that are named like credentials."""
    try:
        claims = _CLAIMS.dump_python(_without_secrets(principal.claims), mode="json")
    except ValueError as error:
        message = "The app's authenticator gave a claim that cannot be stored as JSON."
        raise conceal(error, Code.INTERNAL, message) from error
    return replace(principal, claims=claims)


def _without_secrets(value: Any) -> Any:
    if isinstance(value, Mapping):
        kept = (key for key in value if not _SECRET_CLAIM.search(str(key)))
        return {key: _without_secrets(value[key]) for key in kept}
    return [_without_secrets(item) for item in value] if isinstance(value, list | tuple) else value


def checked_answer(answer: Answer, max_output_bytes: int) -> Answer:
    """A client's output goes on as an object, like a hosted tool's."""
    if not isinstance(output := answer.outcome, str):
        return answer
    if len(output.encode()) > max_output_bytes:
        raise invalid_field("output_json", f"It must be at most {max_output_bytes:,} bytes.")
    try:
        value = json_text.parse(output)
    except json_text.BadJson as error:
        raise invalid_field("output_json", f"It is not valid JSON: {error}.") from None
    output = output.removeprefix("\ufeff")
    return replace(answer, outcome=output if isinstance(value, dict) else f'{{"result":{output}}}')
