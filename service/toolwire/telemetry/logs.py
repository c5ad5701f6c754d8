"""Log records that carry the trace, run and call ids."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

from toolwire.errors import Code, Failure
from toolwire.telemetry.spans import current_run_id, current_trace_id

_TEXT = "%(asctime)s %(levelname)s %(name)s: %(message)s"

current_call_id = ContextVar("current_call_id", default="")


def _add_ids(record: logging.LogRecord) -> bool:
    record.trace_id = current_trace_id()
    record.run_id = current_run_id.get()
    record.call_id = current_call_id.get()
    return True


logger = logging.getLogger("toolwire")
logger.addFilter(_add_ids)
_audit_logger = logging.getLogger("toolwire.audit")
_audit_logger.addFilter(_add_ids)


def audit(**fields: str | float) -> None:
    """Logs one tool call. The fields are also on the record, as `audit`."""
    if _audit_logger.isEnabledFor(logging.INFO):
        # Quoted, so that a subject or a tool name cannot forge a field or a line.
        text = " ".join(f"{name}={json.dumps(value)}" for name, value in fields.items())
        _audit_logger.info("%s", text, extra={"audit": fields})


def conceal(error: BaseException, code: Code, message: str) -> Failure:
    """Logs an unexpected exception, and returns a failure that does not repeat its text."""
    logger.error("%s", message, exc_info=error)
    failure = Failure(code, f"{message} The server's log has the details.")
    failure.__cause__ = error
    return failure


def log_to_stderr(level: str, format: str = "text") -> None:
    """Sets up logging for a process that Toolwire owns. The app's records get the ids too."""
    handler = logging.StreamHandler()
    handler.addFilter(_add_ids)
    handler.setFormatter(_JsonFormatter() if format == "json" else _TextFormatter(_TEXT))
    logging.basicConfig(level=level.upper(), handlers=[handler])
    # These log every URL and header, and either can hold a key.
    for name in ("httpx", "httpcore"):
        logging.getLogger(name).setLevel(logging.WARNING)


def _ids(record: logging.LogRecord) -> dict[str, str]:
    names = ("trace_id", "run_id", "call_id")
    return {name: value for name in names if (value := getattr(record, name))}


class _TextFormatter(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        ids = "".join(f" {name}={value}" for name, value in _ids(record).items())
        return super().formatMessage(record) + ids


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "audit", {}),
            **_ids(record),
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line)
