"""Follows a URL to its page."""

import asyncio
import re

import httpcore
import httpx

from toolwire import ToolError
from toolwire_tools.http_get.content import Page, require_text_type
from toolwire_tools.http_get.guard import GuardedNetwork
from toolwire_tools.http_get.options import HttpGetOptions, Resolver
from toolwire_tools.messages import quote, refusal
from toolwire_tools.transfer import Response, TransferFailed, exchange, tls_context

_REDIRECTS = (301, 302, 303, 307, 308)
_HEADERS = {"Accept": "text/html, application/json, text/*;q=0.9, */*;q=0.5"}
# The standard library's reader of parameters takes quadratic time, and runs any codec named there.
_CHARSET = re.compile(r'(?i)(?:"(?:\\.|[^"\\])*+"|[^"])*?;\s*+charset\s*+=\s*+"?([^";]*)')


async def fetch(address: str, options: HttpGetOptions, resolver: Resolver) -> Page:
    url = _read_url(address.strip(), "The URL")
    # A pool for each call: callers share no connection, and each one passes the guard.
    async with httpcore.AsyncConnectionPool(
        ssl_context=await asyncio.to_thread(tls_context),
        network_backend=GuardedNetwork(options, resolver),
    ) as pool:
        for _ in range(options.max_redirects + 1):
            try:
                async with exchange(pool, "GET", url, _HEADERS) as response:
                    targets = response.headers.get_list("location")
                    if response.status not in _REDIRECTS or not targets:
                        return await _read_page(url, response, options.max_bytes)
            except TransferFailed as failure:
                raise ToolError(
                    f"Could not fetch from {quote(url.netloc.decode())}: {failure}.",
                    reason="FETCH_FAILED",
                    status="UNAVAILABLE",
                ) from None
            url = _read_url(targets[0], "The page redirects to a URL that", base=url)
    raise ToolError(
        f"The page redirects more than {options.max_redirects} times. Try another address.",
        reason="TOO_MANY_REDIRECTS",
    )


def _read_url(text: str, subject: str, base: httpx.URL | None = None) -> httpx.URL:
    """No message quotes the URL, which may hold a password."""
    try:
        url = httpx.URL(text) if base is None else base.join(text)
        has_host = bool(url.host)
    except (httpx.InvalidURL, ValueError):
        raise refusal("URL_INVALID", f"{subject} has a malformed host, port or path.") from None
    if url.scheme not in ("http", "https") or not has_host:
        raise refusal("URL_INVALID", f"{subject} does not start with https://host or http://host.")
    if url.userinfo:
        raise refusal("URL_INVALID", f"{subject} holds a user name or password. None is ever sent.")
    if url.port is not None and not 0 < url.port < 65536:
        raise refusal("URL_INVALID", f"{subject} has a port outside 1 to 65535.")
    return url


async def _read_page(url: httpx.URL, response: Response, max_bytes: int) -> Page:
    declared = (response.headers.get_list("content-type") or [""])[-1]
    media_type = declared.partition(";")[0].strip().lower()
    require_text_type(media_type, response.status)
    body, cut = await response.read(max_bytes)
    charset = found[1] if (found := _CHARSET.match(declared)) else ""
    return Page(str(url), response.status, media_type, charset, body, cut)
