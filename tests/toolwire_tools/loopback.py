"""A web server on loopback, and a helper for calls that must fail."""

import json
import threading
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest

from toolwire_client import ToolExecutionFailed


async def failure(client, tool, **arguments):
    with pytest.raises(ToolExecutionFailed) as caught:
        await client.invoke(tool, arguments)
    return caught.value


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes


def reply(body=b"", status=200, **headers):
    """A dict goes as JSON. An iterator of bytes is streamed."""
    if isinstance(body, dict):
        body, headers = json.dumps(body), {"content_type": "application/json"} | headers
    if isinstance(body, str):
        body = body.encode()
    if isinstance(body, bytes):
        body, headers = [body], {"content_length": len(body)} | headers
    return status, {name.replace("_", "-"): value for name, value in headers.items()}, body


class Site(ThreadingHTTPServer):
    """`pages` maps a path to a reply, or to a function of the request that makes one."""

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.pages = {}
        self.requests = []
        self.connections = 0
        self.closing = threading.Event()
        self.port = self.server_address[1]
        self.url = f"http://127.0.0.1:{self.port}"
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def verify_request(self, request, client_address):
        self.connections += 1
        return True

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)), self.headers, body)
        self.server.requests.append(request)
        page = self.server.pages.get(url.path, reply("No such page.", 404))
        status, headers, chunks = page(request) if callable(page) else page
        try:
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            for chunk in chunks:
                self.wfile.write(chunk)
        except OSError:
            pass  # The tool stops reading at its limits.

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
