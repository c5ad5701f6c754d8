"""The tools, over the Model Context Protocol. Only this file imports without the `mcp` extra."""

from importlib.util import find_spec

from toolwire.errors import StartupError


def require_mcp_extra() -> None:
    if not find_spec("mcp"):
        raise StartupError(
            'Serving MCP needs the mcp extra. In your clone of Toolwire, run: pip install ".[mcp]"'
        )
