"""What an app can inject into `http_get`."""

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv6Address

from toolwire import StartupError

_ENTRY = re.compile(r"(\[[0-9a-fA-F:.]+\]|(?:\*\.)?[\w.-]+)(?::([0-9]{1,5}))?")


@dataclass(frozen=True, kw_only=True)
class HttpGetOptions:
    """Replace the defaults with `app.provide_value(HttpGetOptions(...))`.

    Args:
        allowed_hosts: Hosts that may have addresses that are not public, as URLs name them:
            "wiki.internal", "*.corp.example" or "10.0.0.5:8080".
        timeout: Seconds for a whole call, redirects included.
        max_bytes: The most bytes to read, and the most to unpack from them.
        max_redirects: The most redirects to follow.
    """

    allowed_hosts: Collection[str] = ()
    timeout: float = 15
    max_bytes: int = 2_000_000
    max_redirects: int = 5

    def __post_init__(self) -> None:
        if isinstance(self.allowed_hosts, str):
            raise StartupError("HttpGetOptions takes a list of allowed_hosts, not one string.")
        if not (self.timeout > 0 and self.max_bytes > 0 and self.max_redirects >= 0):
            raise StartupError(
                "HttpGetOptions needs a timeout and max_bytes above 0, and max_redirects from 0."
            )
        for entry in self.allowed_hosts:
            _host_and_port(entry)

    def allows(self, host: str, port: int) -> bool:
        """Whether `allowed_hosts` admits this host."""
        host = _standard(host)
        return any(
            (host.endswith(name[1:]) if name.startswith("*.") else host == name)
            and only_port in (None, port)
            for name, only_port in map(_host_and_port, self.allowed_hosts)
        )


async def _system_lookup(host: str) -> Sequence[str]:
    found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(address[0]) for *_, address in found]


@dataclass(frozen=True)
class Resolver:
    """Turns a host name into IP addresses. `lookup` raises `OSError` for an unknown name."""

    lookup: Callable[[str], Awaitable[Sequence[str]]] = _system_lookup


def _host_and_port(entry: str) -> tuple[str, int | None]:
    import httpx  # Slow to load, and an app with no allowed_hosts may never need it.

    with suppress(ValueError):
        return str(IPv6Address(entry)), None
    if found := _ENTRY.fullmatch(entry):
        wildcard, star, name = found[1].rpartition("*.")
        with suppress(httpx.InvalidURL):
            host = httpx.URL(f"http://{name}").raw_host.decode()
            return wildcard + star + _standard(host), int(found[2]) if found[2] else None
    raise StartupError(
        f"HttpGetOptions cannot use the allowed host {entry!r}. "
        "Write it like wiki.internal, *.corp.example or 10.0.0.5:8080."
    )


def _standard(host: str) -> str:
    try:
        return str(IPv6Address(host))
    except ValueError:
        return host.lower().removesuffix(".")
