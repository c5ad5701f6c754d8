import hashlib
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import grpc
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.support.processes import DEMO, serving, toolwire
from tests.support.tls import certificates
from toolwire import App, Principal, Server, StartupError, tool
from toolwire.access import tokens
from toolwire_client import AsyncClient, Internal, Unauthenticated, Unavailable


@tool(description="d")
async def whoami(principal: Principal) -> list[str]:
    return [principal.subject, principal.tenant, *sorted(principal.scopes)]


async def who(client, **options):
    return (await client.invoke("whoami", **options))["result"]


async def test_named_keys_carry_a_tenant_and_scopes(serve, tmp_path):
    digest = hashlib.sha256(b"secret").hexdigest().upper()
    text = f'\ufeffversion = 1\r\n[keys.billing]\r\nsha256 = "{digest}"\r\n'
    text += 'tenant = "acme"\r\nscopes = ["a"]'
    (tmp_path / "keys.toml").write_text(text)
    client = await serve(whoami, api_keys_file=tmp_path / "keys.toml", api_keys="k1,k2")
    assert await who(client, metadata={"authorization": "bearer  secret"}) == [
        "billing",
        "acme",
        "a",
    ]
    assert await who(client, token="k1") != await who(client, token="k2")
    with pytest.raises(Unauthenticated):
        await who(client, token=digest.lower())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "keys: Field required"),
        ('[keys.a]\nkey = "hunter2', "cannot be read as TOML"),
        ('[keys.a]\nkey = "hunter2"\nscope = ["x"]', "keys.a.scope: Extra inputs"),
        ('[keys.a]\nkey = "hunter2 "', "keys.a.key"),
        ('[keys.a]\ntenant = "x"', "either key or sha256"),
        ('version = 2\n[keys.a]\nkey = "hunter2"', "version"),
        ('[keys.a]\nkey = "hunter2"\n[keys.b]\nkey = "hunter2"', "a and b have one API key"),
    ],
)
async def test_bad_key_file_stops_start_up_and_shows_no_key(serve, tmp_path, text, words):
    (tmp_path / "keys.toml").write_text(text)
    with pytest.raises(StartupError, match=words) as raised:
        await serve(whoami, api_keys_file=tmp_path / "keys.toml")
    assert "hunter2" not in str(raised.value)


KEYS = {
    "RS256": rsa.generate_private_key(65537, 2048),
    "ES256": ec.generate_private_key(ec.SECP256R1()),
}


def sign(algorithm="RS256", key=None, kid=None, **claims):
    usual = {"iss": "issuer", "aud": "tools", "sub": "ada", "exp": time.time() + 600}
    claims = {name: value for name, value in (usual | claims).items() if value is not None}
    key = KEYS.get(algorithm) if key is None else key
    return jwt.encode(claims, key, algorithm, headers={"kid": kid or algorithm})


@pytest.fixture
def issuer():
    state = SimpleNamespace(published=["RS256"], fetches=0, status=200)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.fetches += 1
            keys = [
                jwt.get_algorithm_by_name(name).to_jwk(KEYS[name].public_key(), as_dict=True)
                | {"kid": name}
                for name in state.published
            ]
            self.send_response(state.status)
            self.end_headers()
            self.wfile.write(json.dumps({"keys": keys}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/jwks"
        state.settings = {"jwks_url": url, "jwt_issuer": "issuer", "jwt_audience": "tools"}
        yield state
        server.shutdown()


async def test_jwt_becomes_a_principal(serve, issuer):
    client = await serve(whoami, **issuer.settings, jwt_tenant_claim="org")
    assert await who(client, token=sign(org="acme", scope="a b")) == ["ada", "acme", "a", "b"]
    assert await who(client, token=sign(scp=["c"])) == ["ada", "", "c"]
    assert issuer.fetches == 1


async def test_bad_jwts_are_refused_and_cannot_hammer_the_issuer(serve, issuer, errors_logged):
    client = await serve(whoami, **issuer.settings)
    bad = [
        sign(exp=time.time() - 600),
        sign(exp=None),
        sign(sub=None),
        sign(nbf=time.time() + 600),
        sign(iss="iss"),
        sign(aud="other"),
        sign(key=rsa.generate_private_key(65537, 2048)),
        sign("HS256", key="k" * 32, kid="RS256"),
        sign("none"),
        sign("ES256", kid="RS256"),
        *(sign(kid=f"made-up-{n}") for n in range(5)),
        "a.b.c",
    ]
    for token in bad:
        with pytest.raises(Unauthenticated):
            await who(client, token=token)
    assert issuer.fetches <= 2
    assert errors_logged() == []


async def test_keys_rotate_and_outlast_the_issuers_outage(serve, issuer, monkeypatch):
    monkeypatch.setattr(tokens, "_LEAST_PAUSE", 0)
    client = await serve(whoami, **issuer.settings)
    issuer.status = 503
    with pytest.raises(Unavailable):
        await who(client, token=sign())
    issuer.status = 200
    await who(client, token=sign())
    issuer.published = ["ES256"]
    await who(client, token=sign("ES256"))
    issuer.status = 503
    with pytest.raises(Unauthenticated):
        await who(client, token=sign())
    assert await who(client, token=sign("ES256")) == ["ada", ""]


@pytest.mark.parametrize("flavour", ["def", "async"])
async def test_trusted_service_acts_for_an_end_user(serve, spans, flavour):
    def blocking(metadata, peer):
        assert peer.address.startswith("127.0.0.1:")
        if peer.principal:
            return Principal(metadata["x-user"], tenant="acme")

    async def awaiting(metadata, peer):
        return blocking(metadata, peer)

    app = App("test", tools=[whoami], authenticator=blocking if flavour == "def" else awaiting)
    client = await serve(app, api_keys="service")
    assert await who(client, token="service", metadata={"x-user": "ada"}) == ["ada", "acme"]
    assert {span.attributes["toolwire.tenant"] for span in spans()} == {"acme"}
    with pytest.raises(Unauthenticated):
        await who(client, token="wrong", metadata={"x-user": "ada"})
    with pytest.raises(Internal):
        await who(client, token="service")


async def test_mutual_tls_names_the_caller_and_probes_need_no_tls(serve, tmp_path):
    files = certificates(tmp_path)
    tls = {"tls_cert": files.server_cert, "tls_key": files.server_key, "tls_client_ca": files.ca}
    plain = await serve(whoami, **tls, health_port=0)
    (tmp_path / "other").mkdir()
    stranger = certificates(tmp_path / "other")

    def connect(identity):
        pair = (
            (identity.client_key.read_bytes(), identity.client_cert.read_bytes())
            if identity
            else ()
        )
        return AsyncClient(
            plain.server.address, tls=grpc.ssl_channel_credentials(files.ca.read_bytes(), *pair)
        )

    async with connect(files) as client:
        assert await who(client) == ["billing.internal", ""]
    async with connect(None) as nameless, connect(stranger) as foreign:
        for client in (plain, nameless, foreign):
            with pytest.raises(Unavailable):
                await who(client)
    async with AsyncClient(f"127.0.0.1:{plain.server.health_port}") as probe:
        reply = await health_pb2_grpc.HealthStub(probe.channel).Check(
            health_pb2.HealthCheckRequest()
        )
        assert reply.status == reply.SERVING
        with pytest.raises(Exception, match="Unimplemented"):
            await who(probe)


async def test_key_that_does_not_match_its_certificate_is_named(serve, tmp_path):
    files = certificates(tmp_path)
    with pytest.raises(StartupError, match=r"client_key\.pem"):
        await serve(whoami, tls_cert=files.server_cert, tls_key=files.client_key)


def test_command_line_calls_with_a_certificate_and_a_token(tmp_path):
    files = certificates(tmp_path)
    both = tmp_path / "both.pem"
    both.write_bytes(files.client_cert.read_bytes() + files.client_key.read_bytes())
    flags = [
        "--tls-cert",
        files.server_cert,
        "--tls-key",
        files.server_key,
        "--tls-client-ca",
        files.ca,
    ]
    with serving(DEMO, *flags, env={"TOOLWIRE_API_KEYS": "hunter2"}) as server:
        call = ["call", "server_time", "--server", server.address, "--ca", files.ca, "--cert", both]
        assert "utc" in toolwire(*call, env={"TOOLWIRE_TOKEN": "hunter2"}).stdout
        assert "Unauthenticated" in toolwire(*call).stderr
        assert "hunter2" not in server.log


async def test_listening_beyond_loopback_needs_authentication_or_consent():
    app = App("test")
    with pytest.raises(StartupError, match="--allow-anonymous"):
        await Server(app, host="0.0.0.0", port=0).__aenter__()
    with pytest.raises(StartupError, match="TOOLWIRE_API_KEYS must hold"):
        await Server(app, host="0.0.0.0", port=0, api_keys=" , ").__aenter__()
    for consent in ({"allow_anonymous": True}, {"api_keys": "k"}):
        async with Server(app, host="0.0.0.0", port=0, **consent) as server:
            assert server.port


@pytest.mark.parametrize("variable", ["http_proxy", "all_proxy"])
async def test_keys_are_fetched_through_the_proxy(serve, issuer, monkeypatch, variable):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{not_listening.getsockname()[1]}/jwks"
        client = await serve(whoami, **issuer.settings | {"jwks_url": url})
        await client.channel.channel_ready()
        monkeypatch.delenv("HTTP_PROXY", raising=False)
        monkeypatch.setenv("http_proxy", "")
        monkeypatch.setenv(variable, issuer.settings["jwks_url"].removesuffix("/jwks"))
        monkeypatch.setenv("no_proxy", "")
        assert await who(client, token=sign()) == ["ada", ""]
