"""The `datetime` tool."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from toolwire import Tool, ToolContext, tool
from toolwire_tools.dates.patterns import format_moment
from toolwire_tools.dates.zones import find_zone

_DEFAULT_FORMAT = "yyyy-MM-ddTHH:mm:ssZ"


@dataclass(frozen=True)
class Clock:
    """Where the time comes from. `now` returns a datetime that has a time zone."""

    now: Callable[[], datetime] = lambda: datetime.now(UTC)


class DateTimeInput(BaseModel):
    timezone: str = Field(
        default="UTC",
        max_length=100,
        description="An IANA zone, such as Europe/Paris, or an offset, such as +05:30.",
    )
    format: str = Field(
        default=_DEFAULT_FORMAT,
        max_length=200,
        description=(
            "A .NET pattern, such as dddd, MMMM d, yyyy 'at' HH:mm, with other words in quotes; "
            "or a strftime pattern, such as %Y-%m-%d."
        ),
    )


class DateTimeOutput(BaseModel):
    formatted: str
    iso: str = Field(description="The same moment in ISO 8601, with the zone's offset.")
    timezone: str = Field(description="The zone's name, in its standard spelling.")


@tool(
    name="datetime", description="Gives the current date and time in a time zone.", read_only=True
)
class DateTimeTool(Tool[DateTimeInput, DateTimeOutput]):
    def __init__(self, clock: Clock = Clock()) -> None:
        self._clock = clock

    def execute(self, input: DateTimeInput, context: ToolContext) -> DateTimeOutput:
        zone = find_zone(input.timezone)
        now = self._clock.now()
        if now.utcoffset() is None:
            raise ValueError("Clock.now returned a datetime with no time zone. Give it a tzinfo.")
        moment = now.astimezone(zone)
        return DateTimeOutput(
            formatted=format_moment(moment, input.format or _DEFAULT_FORMAT),
            iso=moment.isoformat(),
            timezone=str(zone),
        )
