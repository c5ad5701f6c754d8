"""What a user writes to mount an MCP server, and its checked form."""

import itertools
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Unpack
from urllib.parse import urlsplit

from toolwire.errors import StartupError
from toolwire.tooling.decorator import Policy, options_from
from toolwire.tooling.definition import ToolOptions, policy_problems


class McpTools:
    """Stands in a list of tools for those of an MCP server. Needs the mcp extra.

    Any other keyword is an option of `@tool`, and holds for each of them.

    Args:
        url: Where the server speaks streamable HTTP.
        command: In place of a URL, the program to start and its arguments.
        headers: Sent with each request to the URL.
        env: Variables for the command, which otherwise gets only a few, such as PATH and HOME.
        include: The server's names of the tools to mount, if not all.
        prefix: Goes before each tool's name.
    """

    def __init__(
        self,
        *,
        url: str | None = None,
        command: Sequence[str | os.PathLike[str]] | None = None,
        headers: Mapping[str, str] | None = None,
        env: Mapping[str, str] | None = None,
        include: Collection[str] | None = None,
        prefix: str = "",
        **options: Unpack[Policy],
    ) -> None:
        self._url = url
        self._command = command
        self._headers = dict(headers or {})
        self._env = dict(env or {})
        self._include = include if isinstance(include, str | None) else list(include)
        self._prefix = prefix
        self._options = options

    def __repr__(self) -> str:
        """Names the server, without any part of its address that may be a secret."""
        if self._url:
            return f"McpTools({_shown_url(str(self._url))})"
        words = self._command.split() if isinstance(self._command, str) else self._command
        return f"McpTools({' '.join(_shown_words([str(word) for word in words or ()]))})"


def _shown_url(url: str) -> str:
    if not (parts := re.match(r"(\w+://)(?:[^/]*@)?([^/?#]*)([^?#]*)", url.strip())):
        return "url=..."
    is_usual = re.fullmatch(r"(/(mcp|api|sse|v\d+))*/?", parts[3])
    return parts[1] + parts[2] + (parts[3] if is_usual else "/...")


def _shown_words(command: list[str]) -> Iterator[str]:
    """The program, and the script, module or package that it runs."""
    yield from command[:1]
    for before, word in itertools.pairwise(command[:3]):
        if not (before in ("-m", "-y") or re.fullmatch(r"-[my]|[^:=]+\.(py|[cm]?js|ts)", word)):
            return
        yield word


@dataclass(frozen=True, kw_only=True, repr=False)
class McpServer:
    name: str
    url: str
    command: Sequence[str]
    headers: Mapping[str, str]
    env: Mapping[str, str]
    include: Collection[str] | None
    prefix: str
    options: ToolOptions


def define_server(source: McpTools) -> McpServer:
    """Raises a StartupError for a mistake in what the user wrote. It does not connect."""
    name = repr(source)
    options = options_from(name, source._options)
    if faults := [*_faults(source), *policy_problems(name, options)]:
        raise StartupError(*faults)
    if options.name or options.description or options.default_services:
        raise StartupError(
            f"{name} takes its tools as the server lists them. Use prefix= to rename."
        )
    return McpServer(
        name=name,
        url=str(source._url or "").strip(),
        command=[os.fspath(word) for word in source._command or ()],
        headers={header: value.strip() for header, value in source._headers.items()},
        env=source._env,
        include=source._include,
        prefix=source._prefix,
        options=options,
    )


def _faults(source: McpTools) -> Iterator[str]:
    url, command, where = source._url, source._command, repr(source)
    if bool(url) == bool(command):
        yield f"{where} needs either url= or command=."
    elif url and not _is_http(str(url).strip()):
        yield f"{where} needs a URL such as http://127.0.0.1:9000/mcp."
    elif command and (
        isinstance(command, str) or not all(isinstance(w, str | os.PathLike) for w in command)
    ):
        yield f"{where} needs its command as a list of strings, such as ['npx', '-y', 'server']."
    elif (url and source._env) or (command and source._headers):
        yield f"{where} has an option that it cannot use. A URL takes headers=, a command env=."
    for name, value in source._headers.items():
        if not (isinstance(value, str) and re.fullmatch(r"[ -~]+", value.strip())):
            yield f"{where}'s header {name!r} must be a line of ASCII text that is not empty."
    for name, value in source._env.items():
        if not isinstance(value, str):
            yield f"{where}'s variable {name!r} must be a string."
    if isinstance(source._include, str):
        yield f"{where} has one string as include. Write include=[{source._include!r}]."
    if not (isinstance(source._prefix, str) and re.fullmatch(r"[A-Za-z0-9_-]*", source._prefix)):
        yield f"{where} has the prefix {source._prefix!r}. Use letters, digits, '_' and '-'."


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
