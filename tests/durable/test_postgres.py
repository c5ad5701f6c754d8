"""What only a database on the other side of a network can do."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress

import pytest

from tests.support import bodies
from toolwire import App, Server, StartupError

pytestmark = pytest.mark.toolchain


@contextmanager
def losing_replies(port):
    """A relay that lets each commit of new events through, and cuts the line before its reply."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", port)) as database, suppress(OSError):
                self.has_events = self.is_cut = False
                threading.Thread(target=self.relay_replies, args=[database], daemon=True).start()
                while data := self.request.recv(65536):
                    self.has_events |= relay.is_on and b"INSERT INTO toolwire_events" in data
                    self.is_cut = self.has_events and b"COMMIT" in data
                    database.sendall(data)

        def relay_replies(self, database):
            with suppress(OSError):
                while (data := database.recv(65536)) and not self.is_cut:
                    self.request.sendall(data)
                relay.cuts += self.is_cut
                self.request.shutdown(socket.SHUT_RDWR)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads, relay.is_on, relay.cuts = True, False, 0
        threading.Thread(target=relay.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield relay
        finally:
            relay.shutdown()


async def test_commit_whose_reply_is_lost_is_not_made_twice(postgres, open_shop, floor):
    with losing_replies(postgres.port) as relay:
        url = postgres.new_database().replace(f":{postgres.port}/", f":{relay.server_address[1]}/")
        async with open_shop(database=url) as runs:
            floor.hold("plan")
            run_id = await runs.start("charge pack", conversation_id="c")
            relay.is_on = True
            floor.release()
            assert await runs.answer(run_id) == "Done: charge-1 pack-1"
            assert len(bodies(await runs.events(run_id), "turn_started")) == 3
            assert len((await runs.call("GetConversation", conversation_id="c")).messages) == 6
    assert relay.cuts >= 3
    assert len(floor.steps("charge")) == 1


async def test_wrong_password_is_named_and_not_shown(postgres):
    url = f"postgresql://toolwire:hunter2@127.0.0.1:{postgres.port}/postgres"
    with pytest.raises(StartupError, match="password authentication failed") as raised:
        await Server(App("test"), port=0, database=url).__aenter__()
    assert "hunter2" not in str(raised.value)
