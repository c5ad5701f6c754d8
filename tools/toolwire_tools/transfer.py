"""What the two tools that use the network share.

They use httpcore, the layer below httpx. It has no cookies, reads no credentials from the
environment, logs no URL, and lets `http_get` choose the address that a connection goes to.
"""

import asyncio
import logging
import re
import ssl
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache
from typing import Any

import httpcore
import httpx

# At DEBUG httpcore logs a response's headers, and a Location can repeat the key in a URL. The
# filter drops only the records of these tools' own exchanges.
_exchanging = ContextVar("exchanging", default=False)
logging.getLogger("httpcore.http11").addFilter(lambda _: not _exchanging.get())

_READ_BYTES = 2048
_MAX_BLANKS = 512
_TOO_MANY_BLANKS = re.compile(rb"(?<!\s)\s{%d}" % (_MAX_BLANKS + 1))


class TransferFailed(Exception):
    """The exchange broke. The message quotes neither the request nor the response."""


class Network(httpcore.AsyncNetworkBackend):
    """Makes the connections that `exchange` needs."""

    async def connect_tcp(self, *arguments: Any, **options: Any) -> httpcore.AsyncNetworkStream:
        return _Stream(await httpcore.AnyIOBackend().connect_tcp(*arguments, **options))


class _Stream(httpcore.AsyncNetworkStream):
    """Keeps httpcore's parser, h11, from holding the event loop.

    It takes quadratic time to refuse a header, trailer or chunk size with a long run of blanks.
    So it gets a little at a time, and no more once it holds such a run outside the body.
    """

    def __init__(self, stream: httpcore.AsyncNetworkStream) -> None:
        self._stream = stream
        self._recent = b""

    async def body(self, response: httpcore.Response) -> AsyncIterator[bytes]:
        async for chunk in response.aiter_stream():
            self._recent = b""
            yield chunk

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if _TOO_MANY_BLANKS.search(self._recent):
            raise TransferFailed(f"a header has more than {_MAX_BLANKS} blanks in a row")
        await asyncio.sleep(0)  # Over TLS, a read of what has already come does not yield.
        data = await self._stream.read(min(max_bytes, _READ_BYTES), timeout)
        self._recent = self._recent[-_MAX_BLANKS:] + data
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._stream.write(buffer, timeout)

    async def aclose(self) -> None:
        await self._stream.aclose()

    async def start_tls(self, *arguments: Any, **options: Any) -> httpcore.AsyncNetworkStream:
        return _Stream(await self._stream.start_tls(*arguments, **options))

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)


@dataclass(frozen=True)
class Response:
    status: int
    headers: httpx.Headers
    _chunks: AsyncIterator[bytes]

    async def read(self, limit: int) -> tuple[bytes, bool]:
        """Returns the body and whether it was cut: at `limit` bytes, on the wire or unpacked."""
        encoding = self.headers.get("content-encoding", "").strip().lower()
        if encoding not in ("", "identity", "gzip", "x-gzip", "deflate"):
            raise TransferFailed("the response has a content encoding other than gzip or deflate")
        received = bytearray()
        async for chunk in self._chunks:
            received += chunk
            if len(received) > limit:
                break
        body, cut = bytes(received[:limit]), len(received) > limit
        if body and encoding not in ("", "identity"):
            body = await asyncio.to_thread(_unpack, body, limit + 1, cut)
        return body[:limit], cut or len(body) > limit


@asynccontextmanager
async def exchange(
    pool: httpcore.AsyncConnectionPool,
    method: str,
    url: httpx.URL,
    headers: dict[str, str],
    content: bytes | None = None,
) -> AsyncIterator[Response]:
    """One request, with no redirect followed. The caller sets the time limit."""
    target = httpcore.URL(
        scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path
    )
    sent = {"Host": url.netloc.decode(), "User-Agent": "toolwire", "Accept-Encoding": "gzip"}
    token = _exchanging.set(True)
    try:
        async with pool.stream(
            method, target, headers=[*(sent | headers).items()], content=content
        ) as response:
            chunks = response.extensions["network_stream"].body(response)
            yield Response(response.status, httpx.Headers(response.headers), chunks)
    except (httpcore.NetworkError, httpcore.TimeoutException, httpcore.ProxyError) as error:
        raise TransferFailed(_network_fault(error)) from None
    except (httpcore.ProtocolError, ssl.SSLError):
        raise TransferFailed("the response was cut short, or is not HTTP") from None
    finally:
        _exchanging.reset(token)


@cache
def tls_context() -> ssl.SSLContext:
    """Reads the certificate authorities from disk, so call it in a thread."""
    return httpx.create_ssl_context()


def _network_fault(error: Exception) -> str:
    cause = next(iter(error.args), None)
    if isinstance(cause, ssl.SSLCertVerificationError):
        return f"its TLS certificate was refused ({cause.verify_message})"
    return f"the connection failed ({type(error).__name__})"


def _unpack(packed: bytes, limit: int, cut: bool) -> bytes:
    # Some servers send deflate without the zlib header that it should have.
    has_header = packed[:2] == b"\x1f\x8b" or (
        packed[0] & 15 == 8 and int.from_bytes(packed[:2]) % 31 == 0
    )
    body = bytearray()
    # A gzip file may be several, end to end. Each copies the rest, so their number is bounded.
    for _ in range(1000):
        unpacker = zlib.decompressobj(zlib.MAX_WBITS + 32 if has_header else -zlib.MAX_WBITS)
        try:
            body += unpacker.decompress(packed, limit - len(body))
        except zlib.error:
            break
        packed = unpacker.unused_data
        if len(body) >= limit or (not packed.strip(b"\0") if unpacker.eof else cut):
            return bytes(body)
        if not unpacker.eof:
            break
    raise TransferFailed("the compressed response is damaged")
