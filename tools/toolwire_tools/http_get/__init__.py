"""The `http_get` tool."""

import asyncio

from pydantic import BaseModel, Field

from toolwire import Tool, ToolContext, ToolError, tool
from toolwire_tools.http_get.options import HttpGetOptions, Resolver

__all__ = ["HttpGetInput", "HttpGetOptions", "HttpGetOutput", "HttpGetTool", "Resolver"]


class HttpGetInput(BaseModel):
    url: str = Field(
        max_length=8000, description="An address that starts with https:// or http://."
    )
    max_chars: int = Field(
        default=2000, ge=1, le=200_000, description="The most characters of text to return."
    )


class HttpGetOutput(BaseModel):
    url: str = Field(description="The address after any redirects.")
    status: int = Field(description="The HTTP status, which may be an error such as 404.")
    content_type: str = Field(description="The media type, such as text/html.")
    text: str
    truncated: bool = Field(description="Whether there is more than this text.")


@tool(
    name="http_get",
    description=(
        "Fetches a URL, with no login or cookies. HTML comes back as readable text; JSON and "
        "plain text come back unchanged. If the text is truncated, raise max_chars."
    ),
    read_only=True,
)
class HttpGetTool(Tool[HttpGetInput, HttpGetOutput]):
    def __init__(
        self,
        options: HttpGetOptions = HttpGetOptions(),  # noqa: B008
        resolver: Resolver = Resolver(),  # noqa: B008
    ) -> None:
        self._options = options
        self._resolver = resolver

    async def execute(self, input: HttpGetInput, context: ToolContext) -> HttpGetOutput:
        # Loaded on first use, so that an app's start-up does not pay for their libraries.
        from toolwire_tools.http_get.content import text_of
        from toolwire_tools.http_get.fetching import fetch

        try:
            async with asyncio.timeout(self._options.timeout):
                page = await fetch(input.url, self._options, self._resolver)
                text, truncated = await text_of(page, input.max_chars)
        except TimeoutError:
            raise ToolError(
                f"The page took more than {self._options.timeout:g} s. Try another, or try later.",
                reason="FETCH_TIMED_OUT",
                status="DEADLINE_EXCEEDED",
            ) from None
        return HttpGetOutput(
            url=page.url,
            status=page.status,
            content_type=page.media_type,
            text=text,
            truncated=truncated,
        )
