"""The `datetime` tool. An input is a format, then perhaps a line with a time zone."""

from datetime import UTC, datetime

from toolwire import ToolError
from toolwire_tools.dates import Clock, DateTimeInput, DateTimeTool

SEEDS = [
    b"dddd, MMMM d, yyyy 'at' hh:mm:ss.FFF tt zzz \\K \"g\"\nasia/kolkata",
    b"%Y-%m-%dT%H:%M:%SZ %-d %:z %% %c %s %e %j %P\nUTC-8",
    b"It's %H\nPacific Time",
    b"o\nTokio",
    b"%d",
    b"<4<'\\>>\n<3<a/>>",
]
MAX_BYTES = 300
SECONDS = 0.05

TOOL = DateTimeTool(Clock(lambda: datetime(2026, 4, 5, 15, 2, 7, 120_000, UTC)))


def check(data):
    pattern, _, zone = data.decode(errors="replace").partition("\n")
    try:
        output = TOOL.execute(DateTimeInput(format=pattern[:200], timezone=zone[:100]), None)
    except ToolError as error:
        if error.reason not in ("FORMAT_INVALID", "TIMEZONE_UNKNOWN"):
            raise
    else:
        assert datetime.fromisoformat(output.iso).timestamp() == 1775401327.12
        output.model_dump_json()
