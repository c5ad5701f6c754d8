"""Server-sent events, with the two liberties that llama.cpp takes.

It may leave out the blank line after its last event, and older builds report a failure in an
`error:` field. A parser that follows the standard drops both.
"""

from collections.abc import Iterator


class EventParser:
    """Gives each event's data. Every protocol repeats the event's name inside it."""

    def __init__(self) -> None:
        self._unfinished: list[bytes] = []
        self._after_cr = False
        self._data: list[bytes] = []

    def feed(self, chunk: bytes) -> Iterator[str]:
        if self._after_cr:
            chunk = chunk.removeprefix(b"\n")
        self._after_cr = chunk.endswith(b"\r")
        if b"\r" in chunk:
            chunk = chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        *lines, rest = chunk.split(b"\n")
        if lines and self._unfinished:
            lines[0] = b"".join([*self._unfinished, lines[0]])
            self._unfinished = []
        if rest:
            self._unfinished.append(rest)
        for line in lines:
            if line.startswith((b"data:", b"\xef\xbb\xbfdata:")):
                self._data.append(line.partition(b":")[2])
            elif line.startswith(b"error:"):
                self._data.append(b'{"error":%b}' % line[6:])
            elif not line and self._data:
                data, self._data = b"\n".join(self._data).strip(), []
                if data:
                    yield data.decode(errors="replace")

    def finish(self) -> Iterator[str]:
        """The event that was under way when the stream ended. It may be a part of one."""
        return self.feed(b"\n\n\n")
