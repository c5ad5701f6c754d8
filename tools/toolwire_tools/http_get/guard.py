"""Keeps `http_get` away from addresses that are not public."""

import asyncio
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpcore

from toolwire import ToolError
from toolwire_tools.http_get.options import HttpGetOptions, Resolver
from toolwire_tools.messages import quote
from toolwire_tools.transfer import Network

_SECONDS_BEFORE_NEXT_ADDRESS = 3
_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Ranges that `is_global` accepts, in some versions of Python or in all.
_SPECIAL = (
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # protocol assignments, Teredo among them
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),  # documentation
)


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if address.ipv4_mapped or address in _NAT64:
            return is_public(IPv4Address(address.packed[-4:]))
        if address not in _GLOBAL_UNICAST or address.scope_id:
            return False
    special = any(address in network for network in _SPECIAL)
    return address.is_global and not address.is_multicast and not special


class GuardedNetwork(httpcore.AsyncNetworkBackend):
    """Looks a name up once and connects to what it checked, so a second answer cannot differ."""

    def __init__(self, options: HttpGetOptions, resolver: Resolver) -> None:
        self._options = options
        self._resolver = resolver

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[Any] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        addresses = await self._addresses_of(host)
        if not (self._options.allows(host, port) or all(map(is_public, addresses))):
            raise ToolError(
                f"{quote(host)} is not a public address, so it was not contacted. "
                "Only the app's owner can admit it, with allowed_hosts.",
                reason="ADDRESS_NOT_ALLOWED",
                status="PERMISSION_DENIED",
            )
        network = Network()
        for address in addresses[:-1]:
            with suppress(httpcore.ConnectError, TimeoutError):
                async with asyncio.timeout(_SECONDS_BEFORE_NEXT_ADDRESS):
                    return await network.connect_tcp(str(address), port)
        return await network.connect_tcp(str(addresses[-1]), port)

    async def _addresses_of(self, host: str) -> list[IPv4Address | IPv6Address]:
        with suppress(ValueError):
            return [ip_address(host)]
        with suppress(OSError, UnicodeError):
            if found := await self._resolver.lookup(host):
                # IPv4 first: a machine with no route for IPv6 is the more common fault.
                return sorted(map(ip_address, dict.fromkeys(found)), key=lambda a: a.version)
        raise ToolError(
            f"The host {quote(host)} was not found. Check its spelling.",
            reason="HOST_NOT_FOUND",
            status="NOT_FOUND",
        )
