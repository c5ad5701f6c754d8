"""Each bound that the nghttp2 transport puts on a connection, made small where it is large."""

import asyncio
import gzip
import socket
import ssl
import subprocess
import sys
from contextlib import ExitStack
from functools import partial

import ngh2
import pytest

from tests.support import eventually
from tests.support.http2 import frame, invocation, message, raw_client
from tests.support.processes import serving
from tests.support.tls import certificates
from toolwire import Server
from toolwire.fronts import connections
from toolwire.fronts.grpc import health
from toolwire.fronts.grpc.nghttp2 import http2
from toolwire_client import Client

CHECK = "/grpc.health.v1.Health/Check"
STREAM = "/toolwire.v1.ToolService/StreamTool"
INVALID, DEADLINE, EXHAUSTED, UNIMPLEMENTED, INTERNAL = 3, 4, 8, 12, 13
DATA, SETTINGS, PING = 0, 4, 6


@pytest.fixture
async def start(serve, desk, errors_logged):
    async def start(**settings):
        return (await serve(desk.app, transport="nghttp2", **settings)).server

    yield start
    assert errors_logged() == []


@pytest.fixture
def bound(monkeypatch):
    return partial(monkeypatch.setattr, http2)


async def test_streams_over_the_limit_are_refused_before_they_run(start, desk, bound):
    bound("_MAX_STREAMS", 10)
    async with raw_client(await start(max_concurrent_calls=5)) as raw:
        calls = [raw.open(invocation("echo"), headers={"x-slow": "1"}) for _ in range(13)]
        await raw.until(lambda: len(raw.seen(ngh2.StreamReset)) == 3)
        refused = {(reset.stream_id, reset.error_code) for reset in raw.seen(ngh2.StreamReset)}
        assert refused == {(call, ngh2.ErrorCode.REFUSED_STREAM) for call in calls[10:]}
        assert raw.h2.remote_settings[ngh2.Setting.MAX_CONCURRENT_STREAMS] == 10


async def test_requests_that_wait_to_be_read_have_a_limit_in_bytes(start, desk, bound):
    bound("_MAX_UNREAD_BYTES", 300_000)
    async with raw_client(await start()) as raw:
        request = invocation("echo", text="x" * 60_000, times=0)
        for _ in range(2):  # The second round shows that nothing stays counted.
            desk.door.clear()
            calls = [raw.open(request, headers={"x-slow": "1"}) for _ in range(8)]
            assert {await raw.status(call) for call in calls[4:]} == {EXHAUSTED}
            desk.door.set()
            assert {await raw.status(call) for call in calls[:4]} == {0}


async def test_sending_past_the_window_ends_the_connection(start):
    async with raw_client(await start()) as raw:
        call = raw.open(headers={"x-slow": "1"})
        await raw.round_trip()
        raw.writer.write(frame(DATA, call, bytes(16_000)) * 5)
        [goaway] = await raw.until(lambda: raw.seen(ngh2.GoAwayReceived))
        assert goaway.error_code == ngh2.ErrorCode.FLOW_CONTROL_ERROR


async def test_small_unread_responses_count_once_they_add_up(start):
    async with raw_client(await start(max_bytes_in_flight=100_000)) as raw:
        raw.h2.update_settings({ngh2.Setting.INITIAL_WINDOW_SIZE: 0})
        calls = []
        while not calls or "grpc-status" not in raw.headers(calls[-1]):
            calls.append(raw.open(invocation("echo", text="x", times=15_000)))
            await raw.until(lambda: raw.headers(calls[-1]))
            assert len(calls) < 100
        assert await raw.status(calls.pop()) == EXHAUSTED
        raw.h2.update_settings({ngh2.Setting.INITIAL_WINDOW_SIZE: 65_535})
        assert {await raw.status(call) for call in calls} == {0}


async def test_client_that_reads_no_socket_stops_its_stream_and_is_dropped(
    start, desk, bound, keepalive
):
    bound("_PING_REPLY_SECONDS", 0.1)
    keepalive(0.4)
    async with raw_client(await start()) as raw:
        raw.h2.update_settings({ngh2.Setting.INITIAL_WINDOW_SIZE: 2**30})
        raw.open(invocation("wait"))
        raw.open(invocation("endless"), STREAM)
        raw.flush()
        while not desk.cancelled:  # What it sends does not show that it reads.
            raw.writer.write(frame(SETTINGS, 0))
            await asyncio.sleep(0.1)
        assert desk.items < 3000


async def test_calls_that_fill_the_loop_hold_up_neither_replies_nor_another_connection(start, desk):
    server = await start()
    async with raw_client(server) as busy, raw_client(server) as other:
        await other.round_trip()
        calls = [busy.open(invocation("hog")) for _ in range(40)]
        assert await busy.status(calls[0]) == 0
        assert await other.status(other.open(invocation("echo"))) == 0
        assert desk.began < 30
        busy.h2.reset_stream(calls.pop())
        assert {await busy.status(call) for call in calls} == {0}
        await busy.round_trip()
        assert desk.began == 39


async def test_busy_streams_take_turns_at_the_connections_window(start):
    async with raw_client(await start()) as raw:
        raw.h2 = ngh2.Connection(ngh2.Role.CLIENT)
        raw.h2.initiate_connection({ngh2.Setting.INITIAL_WINDOW_SIZE: 2**30})
        large = raw.open(invocation("echo", text="x", times=4_000_000))
        await raw.until(lambda: raw.body(large))
        assert await raw.status(raw.open(invocation("echo", text="x"))) == 0
        assert "grpc-status" not in raw.headers(large)


async def test_deadline_frees_a_response_that_is_not_read(start):
    async with raw_client(await start(max_bytes_in_flight=100_000)) as raw:
        call = raw.open(invocation("echo", text="x", times=10**6), headers={"grpc-timeout": "300m"})
        await raw.until(lambda: raw.seen(ngh2.StreamClosed, call))
        assert await raw.status(raw.open(invocation("echo"))) == 0


async def test_headers_of_twice_the_limit_end_the_connection(start):
    server = await start()
    async with raw_client(server) as raw:
        raw.open(invocation("echo"), headers={f"x-{n}": "a" * 1000 for n in range(70)})
        raw.flush()
        assert b"result" not in await raw.until_closed()
    async with raw_client(server) as raw:
        await raw.round_trip()


GZIP = {"grpc-encoding": "gzip"}
REFUSALS = {
    "no message": (b"", {}, INVALID),
    "half a message": (invocation("echo")[:-1], {}, INVALID),
    "a length of 4 GB": (b"\0\xff\xff\xff\xff", {}, EXHAUSTED),
    "a gzip bomb": (message(gzip.compress(bytes(20_000_000)), 1), GZIP, EXHAUSTED),
    "broken gzip": (message(b"\x1f\x8b\xff\xff", 1), GZIP, INTERNAL),
    "half of gzip": (message(gzip.compress(b"")[:-2], 1), GZIP, INTERNAL),
    "an unknown encoding": (message(b"", 1), {"grpc-encoding": "zstd"}, UNIMPLEMENTED),
    "no encoding": (message(b"", 1), {}, INTERNAL),
    "an unknown flag": (message(b"", 128), GZIP, INTERNAL),
    "a bad timeout": (invocation("echo"), {"grpc-timeout": "-1S"}, INTERNAL),
    "no time": (invocation("wait"), {"grpc-timeout": "0n"}, DEADLINE),
    "a long name for health": (message(bytes(2000)), {":path": CHECK}, EXHAUSTED),
}


async def test_malformed_request_fails_alone(start, desk):
    async with raw_client(await start()) as raw:
        for name, (body, headers, status) in REFUSALS.items():
            assert await raw.status(raw.open(body, headers=headers)) == status, name
        assert await raw.status(raw.open(invocation("echo"))) == 0
    assert not desk.began


async def test_value_that_http2_forbids_resets_only_its_stream(start):
    async with raw_client(await start()) as raw:
        call = raw.open(invocation("echo"), headers={"x-user": "ada "})
        await raw.until(lambda: raw.seen(ngh2.StreamReset, call))
        await raw.round_trip()


async def test_other_kinds_of_request_get_an_http_error(start, desk):
    async with raw_client(await start()) as raw:
        for headers in ({"content-type": "application/grpc-web"}, {":method": "PUT"}):
            assert await raw.status(call := raw.open(invocation("wait"), headers=headers))
            assert raw.headers(call)[":status"] == "415"
    assert not desk.began


async def test_refused_upload_is_told_to_stop_after_its_status(start):
    async with raw_client(await start()) as raw:
        call = raw.open(message(bytes(5_000_000)))
        [reset] = await raw.until(lambda: raw.seen(ngh2.StreamReset, call))
        assert (await raw.status(call), reset.error_code) == (EXHAUSTED, ngh2.ErrorCode.NO_ERROR)


async def test_request_to_health_must_arrive(start, monkeypatch):
    monkeypatch.setattr(health, "_REQUEST_SECONDS", 0.05)
    async with raw_client(await start()) as raw:
        assert await raw.status(raw.open(path=CHECK)) == INVALID


@pytest.mark.parametrize("sent", [b"", b"PRI * HTTP/2.0\r\n", b"GET / HTTP/1.1\r\n\r\n"])
@pytest.mark.parametrize("has_tls", [False, True])
async def test_connection_with_no_handshake_is_closed(start, monkeypatch, tmp_path, sent, has_tls):
    monkeypatch.setattr(connections, "_FIRST_REQUEST_SECONDS", 0.1)
    pem = certificates(tmp_path)
    tls = {"tls_cert": pem.server_cert, "tls_key": pem.server_key} if has_tls else {}
    async with raw_client(await start(**tls)) as raw:
        raw.writer.write(sent)
        assert b"HTTP" not in await raw.until_closed()


async def test_only_the_grpc_port_offers_http2(start, tmp_path):
    pem = certificates(tmp_path)
    server = await start(tls_cert=pem.server_cert, tls_key=pem.server_key, http_port=0)
    context = ssl.create_default_context(cafile=pem.ca)
    context.set_alpn_protocols(["h2", "http/1.1"])
    for port, expected in ((server.port, "h2"), (server.http_port, None)):
        _, writer = await asyncio.open_connection("127.0.0.1", port, ssl=context)
        assert writer.get_extra_info("ssl_object").selected_alpn_protocol() == expected
        writer.transport.abort()


async def test_idle_connection_is_sent_away_and_a_busy_one_stays(start, desk, bound):
    bound("_IDLE_SECONDS", 0.2)
    server = await start()
    async with raw_client(server) as busy, raw_client(server) as idle:
        call = busy.open(invocation("wait"))
        await busy.round_trip()
        [closed] = await idle.until(lambda: idle.seen(ngh2.ConnectionClosed))
        assert closed.error_code == ngh2.ErrorCode.NO_ERROR
        desk.released.set()
        assert await busy.status(call) == 0
        assert not busy.seen(ngh2.GoAwayReceived)
        await busy.until(lambda: busy.seen(ngh2.GoAwayReceived))


async def test_caller_that_answers_no_ping_loses_its_calls(start, desk, bound, keepalive):
    bound("_PING_REPLY_SECONDS", 0.1)
    keepalive(0.1)
    async with raw_client(await start()) as raw:
        raw.open(invocation("wait"))
        raw.flush()
        await raw.until_closed()
        await eventually(lambda: desk.cancelled)


async def test_pings_are_welcome_between_responses_but_not_in_a_flood(start):
    async with raw_client(await start()) as raw:
        for _ in range(50):
            raw.h2.ping()
            await raw.round_trip()
        raw.writer.write(frame(PING, 0, bytes(8)) * 50)
        assert b"too_many_pings" in await raw.until_closed()


async def test_many_resets_move_a_client_on_and_spare_its_other_calls(start, desk, bound):
    bound("_MAX_RESETS", 30)
    async with raw_client(await start()) as raw:
        kept = raw.open(invocation("wait"))
        calls = [raw.open(invocation("wait")) for _ in range(31)]
        await raw.round_trip()
        await eventually(lambda: desk.began == 32)
        for call in calls:
            raw.h2.reset_stream(call)
        await raw.until(lambda: len(raw.seen(ngh2.GoAwayReceived)) == 2)
        desk.released.set()
        assert (await raw.status(kept), desk.cancelled) == (0, 31)


async def test_client_that_goes_on_resetting_is_expelled(start, desk, bound):
    bound("_MAX_RESETS", 30)
    bound("_MAX_STREAMS", 10)
    async with raw_client(await start(max_concurrent_calls=5)) as raw:
        for _ in range(100):
            call = raw.open(invocation("wait"))
            raw.flush()
            raw.h2.reset_stream(call)
        assert b"too_many_resets" in await raw.until_closed()


async def test_goaway_spares_a_call_that_crossed_it_and_runs_none_that_it_disowns(start, desk):
    async with raw_client(await start(max_connection_age=1)) as raw:
        first = raw.open(invocation("wait"))
        await raw.round_trip()
        # These two are made before the client knows of any GOAWAY, and sent when it suits.
        crossing, crossing_bytes = raw.open(invocation("wait")), raw.h2.data_to_send()
        _, late_bytes = raw.open(invocation("wait")), raw.h2.data_to_send()
        await raw.until(lambda: raw.seen(ngh2.PingReceived) and raw.seen(ngh2.GoAwayReceived))
        raw.writer.write(crossing_bytes + raw.h2.data_to_send() + late_bytes)
        await raw.until(lambda: len(raw.seen(ngh2.GoAwayReceived)) == 2)
        assert raw.seen(ngh2.GoAwayReceived)[1].last_stream_id == crossing
        desk.released.set()
        assert [await raw.status(first), await raw.status(crossing), desk.began] == [0, 0, 2]


async def test_stopping_server_lets_a_slow_reader_finish(desk):
    server = await Server(desk.app, port=0, transport="nghttp2").__aenter__()
    async with raw_client(server) as raw:
        call = raw.open(invocation("echo", text="x", times=1_000_000))
        await raw.until(lambda: raw.body(call))
        stopping = asyncio.create_task(server.__aexit__())
        await raw.until(lambda: raw.seen(ngh2.GoAwayReceived))
        assert await raw.take(call) == 0
    await stopping


FEW_DESCRIPTORS = """
import resource
from toolwire_tools.demo import app
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
"""


@pytest.mark.toolchain
def test_silent_connections_leave_room_for_a_caller(tmp_path):
    (tmp_path / "app.py").write_text(FEW_DESCRIPTORS)
    with serving(tmp_path / "app.py", "--transport", "nghttp2") as server, ExitStack() as silent:
        for _ in range(600):
            silent.enter_context(socket.create_connection(server.address.split(":")))
        with Client(server.address) as client:
            assert client.invoke("weather", {"city": "Oslo"})["temperature_c"] == 4
        assert "WARNING" not in server.log


WITHOUT_THE_EXTRA = """
import asyncio, sys
sys.modules["ngh2"] = None
from toolwire import App, Server, StartupError

async def main():
    async with Server(App("test"), port=0, transport="grpcio"):
        print("Served.")
    try:
        Server(App("test"), transport="nghttp2")
    except StartupError as error:
        print(error)

asyncio.run(main())
"""


@pytest.mark.toolchain
def test_default_needs_no_extra_and_nghttp2_names_it():
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_THE_EXTRA], text=True)
    assert printed.startswith("Served.")
    assert "The nghttp2 transport needs the fast extra" in printed
