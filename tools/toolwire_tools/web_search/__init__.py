"""The `web_search` tool."""

from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints

from toolwire import Tool, ToolContext, tool
from toolwire_tools.web_search.client import SearchClient, open_search_client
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


@tool(
    name="web_search",
    description="Searches the web, and gives each result's title, URL and a snippet.",
    read_only=True,
    default_services=[open_search_client],
)
class WebSearchTool(Tool[WebSearchInput, WebSearchOutput]):
    def __init__(self, client: SearchClient) -> None:
        self._client = client

    async def execute(self, input: WebSearchInput, context: ToolContext) -> WebSearchOutput:
        return WebSearchOutput(results=await self._client.search(input.query, input.max_results))
