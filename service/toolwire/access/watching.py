"""Keeps a value in step with the files that it is made from."""

import codecs
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Generic, TypeVar

from toolwire.errors import StartupError
from toolwire.telemetry.logs import logger

T = TypeVar("T")

# Contents are compared, because a file can change and keep its size and its times.
_POLL_SECONDS = 1.0
# Half a file can be valid, so a change counts only once it has stood for this long.
_SETTLE_SECONDS = 1.0
_SETTLE_SECONDS_WHEN_ASKED = 0.2
_MAX_FILE_BYTES = 16 * 1024 * 1024

# What each file holds, or why one of them cannot be read.
_Snapshot = dict[Path, bytes] | str


class Watched(Generic[T]):
    """`current` is what `build` made of the last good contents.

    `build` raises a StartupError, with no secret in it, for contents that are not good.
    """

    def __init__(
        self,
        name: str,
        paths: Sequence[Path],
        build: Callable[[Mapping[Path, bytes]], T],
        *,
        missing_is_empty: bool = False,
    ) -> None:
        self._missing_is_empty = missing_is_empty
        self._name = name
        self._paths = paths
        self._build = build
        self._asked = threading.Event()
        self._stopped = threading.Event()
        self._seen = self._read()
        self.current = self._value_of(self._seen)

    @contextmanager
    def watching(self) -> Iterator[None]:
        # A thread of its own: a stalled disk holds up no call, and busy pools delay no reload.
        threading.Thread(target=self._watch, name=f"watching {self._name}", daemon=True).start()
        try:
            yield
        finally:
            self._stopped.set()
            self._asked.set()

    def reload(self) -> None:
        """Returns at once. The log gets the outcome, even if nothing has changed."""
        self._asked.set()

    def _watch(self) -> None:
        while not self._stopped.is_set():
            if is_asked := self._asked.wait(_POLL_SECONDS):
                self._asked.clear()
            snapshot = self._read()
            if is_asked or snapshot != self._seen:
                pause = _SETTLE_SECONDS_WHEN_ASKED if is_asked else _SETTLE_SECONDS
                if not self._stopped.wait(pause) and self._read() == snapshot:
                    self._adopt(snapshot)

    def _adopt(self, snapshot: _Snapshot) -> None:
        try:
            value = self._value_of(snapshot)
        except Exception as error:
            # Another error's text could quote a file.
            why = error.problems[0] if isinstance(error, StartupError) else type(error).__name__
            logger.error("Cannot reload %s, so the last good ones stay in use. %s", self._name, why)
        else:
            if self._read() != snapshot:  # `build` may have opened the files itself.
                return
            self.current = value
            logger.info("Reloaded %s.", self._name)
        self._seen = snapshot

    def _value_of(self, snapshot: _Snapshot) -> T:
        if isinstance(snapshot, str):
            raise StartupError(snapshot)
        return self._build(snapshot)

    def _read(self) -> _Snapshot:
        contents = {}
        for path in self._paths:
            try:
                if self._missing_is_empty and not path.exists():
                    contents[path] = b""
                    continue
                if not path.is_file():  # Opening a pipe would wait for ever.
                    return f"{path} is missing, or is not a file."
                with path.open("rb") as file:
                    data = file.read(_MAX_FILE_BYTES + 1)
            except OSError as error:
                return f"{path} cannot be read: {error.strerror}."
            if len(data) > _MAX_FILE_BYTES:
                return f"{path} is over the limit of {_MAX_FILE_BYTES:,} bytes."
            contents[path] = data.removeprefix(codecs.BOM_UTF8)
        return contents
