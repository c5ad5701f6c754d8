"""Ports, TLS and HTTP/2 options."""

import ssl
from urllib.parse import unquote

import grpc

from toolwire.access.identity import Peer
from toolwire.errors import StartupError
from toolwire.settings import Settings

# How many new calls gRPC holds while the event loop is busy. Past it, gRPC cancels them.
_MAX_PENDING = 10_000


def new_server(settings: Settings) -> grpc.aio.Server:
    options = {
        # By default gRPC lets a second server bind the same port, and splits the calls.
        "grpc.so_reuseport": 0,
        "grpc.max_receive_message_length": settings.max_message_bytes,
        "grpc.server.max_pending_requests": _MAX_PENDING,
        "grpc.server.max_pending_requests_hard_limit": _MAX_PENDING,
        # Pings keep a quiet stream open through a proxy, and find a caller that has vanished.
        "grpc.keepalive_time_ms": int(settings.keepalive * 1000),
        "grpc.keepalive_permit_without_calls": 1,
        "grpc.http2.max_pings_without_data": 0,
        "grpc.http2.min_ping_interval_without_data_ms": 5000,
    }
    if settings.max_connection_age:
        options["grpc.max_connection_age_ms"] = int(settings.max_connection_age * 1000)
    return grpc.aio.server(options=list(options.items()))


def address_of(host: str, port: int) -> str:
    host = host.strip("[]")
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def bind(
    server: grpc.aio.Server, host: str, port: int, credentials: grpc.ServerCredentials | None
) -> int:
    """Returns the port, which the system picks if it is 0."""
    address = address_of(host, port)
    try:
        if credentials:
            return server.add_secure_port(address, credentials)
        return server.add_insecure_port(address)
    except RuntimeError:
        raise StartupError(
            f"Cannot listen on {address}: the port is in use, or the host is not this machine."
        ) from None


def credentials_for(settings: Settings) -> grpc.ServerCredentials | None:
    cert, key, client_ca = settings.tls_cert, settings.tls_key, settings.tls_client_ca
    if not (cert and key):
        return None
    # gRPC would report a bad file only as a failure to bind.
    trial = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        trial.load_cert_chain(cert, key, password="")
    except OSError as error:
        raise StartupError(
            f"tls_cert ({cert}) and tls_key ({key}) must be a PEM certificate and its "
            f"unencrypted key: {error}"
        ) from None
    try:
        if client_ca:
            trial.load_verify_locations(client_ca)
    except OSError as error:
        raise StartupError(
            f"tls_client_ca ({client_ca}) must hold PEM certificates: {error}"
        ) from None
    return grpc.ssl_server_credentials(
        [(key.read_bytes(), cert.read_bytes())],
        root_certificates=client_ca.read_bytes() if client_ca else None,
        require_client_auth=client_ca is not None,
    )


def peer_of(context: "grpc.aio.ServicerContext[object, object]") -> Peer:
    facts = context.auth_context()
    names = [*facts.get("x509_subject_alternative_name", ()), *facts.get("x509_common_name", ())]
    return Peer(
        address=unquote(context.peer()).partition(":")[2],
        certificate_names=tuple(dict.fromkeys(name.decode(errors="replace") for name in names)),
    )
