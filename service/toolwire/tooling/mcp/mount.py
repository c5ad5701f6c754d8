"""Makes tools of those that an MCP server lists. Needs the mcp extra."""

import asyncio
import re
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import mcp_types as types
from pydantic import BaseModel, Field, ValidationError

from toolwire.errors import Code, Failure, Problems, StartupError, ToolError
from toolwire.injection.scopes import Scope
from toolwire.schema.external_schema import BadSchema
from toolwire.schema.files import File, is_media_type
from toolwire.schema.json_schema import SchemaInput, SchemaOutput
from toolwire.schema.output import Serialiser
from toolwire.telemetry.logs import logger
from toolwire.text import listing
from toolwire.tooling.definition import ToolContext, ToolDefinition, name_key, name_problem
from toolwire.tooling.mcp.connection import Connection, Unreachable
from toolwire.tooling.mcp.declaration import McpServer


class Mount:
    """One server, for as long as an app is open."""

    def __init__(self, server: McpServer) -> None:
        self._server = server
        self._connection = Connection(server)
        self._listed: list[types.Tool] = []
        self._fault = ""

    async def open(self) -> None:
        """A server that cannot be reached is reported by `tools`, with the app's other mistakes."""
        try:
            self._listed = await self._connection.list_tools()
        except Unreachable as error:
            self._fault = f"{self._server.name} cannot be reached: {error}."

    async def close(self) -> None:
        await self._connection.close()

    def tools(self, locked: Collection[str] | None) -> list[ToolDefinition]:
        """Those that are locked, or all if that is None."""
        if self._fault:
            raise StartupError(self._fault)
        server, problems = self._server, Problems()
        offered = {each.name: each for each in self._listed}
        tools, left_out = [], []
        for own_name in offered if server.include is None else dict.fromkeys(server.include):
            name = server.prefix + re.sub(r"[^A-Za-z0-9_-]", "_", str(own_name))
            if own_name not in offered:
                problems.add(f"{server.name} has no tool {own_name!r}. It has: {listing(offered)}.")
            elif locked is not None and name_key(name) not in locked:
                left_out.append(name)
            else:
                with problems.gathering():
                    tools.append(self._define(name, offered[own_name]))
        problems.raise_if_any()
        if left_out:
            message = "%s has tools that are left out until `toolwire proto` locks them: %s."
            logger.warning(message, server.name, listing(left_out))
        return tools

    def _define(self, name: str, listed: types.Tool) -> ToolDefinition:
        owner, fix = (
            f"The tool {listed.name!r} of {self._server.name}",
            "Leave it out with include=.",
        )
        if name_problem(owner, name):
            raise StartupError(f"{owner} would have a name that is not 1 to 64 letters long. {fix}")
        schema = listed.output_schema
        try:
            input = SchemaInput(listed.input_schema)
            output = Serialiser(McpResult) if schema is None else SchemaOutput(schema)
        except BadSchema as error:
            raise StartupError(
                f"{owner} has a schema that cannot be used: {error}. {fix}"
            ) from None

        async def handler(input: Any, context: ToolContext, scope: Scope) -> Any:
            result = await self._connection.call(listed.name, input, context)
            content = _content_of(result)
            if result.is_error:
                message = self._connection.without_secrets(content["text"])
                raise ToolError(message or f"{name} failed.", reason="MCP_TOOL_FAILED")
            if not isinstance(output, SchemaOutput):
                return content | {"files": _files_of(result, name)}
            if "structured_content" not in result.model_fields_set:
                message = f"{name} has an output schema, but its server sent no structured content."
                raise Failure(Code.TOOL_EXECUTION_FAILED, message, reason="OUTPUT_INVALID")
            await asyncio.to_thread(output.check, result.structured_content)
            return result.structured_content

        # The server's hints are not read: only the app may say that a call is safe to repeat.
        description = (listed.description or "").strip() or listed.title or listed.name
        return ToolDefinition(
            name=name,
            description=description,
            options=replace(self._server.options, name=name, description=description),
            input=input,
            output=output,
            handler=handler,
        )


class Link(BaseModel):
    """A resource that the server can give."""

    uri: str
    name: str
    description: str


class McpResult(BaseModel):
    """What an MCP tool that has no output schema gives back."""

    text: str = Field(description="Each block of text, with a line break between two.")
    files: list[File]
    links: list[Link]
    structured: Any = Field(
        None, description="The structured content, if any.", exclude_if=lambda value: value is None
    )


def _content_of(result: types.CallToolResult) -> dict[str, Any]:
    """All but the files."""
    texts, links = [], []
    for block in result.content:
        part: Any = block.resource if block.type == "resource" else block
        if block.type == "resource_link":
            links.append(
                {"uri": part.uri, "name": part.name, "description": part.description or ""}
            )
        elif hasattr(part, "text"):
            texts.append(part.text)
    return {"text": "\n".join(texts), "links": links, "structured": result.structured_content}


def _files_of(result: types.CallToolResult, tool_name: str) -> list[File]:
    files = []
    for block in result.content:
        match block.resource if block.type == "resource" else block:
            case types.BlobResourceContents(blob=data, mime_type=media_type, uri=name):
                pass
            case types.ImageContent() | types.AudioContent() as part:
                data, media_type, name = part.data, part.mime_type, ""
            case _:
                continue
        if not (media_type and is_media_type(media_type)):
            media_type = "application/octet-stream"
        try:
            files.append(File(data, media_type, name))  # type: ignore[arg-type]
        except ValidationError:
            message = f"The server of {tool_name} sent a file whose data is not base64."
            raise Failure(Code.TOOL_EXECUTION_FAILED, message, reason="OUTPUT_INVALID") from None
    return files
