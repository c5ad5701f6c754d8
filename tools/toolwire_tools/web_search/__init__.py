"""The `web_search` tool."""

from collections.abc import AsyncIterator
from typing import Annotated, Protocol

from pydantic import BaseModel, Field, StringConstraints

from toolwire import Tool, ToolContext, tool
from toolwire_tools.web_search.options import WebSearchOptions
from toolwire_tools.web_search.providers import SearchResult

__all__ = ["WebSearchInput", "WebSearchOptions", "WebSearchOutput", "WebSearchTool"]


class WebSearchInput(BaseModel):
    query: Annotated[str, StringConstraints(strip_whitespace=True)] = Field(
        min_length=1, max_length=400, description="A few keywords, as for a search engine."
    )
    max_results: int = Field(default=5, ge=1, le=50, description="The most results to return.")


class WebSearchOutput(BaseModel):
    results: list[SearchResult] = Field(description="Best first. Empty if nothing matches.")


class Searcher(Protocol):
    async def search(self, query: str, wanted: int) -> list[SearchResult]: ...


async def open_searcher(options: WebSearchOptions | None = None) -> AsyncIterator[Searcher]:
    # Loaded here, so that an app with no search does not pay for its libraries.
    from toolwire_tools.web_search.client import open_client

    async with open_client(options or WebSearchOptions()) as client:
        yield client


@tool(
    name="web_search",
    description="Searches the web, and gives each result's title, URL and a snippet.",
    read_only=True,
    default_services=[open_searcher],
)
class WebSearchTool(Tool[WebSearchInput, WebSearchOutput]):
    def __init__(self, searcher: Searcher) -> None:
        self._searcher = searcher

    async def execute(self, input: WebSearchInput, context: ToolContext) -> WebSearchOutput:
        return WebSearchOutput(results=await self._searcher.search(input.query, input.max_results))
