"""Three small tools: one as a class, two as functions."""

from datetime import UTC, datetime

from pydantic import BaseModel, Field

from toolwire import EmptyToolInput, Tool, ToolContext, ToolError, tool

CITIES = {
    "Lisbon": (21.5, "sunny"),
    "London": (12.0, "light rain"),
    "New York": (15.5, "windy"),
    "Oslo": (4.0, "snow showers"),
    "Paris": (18.0, "partly cloudy"),
    "São Paulo": (27.0, "thunderstorms"),
    "Tokyo": (19.5, "clear"),
}
_BY_KEY = {city.casefold(): city for city in CITIES}


class WeatherInput(BaseModel):
    city: str = Field(min_length=1, max_length=100, description="A city's name, such as Paris.")


class WeatherOutput(BaseModel):
    city: str
    temperature_c: float = Field(description="In degrees Celsius.")
    conditions: str
    source: str = Field(description="Where the figures come from.")


@tool(
    name="weather",
    description="Gives a city's weather, from fixed demo data and not from a forecast.",
    read_only=True,
)
class WeatherTool(Tool[WeatherInput, WeatherOutput]):
    async def execute(self, input: WeatherInput, context: ToolContext) -> WeatherOutput:
        if (city := _BY_KEY.get(input.city.strip().casefold())) is None:
            raise ToolError(
                f"The demo data has no {input.city!r}. It has {', '.join(CITIES)}.",
                reason="CITY_NOT_FOUND",
                status="NOT_FOUND",
            )
        temperature, conditions = CITIES[city]
        return WeatherOutput(
            city=city, temperature_c=temperature, conditions=conditions, source="fixed demo data"
        )


class ServerTime(BaseModel):
    utc: datetime


@tool(read_only=True)
async def server_time(input: EmptyToolInput) -> ServerTime:
    """Gives the server's current time, in UTC."""
    return ServerTime(utc=datetime.now(UTC))


class TextStats(BaseModel):
    characters: int
    words: int
    lines: int


@tool(read_only=True)
async def text_stats(text: str) -> TextStats:
    """Counts the characters, words and lines of a text."""
    if not text.strip():
        raise ToolError("The text is blank. Give some text to count.", reason="TEXT_BLANK")
    return TextStats(characters=len(text), words=len(text.split()), lines=len(text.splitlines()))
