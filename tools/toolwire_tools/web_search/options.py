"""Chooses the search provider."""

import os
from typing import Literal

from pydantic import SecretStr

from toolwire_tools.web_search.providers import PROVIDERS


class WebSearchOptions:
    """What is left out comes from the environment. It is all checked when the app starts.

    Args:
        provider: By default WEB_SEARCH_PROVIDER, else the first that has a key set, else Brave.
        api_key: By default BRAVE_API_KEY, TAVILY_API_KEY or SERPAPI_API_KEY.
        base_url: What goes before the API's path. By default WEB_SEARCH_BASE_URL, else its own.
        timeout: Seconds for a whole search, with all its pages.
    """

    def __init__(
        self,
        provider: Literal["brave", "tavily", "serpapi"] | None = None,
        api_key: str | SecretStr | None = None,
        base_url: str | None = None,
        *,
        timeout: float = 20,
    ) -> None:
        keys = {name: _variable(known.key_variable) for name, known in PROVIDERS.items()}
        # A key given here must not go to a provider only because that one's variable is set.
        implied = next((name for name, key in keys.items() if key and not api_key), "brave")
        self.provider = (provider or _variable("WEB_SEARCH_PROVIDER") or implied).lower()
        key = api_key.get_secret_value() if isinstance(api_key, SecretStr) else api_key
        self.api_key = SecretStr((key or keys.get(self.provider, "")).strip())
        self.base_url = base_url or _variable("WEB_SEARCH_BASE_URL") or None
        self.timeout = timeout


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()
