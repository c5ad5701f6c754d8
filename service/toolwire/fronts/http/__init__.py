"""The HTTP front: a JSON API, MCP and Studio. It needs the `web` extra."""
