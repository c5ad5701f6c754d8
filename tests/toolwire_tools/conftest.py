import socket

import pytest

from tests.toolwire_tools.loopback import Site


@pytest.fixture
def sites(monkeypatch):
    """Starts loopback sites. Whatever a tool does, Python can then connect to nothing else."""
    started, strays = [], []
    connect, getaddrinfo = socket.socket.connect, socket.getaddrinfo

    def fenced_connect(self, address):
        if address not in [site.server_address for site in started]:
            strays.append(address)
            raise ConnectionRefusedError
        return connect(self, address)

    def numeric_lookup(host, port, family=0, type=0, proto=0, flags=0):
        return getaddrinfo(host, port, family, type, proto, flags | socket.AI_NUMERICHOST)

    def start(tls=None):
        started.append(Site(tls))
        return started[-1]

    monkeypatch.setattr(socket.socket, "connect", fenced_connect)
    monkeypatch.setattr(socket, "getaddrinfo", numeric_lookup)
    yield start
    for site in started:
        site.close()
    assert strays == []


@pytest.fixture
def site(sites):
    return sites()
