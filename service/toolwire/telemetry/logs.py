"""Log records that carry the trace, run and call ids."""

import logging
from contextvars import ContextVar

from toolwire.errors import Code, Failure
from toolwire.telemetry.spans import current_trace_id

current_call_id = ContextVar("current_call_id", default="")
current_run_id = ContextVar("current_run_id", default="")


def _add_ids(record: logging.LogRecord) -> bool:
    record.trace_id = current_trace_id()
    record.run_id = current_run_id.get()
    record.call_id = current_call_id.get()
    return True


logger = logging.getLogger("toolwire")
logger.addFilter(_add_ids)


def conceal(error: BaseException, code: Code, message: str) -> Failure:
    """Logs an unexpected exception, and returns a failure that does not repeat its text."""
    logger.error("%s", message, exc_info=error)
    failure = Failure(code, f"{message} The server's log has the details.")
    failure.__cause__ = error
    return failure


def log_to_stderr(level: str) -> None:
    """Sets up logging for a process that Toolwire owns. The app's records get the ids too."""
    handler = logging.StreamHandler()
    handler.addFilter(_add_ids)
    handler.setFormatter(_TextFormatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
    logging.basicConfig(level=level.upper(), handlers=[handler])
    # These log every URL and header, and either can hold a key.
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        ids = ((name, getattr(record, name)) for name in ("trace_id", "run_id", "call_id"))
        return super().formatMessage(record) + "".join(f" {k}={v}" for k, v in ids if v)
