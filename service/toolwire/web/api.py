"""The JSON API. Each route is an RPC of toolwire.v1, and calls that RPC's own handler."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from google.protobuf.message import Message
from starlette.responses import JSONResponse, Response

from toolwire.rpc.routing import Handler
from toolwire.settings import Settings
from toolwire.web.convert import CALL_ID_HEADER, message_from, plain, text_of
from toolwire.web.events import stream_events
from toolwire.web.exchange import Exchange, Responder
from toolwire_client import v1

# A request's fields come from the body, the query and the path; the last of these wins.
_ROUTES = {
    "ListTools": "GET /v1/tools",
    "GetTool": "GET /v1/tools/{name}",
    "InvokeTool": "POST /v1/tools/{name}/invoke",
    "ListAgents": "GET /v1/agents",
    "RunAgent": "POST /v1/agents/{agent}/run",
    "StartRun": "POST /v1/runs",
    "ListRuns": "GET /v1/runs",
    "GetRun": "GET /v1/runs/{run_id}",
    "WatchRun": "GET /v1/runs/{run_id}/events",
    "CancelRun": "POST /v1/runs/{run_id}/cancel",
    "ResolveToolCall": "POST /v1/runs/{run_id}/calls/{call_id}/resolve",
    "GetConversation": "GET /v1/conversations/{conversation_id:path}",
    "DeleteConversation": "DELETE /v1/conversations/{conversation_id:path}",
}


def api_routes(
    handlers: Mapping[str, Handler], settings: Settings
) -> Iterator[tuple[list[str], str, Responder]]:
    special = {
        "InvokeTool": _invoke,
        "RunAgent": partial(_run, settings.keepalive),
        "WatchRun": partial(_watch, settings.keepalive),
    }
    for rpc, route in _ROUTES.items():
        method, path = route.split()
        respond: Any = special.get(rpc) or partial(_unary, getattr(v1, f"{rpc}Request"))
        yield [method], path, partial(respond, handlers[rpc])


async def _unary(kind: type[Message], handler: Handler, exchange: Exchange) -> None:
    request = _request(kind, exchange, text_of(exchange.body))
    await exchange.reply(JSONResponse(plain(await handler(request, exchange.caller))))


async def _invoke(handler: Handler, exchange: Exchange) -> None:
    """The arguments and the output pass through as text, so every digit of them survives."""
    request = _request(v1.InvokeToolRequest, exchange, arguments_json=text_of(exchange.body))
    response = await handler(request, exchange.caller)
    headers = {CALL_ID_HEADER: response.call_id}
    await exchange.reply(Response(response.output_json, 200, headers, "application/json"))


async def _run(keepalive: float, handler: Handler, exchange: Exchange) -> None:
    request = _request(v1.RunAgentRequest, exchange, text_of(exchange.body))
    await stream_events(exchange, handler(request, exchange.caller), keepalive)


async def _watch(keepalive: float, handler: Handler, exchange: Exchange) -> None:
    # A browser's EventSource sends this when it reconnects, with the query that it first had.
    last = exchange.request.headers.get("last-event-id")
    request = _request(v1.WatchRunRequest, exchange, **{"after_sequence": last} if last else {})
    await stream_events(exchange, handler(request, exchange.caller), keepalive)


def _request(kind: type[Message], exchange: Exchange, body: str = "", **fixed: str) -> Message:
    query: dict[str, Any] = dict(exchange.request.query_params)
    for name, field in kind.DESCRIPTOR.fields_by_name.items():
        if field.type == field.TYPE_BOOL and query.get(name) in ("true", "false"):
            query[name] = query[name] == "true"
    return message_from(kind, body, {**query, **exchange.request.path_params, **fixed})
