"""Which proxy an outgoing request goes through."""

import urllib.request

import httpx


def proxy_for(url: httpx.URL) -> httpx.Proxy | None:
    """Follows HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, or else the system's settings."""
    proxies = urllib.request.getproxies()
    address = proxies.get(url.scheme) or proxies.get("all")
    if not address or urllib.request.proxy_bypass(url.netloc.decode()):
        return None
    return httpx.Proxy(address if "://" in address else f"http://{address}")
