"""Keeps a web page elsewhere from driving the server through its visitor's browser."""

import ipaddress
import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from toolwire.errors import Code, Failure, StartupError
from toolwire.fronts.http.exchange import CALL_ID_HEADER, error_response
from toolwire.settings import Settings
from toolwire.text import quote

_NAME = r"\[[0-9a-f:.]+\]|[a-z0-9_.-]+"
_AUTHORITY = re.compile(rf"({_NAME})(?::\d+)?")
_ORIGIN = re.compile(rf"[a-z][a-z0-9+.-]*://{_AUTHORITY.pattern}")

_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, site: ASGIApp, settings: Settings) -> None:
        hosts = _entries(settings.http_hosts, "http_hosts", rf"\*|{_NAME}", "tools.example.com")
        self._hosts = {"localhost", settings.host.lower(), *hosts}
        self._origins = _entries(
            settings.http_origins, "http_origins", _ORIGIN.pattern, "https://app.example.com"
        )
        self._site = site
        if self._origins:
            self._site = CORSMiddleware(
                site,
                allow_origins=self._origins,
                allow_methods=["GET", "POST", "DELETE"],
                allow_headers=["*"],
                expose_headers=[CALL_ID_HEADER, "retry-after"],
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = self._refusal(Headers(scope=scope))
        await (error_response(refusal) if refusal else self._site)(scope, receive, send_guarded)

    def _refusal(self, headers: Headers) -> Failure | None:
        host = headers.get("host", "").lower()
        if not self._is_own(host):
            message = f"This server does not answer to {quote(host)}. See TOOLWIRE_HTTP_HOSTS."
            return Failure(Code.PERMISSION_DENIED, message, reason="HOST_NOT_ALLOWED")
        # Either scheme is the server's own, because a proxy in front may provide TLS.
        allowed = [f"http://{host}", f"https://{host}", *self._origins]
        for origin in headers.getlist("origin"):
            if origin.lower() not in allowed:
                message = f"Pages from {quote(origin)} may not call. See TOOLWIRE_HTTP_ORIGINS."
                return Failure(Code.PERMISSION_DENIED, message, reason="ORIGIN_NOT_ALLOWED")
        return None

    def _is_own(self, host: str) -> bool:
        """A stranger can point a name at this machine, but cannot serve a page from its address."""
        if not (match := _AUTHORITY.fullmatch(host)):
            return False
        try:
            ipaddress.ip_address(match[1].strip("[]"))
        except ValueError:
            return "*" in self._hosts or match[1] in self._hosts
        return True


def _entries(text: str, setting: str, pattern: str, example: str) -> list[str]:
    entries = [entry.rstrip("/") for entry in text.lower().replace(",", " ").split()]
    for entry in entries:
        if not re.fullmatch(pattern, entry):
            raise StartupError(
                f"{setting} (TOOLWIRE_{setting.upper()}) holds {quote(entry)}. "
                f"Write each entry like {example}."
            )
    return entries
