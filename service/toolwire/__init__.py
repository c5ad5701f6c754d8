"""Typed Python tools and an agent loop, served over gRPC."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from toolwire.access.identity import Peer, Principal
    from toolwire.agents.definition import Agent
    from toolwire.app import App
    from toolwire.errors import StartupError, ToolError
    from toolwire.injection.factories import Inject
    from toolwire.rpc.server import Server
    from toolwire.tooling.context import ToolContext
    from toolwire.tooling.declaration import EmptyToolInput, Tool, tool

__all__ = [
    "Agent",
    "App",
    "EmptyToolInput",
    "Inject",
    "Peer",
    "Principal",
    "Server",
    "StartupError",
    "Tool",
    "ToolContext",
    "ToolError",
    "tool",
]

# Names load on first use, so that the core never imports gRPC and `toolwire --help` is quick.
_MODULES = {
    "Agent": "agents.definition",
    "App": "app",
    "EmptyToolInput": "tooling.declaration",
    "Inject": "injection.factories",
    "Peer": "access.identity",
    "Principal": "access.identity",
    "Server": "rpc.server",
    "StartupError": "errors",
    "Tool": "tooling.declaration",
    "ToolContext": "tooling.context",
    "ToolError": "errors",
    "tool": "tooling.declaration",
}

if not TYPE_CHECKING:  # Hidden from type checkers, which would otherwise accept any name.

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'toolwire' has no attribute {name!r}")
        return getattr(import_module(f"toolwire.{_MODULES[name]}"), name)
