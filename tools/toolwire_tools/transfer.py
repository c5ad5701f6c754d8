"""What the two tools that use the network share.

They use httpcore, the layer below httpx. It has no cookies, reads no credentials from the
environment, logs no URL, and lets `http_get` choose the address that a connection goes to.
"""

import asyncio
import logging
import ssl
import zlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cache

import httpcore
import httpx

# At DEBUG httpcore logs a response's headers, and a Location can repeat the key in a URL. The
# filter drops only the records of these tools' own exchanges.
_exchanging = ContextVar("exchanging", default=False)
logging.getLogger("httpcore.http11").addFilter(lambda _: not _exchanging.get())


class TransferFailed(Exception):
    """The exchange broke. The message quotes neither the request nor the response."""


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
            yield Response(
                response.status, httpx.Headers(response.headers), response.aiter_stream()
            )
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
