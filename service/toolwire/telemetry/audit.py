"""One line for each tool call."""

import logging
import time
from json.encoder import encode_basestring_ascii as quoted

from toolwire.telemetry import logs

_logger = logging.getLogger("toolwire.audit")
_logger.addFilter(logs.add_ids)


def audit(subject: str, tenant: str, tool: str, outcome: str, seconds: float) -> None:
    """The fields are also on the log record, as the dict `audit`."""
    if not _logger.isEnabledFor(logging.INFO):
        return
    milliseconds = round(seconds * 1000, 2)
    # Quoted, so that a subject or a tool name cannot forge a field or a line.
    text = (
        f"subject={quoted(str(subject))} tenant={quoted(str(tenant))} tool={quoted(tool)} "
        f'outcome="{outcome}" duration_ms={milliseconds}'
    )
    fields = {
        "subject": subject,
        "tenant": tenant,
        "tool": tool,
        "outcome": outcome,
        "duration_ms": milliseconds,
    }
    # A LogRecord costs half as much again as the call, so none is made if nobody else would see it.
    if handler := logs.sole_handler(_logger):
        handler.write(time.time(), "INFO", _logger.name, text, fields)
    else:
        _logger.info("%s", text, extra={"audit": fields})
