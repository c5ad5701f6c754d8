"""Everything that the HTTP port serves, by path."""

import asyncio
import importlib
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import ASGIApp

from toolwire.access.gate import Gate
from toolwire.errors import Code, Failure, StartupError
from toolwire.extras import require_extra
from toolwire.rpc.routing import Handler
from toolwire.rpc.traffic import Traffic
from toolwire.runtime import Runtime
from toolwire.telemetry.spans import current_trace_id
from toolwire.text import quote
from toolwire.web.api import api_routes
from toolwire.web.convert import error_response
from toolwire.web.exchange import Endpoint, Exchange, Responder
from toolwire.web.guard import Guard

_STUDIO = Path(__file__).with_name("studio")
# Named here because Windows can map .js to text/plain, which browsers refuse for a module.
_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}


def build_site(
    runtime: Runtime,
    handlers: Mapping[str, Handler],
    gate: Gate,
    traffic: Traffic,
    grpc_port: Callable[[], int],
) -> ASGIApp:
    settings = runtime.settings
    endpoints: list[tuple[list[str], str, Responder]] = [
        *api_routes(handlers, settings),
        (["GET"], "/v1/server", partial(_describe, runtime, grpc_port)),
        (["GET", "POST", "DELETE"], "/mcp", partial(_serve_mcp, runtime)),
    ]
    routes = [
        Route(path, Endpoint(path, respond, gate, traffic, settings), methods=methods)
        for methods, path, respond in endpoints
    ]
    # Studio's files hold nothing of the app's, so they need no token: the page asks for one.
    routes.append(_file_route("/", _STUDIO / "index.html"))
    routes += [
        _file_route(f"/studio/{file.relative_to(_STUDIO).as_posix()}", file)
        for file in _STUDIO.rglob("*")
        if file.suffix in _MEDIA_TYPES
    ]
    site = Starlette(routes=routes, exception_handlers={HTTPException: _no_route})
    return Guard(site, settings)


async def _describe(runtime: Runtime, grpc_port: Callable[[], int], exchange: Exchange) -> None:
    description = {
        "app": runtime.app.name,
        "toolwire_version": version("toolwire"),
        "grpc_port": grpc_port(),
        "tls": runtime.settings.tls_cert is not None,
        "stores_runs": bool(runtime.settings.database),
        "traces": bool(current_trace_id()),
        "subject": exchange.caller.principal.subject,
        "tenant": exchange.caller.principal.tenant,
    }
    await exchange.reply(JSONResponse(description))


async def _serve_mcp(runtime: Runtime, exchange: Exchange) -> None:
    try:
        require_extra("mcp")
    except StartupError as error:
        raise Failure(
            Code.INVALID_REQUEST, str(error), reason="EXTRA_MISSING", status="UNIMPLEMENTED"
        ) from None
    # The SDK takes a second to import: too long to add to each start, or to hold the loop for.
    transports = await asyncio.to_thread(importlib.import_module, "toolwire.mcp.transports")
    await transports.answer_http(
        runtime, exchange.caller, exchange.request.scope, exchange.body, exchange.send
    )


def _file_route(path: str, file: Path) -> Route:
    async def serve(_: Request) -> Response:
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])

    return Route(path, serve)


async def _no_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    message = f"There is no route {request.method} {quote(request.scope['path'])}."
    failure = Failure(Code.INVALID_REQUEST, message, reason="NO_SUCH_ROUTE")
    response = error_response(failure, error.status_code)
    response.headers.update(error.headers or {})
    return response
