"""What every request to the API or MCP has in common: its span, its caller, and how it ends."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from toolwire.access.gate import Gate
from toolwire.access.identity import Peer
from toolwire.errors import Code, Failure
from toolwire.rpc.traffic import Traffic
from toolwire.rpc.transport import address_of
from toolwire.settings import Settings
from toolwire.telemetry.logs import conceal
from toolwire.tooling.call import Caller
from toolwire.web.convert import error_response
from toolwire.web.observation import HttpOperation

_UPLOAD_SECONDS = 60
# The alternative names that gRPC reports too, so that a certificate is one principal on both ports.
_NAME_KINDS = {"DNS", "URI", "email", "IP Address"}


class Exchange:
    """One request and its response. `caller` and `body` are set once it is admitted."""

    caller: Caller
    body: bytes

    def __init__(self, request: Request, send: Send) -> None:
        self.request = request
        self.status: int | None = None
        self.is_complete = False
        self._send = send

    async def send(self, message: Message) -> None:
        await self._send(message)
        if message["type"] == "http.response.start":
            self.status = message["status"]
        elif not message.get("more_body"):
            self.is_complete = True

    async def reply(self, response: Response) -> None:
        await response(self.request.scope, self.request.receive, self.send)

    async def fail(self, failure: Failure) -> None:
        if self.status is None:
            await self.reply(error_response(failure))
        elif not self.is_complete:
            await self.send({"type": "http.response.body"})


Responder = Callable[[Exchange], Awaitable[None]]


def cut_short() -> Failure:
    """What a cancelled request says. Unless the server is stopping, nobody is left to read it."""
    message = "The server stopped before the request ended."
    return Failure(Code.UNAVAILABLE, message, reason="SHUTTING_DOWN")


class Endpoint:
    """Makes an ASGI app of a responder."""

    def __init__(
        self, route: str, respond: Responder, gate: Gate, traffic: Traffic, settings: Settings
    ) -> None:
        self._route = route
        self._respond = respond
        self._gate = gate
        self._traffic = traffic
        self._max_bytes = settings.max_message_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        exchange = Exchange(Request(scope, receive), send)
        try:
            with HttpOperation(exchange.request, self._route, lambda: exchange.status) as operation:
                await self._serve(exchange, operation)
        except Failure as failure:
            await exchange.fail(failure)
        except (asyncio.CancelledError, ClientDisconnect):
            # The task ends here either way, and uvicorn would log its cancellation as a crash.
            await exchange.fail(cut_short())

    async def _serve(self, exchange: Exchange, operation: HttpOperation) -> None:
        request = exchange.request
        headers = dict(request.headers.items())
        try:
            principal = await self._gate.authenticate(headers, lambda: _peer_of(request))
            operation.belongs_to(principal.tenant)
            self._gate.spend(principal, 1)
            key = headers.get("idempotency-key", "")
            exchange.caller = Caller(principal=principal, idempotency_key=key)
            exchange.body = await self._read(request)
            with self._traffic, _cancelled_if_the_client_leaves(exchange):
                await self._respond(exchange)
        except (Failure, ClientDisconnect):
            raise
        except Exception as error:
            message = f"{request.method} {self._route} failed."
            raise conceal(error, Code.INTERNAL, message) from error

    async def _read(self, request: Request) -> bytes:
        body = bytearray()
        try:
            async with asyncio.timeout(_UPLOAD_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    if len(body) > self._max_bytes:
                        raise Failure(
                            Code.INVALID_REQUEST,
                            f"The body is over the limit of {self._max_bytes:,} bytes.",
                            reason="REQUEST_TOO_LARGE",
                            status="RESOURCE_EXHAUSTED",
                        )
        except TimeoutError:
            message = f"The body did not arrive within {_UPLOAD_SECONDS} s."
            raise Failure(Code.INVALID_REQUEST, message) from None
        return bytes(body)


@contextmanager
def _cancelled_if_the_client_leaves(exchange: Exchange) -> Iterator[None]:
    serving = asyncio.current_task()

    async def watch() -> None:
        # With the body read, the one message left is a disconnect. A whole response brings it too.
        await exchange.request.receive()
        if serving and not exchange.is_complete:
            serving.cancel()

    watching = asyncio.create_task(watch())
    try:
        yield
    finally:
        watching.cancel()


def _peer_of(request: Request) -> Peer:
    certificate = request.state.certificate
    names = [
        *(v for kind, v in certificate.get("subjectAltName", ()) if kind in _NAME_KINDS),
        *(v for part in certificate.get("subject", ()) for key, v in part if key == "commonName"),
    ]
    return Peer(
        address=address_of(*request.client) if request.client else "",
        certificate_names=tuple(dict.fromkeys(names)),
    )
