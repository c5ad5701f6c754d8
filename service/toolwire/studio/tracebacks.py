"""The exceptions that errors hide from callers, kept for Studio under `toolwire dev`."""

import logging
import sysconfig
import traceback
from collections import deque
from pathlib import Path

from toolwire.redaction import without_secrets
from toolwire.telemetry.logs import logger
from toolwire.text import shorten, well_formed

_MOST_KEPT = 100
_MOST_BYTES = 50_000
_TOOLWIRE = Path(__file__).parents[1]
_PYTHON = Path(sysconfig.get_path("stdlib"))


class Tracebacks(logging.Handler):
    """Only `toolwire dev` adds one to the logger. No setting does, so `serve` never has one."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self._latest = deque[tuple[str, str]](maxlen=_MOST_KEPT)

    @classmethod
    def kept(cls) -> "Tracebacks | None":
        return next((handler for handler in logger.handlers if isinstance(handler, cls)), None)

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and (error := record.exc_info[1]):
            self._latest.appendleft((record.getMessage(), describe(error)))

    def behind(self, message: str) -> str:
        """An error's message repeats the line that was logged, which names its call or its run."""
        return next((text for logged, text in list(self._latest) if logged in message), "")


def describe(error: BaseException) -> str:
    """A traceback that begins in the app's own code. The terminal has all of it."""
    error = without_secrets(error)
    frames = error.__traceback__
    while frames and _is_machinery(frames.tb_frame.f_code.co_filename):
        frames = frames.tb_next
    text = "".join(traceback.format_exception(type(error), error, frames))
    return shorten(well_formed(text), _MOST_BYTES)


def _is_machinery(filename: str) -> bool:
    path = Path(filename)
    is_standard = path.is_relative_to(_PYTHON) and "site-packages" not in path.parts
    return filename.startswith("<frozen") or is_standard or path.is_relative_to(_TOOLWIRE)
