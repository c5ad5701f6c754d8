"""A network that a test can break."""

import asyncio
from contextlib import asynccontextmanager, suppress


class Relay:
    """Passes connections on to a server. `answered` is all that the server has sent."""

    def __init__(self, target):
        self.address = ""
        self.answered = bytearray()
        self._target = target
        self._writers = []
        self._frozen = []
        self._refusals = 0

    def cut(self, refusals=0):
        """Drops every connection, and then this many new ones."""
        self._refusals = refusals
        for writer in self._writers:
            writer.close()

    def freeze(self):
        """The present connections stay open, and carry nothing more."""
        self._frozen = list(self._writers)

    async def accept(self, reader, writer):
        if self._refusals:
            self._refusals -= 1
            writer.close()
            return
        answers, requests = await asyncio.open_connection(*self._target.split(":"))
        await asyncio.gather(
            self._pump(reader, requests, bytearray()), self._pump(answers, writer, self.answered)
        )

    async def _pump(self, reader, writer, record):
        self._writers.append(writer)
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                if writer not in self._frozen:
                    writer.write(data)
                    record += data


@asynccontextmanager
async def relaying(target):
    relay = Relay(target)
    async with await asyncio.start_server(relay.accept, "127.0.0.1", 0) as server:
        relay.address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        try:
            yield relay
        finally:
            relay.cut()


@asynccontextmanager
async def refusing():
    """Yields an address that ends each connection, and a list of those that the caller gave up."""
    failures = []

    async def refuse(reader, writer):
        with suppress(OSError):
            writer.write_eof()
            await reader.read()
        writer.close()
        failures.append(writer)

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as server:
        yield f"127.0.0.1:{server.sockets[0].getsockname()[1]}", failures
