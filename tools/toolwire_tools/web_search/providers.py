"""How each search API is asked, and how its replies are read."""

import html
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from toolwire_tools.messages import refusal

_MAX_TEXT = 2000


class SearchResult(BaseModel):
    title: str
    url: str
    snippet: str = Field(description="Plain text. It may be empty.")


@dataclass(frozen=True, kw_only=True, repr=False)  # It holds the key.
class Request:
    """A POST if it has a body, else a GET."""

    path: str
    parameters: dict[str, str | int] = field(default_factory=dict)
    headers: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any] | None = None


class Provider(ABC):
    name: str
    key_variable: str
    base_url: str
    max_pages: int

    @abstractmethod
    def request(self, key: str, query: str, wanted: int, page: int) -> Request:
        """`wanted` is the number of results on all pages together. Pages count from 0."""

    @abstractmethod
    def read(self, reply: Any) -> tuple[list[SearchResult], bool]:
        """Returns the results, and whether another page may follow."""

    @abstractmethod
    def fault(self, status: int, reply: Any) -> tuple[int, str]:
        """Returns the provider's own words, and the status that the reply amounts to.

        That is 200 for success, 401 for a bad key, 402 for a spent quota and 429 for throttling.
        """


class Brave(Provider):
    name = "Brave"
    key_variable = "BRAVE_API_KEY"
    base_url = "https://api.search.brave.com"
    max_pages = 10

    def request(self, key: str, query: str, wanted: int, page: int) -> Request:
        if len(query.split()) > 50:
            raise refusal("QUERY_INVALID", "The query has more than 50 words. Shorten it.")
        return Request(
            path="/res/v1/web/search",
            # The offset counts pages, so every page asks for the same count.
            parameters={
                "q": query,
                "count": min(wanted, 20),
                "offset": page,
                "text_decorations": "false",
            },
            headers={"X-Subscription-Token": key},
        )

    def read(self, reply: Any) -> tuple[list[SearchResult], bool]:
        results = _results(_at(reply, "web", "results"), "url", "description")
        more = _at(reply, "query", "more_results_available")
        return results, len(results) >= 20 if more is None else bool(more)

    def fault(self, status: int, reply: Any) -> tuple[int, str]:
        meanings = {"SUBSCRIPTION_TOKEN_INVALID": 401, "QUOTA_LIMITED": 402}
        code = _text(_at(reply, "error", "code"))
        return meanings.get(code, status), _text(_at(reply, "error", "detail"))


class Tavily(Provider):
    name = "Tavily"
    key_variable = "TAVILY_API_KEY"
    base_url = "https://api.tavily.com"
    max_pages = 1

    def request(self, key: str, query: str, wanted: int, page: int) -> Request:
        return Request(
            path="/search",
            headers={"Authorization": f"Bearer {key}", "Content-Type": "application/json"},
            body={"query": query, "max_results": min(wanted, 20)},
        )

    def read(self, reply: Any) -> tuple[list[SearchResult], bool]:
        return _results(_at(reply, "results"), "url", "content"), False

    def fault(self, status: int, reply: Any) -> tuple[int, str]:
        return 402 if status in (432, 433) else status, _text(_at(reply, "detail", "error"))


class SerpApi(Provider):
    name = "SerpApi"
    key_variable = "SERPAPI_API_KEY"
    base_url = "https://serpapi.com"
    max_pages = 7  # Each is billed. Google's pages often hold fewer than their ten results.

    def request(self, key: str, query: str, wanted: int, page: int) -> Request:
        return Request(
            path="/search",
            parameters={"engine": "google", "q": query, "start": 10 * page, "api_key": key},
        )

    def read(self, reply: Any) -> tuple[list[SearchResult], bool]:
        results = _results(_at(reply, "organic_results"), "link", "snippet")
        return results, len(results) >= 10 or bool(_at(reply, "serpapi_pagination", "next"))

    def fault(self, status: int, reply: Any) -> tuple[int, str]:
        words, state = _text(_at(reply, "error")), _at(reply, "search_metadata", "status")
        # A search with no hits has an error too, but its state is Success.
        if status == 200 and (state == "Error" or (words and state != "Success")):
            return 500, words
        return 402 if status == 429 and "run out of searches" in words else status, words


PROVIDERS: dict[str, Provider] = {"brave": Brave(), "tavily": Tavily(), "serpapi": SerpApi()}


def _results(items: Any, url_key: str, snippet_key: str) -> list[SearchResult]:
    if not isinstance(items, list | None):
        raise ValueError("The results are not a list.")
    return [
        SearchResult(
            title=_plain(item.get("title")), url=url, snippet=_plain(item.get(snippet_key))
        )
        for item in items or ()
        if (url := _text(_at(item, url_key)))
    ]


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _text(value: Any) -> str:
    """All of a reply's text is read here. A snippet can be cut inside a surrogate pair."""
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""


def _plain(value: Any) -> str:
    """Removes highlighting and entities. An HTML parser would also eat the <int> of vector<int>."""
    text = re.sub(r"(?i)</?(?:strong|b|em|i|mark)>", "", _text(value))
    text = re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)
    return " ".join(re.sub(r"(?i)<br ?/?>", " ", text).split())[:_MAX_TEXT]
