"""The HTTP port: a JSON API, MCP and Studio. Only this file imports without the `web` extra."""

from importlib.util import find_spec

from toolwire.errors import StartupError


def require_web_extra() -> None:
    if not all(find_spec(name) for name in ("starlette", "uvicorn", "watchfiles")):
        raise StartupError(
            'Serving HTTP needs the web extra. In your clone of Toolwire, run: pip install ".[web]"'
        )
