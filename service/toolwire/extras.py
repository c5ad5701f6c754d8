"""The optional parts of the package, and whether they are installed."""

from importlib.util import find_spec
from typing import Literal

from toolwire.errors import StartupError

Extra = Literal["durable", "mcp", "web"]

# What each is for, and the modules that it brings.
_EXTRAS: dict[Extra, tuple[str, tuple[str, ...]]] = {
    "durable": ("A database", ("dbos",)),
    "mcp": ("Serving MCP", ("mcp",)),
    "web": ("Serving HTTP", ("starlette", "uvicorn", "watchfiles")),
}


def has_extra(extra: Extra) -> bool:
    return all(find_spec(module) for module in _EXTRAS[extra][1])


def require_extra(extra: Extra) -> None:
    if not has_extra(extra):
        raise StartupError(
            f"{_EXTRAS[extra][0]} needs the {extra} extra. "
            f'In your clone of Toolwire, run: pip install ".[{extra}]"'
        )
