"""A model that a provider serves over HTTP."""

import asyncio
import json
import math
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import SplitResult, urlsplit

from toolwire.errors import StartupError
from toolwire.models.diagnosis import Complaint
from toolwire.models.interface import (
    AssistantMessage,
    MissingKeyError,
    Model,
    ModelError,
    ModelReply,
    ModelRequest,
    TextListener,
    UserMessage,
)
from toolwire.models.media import (
    FileRefusedError,
    refused_media_types,
    require_shown,
    true_media_type,
)
from toolwire.models.presets import PRESETS
from toolwire.models.protocol import Json, Preset
from toolwire.models.replay import replayable
from toolwire.schema.files import File
from toolwire.telemetry.logs import logger
from toolwire.text import listing

if TYPE_CHECKING:
    from toolwire.models.transport import Transport

# The members of a request that the loop depends on.
_RESERVED = {"model", "stream", "messages", "input", "system", "instructions", "tools", "n"}
_HEADER_NAME = re.compile(r"[A-Za-z0-9_.-]+")
_HEADER_VALUE = re.compile(r"[!-~]+( +[!-~]+)*")


class ProviderModel(Model):
    """The model that "provider/name" means, with options of its own.

    Args:
        base_url: Replaces the provider's _BASE_URL variable and its usual URL.
        api_key: Replaces the provider's _API_KEY variable. "" sends no key.
        timeout: The most seconds that the provider may stay silent.
        max_output_tokens: The most tokens in one reply, sent under the name the provider knows.
        settings: More members for each request's body, in the provider's own words.
        headers: More headers for each request.
        max_reply_bytes: The most that is read of one response.
        prompt_caching: Whether Anthropic is asked to cache the prompt. By default it is, for a
            request with tools at Anthropic's own URL.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        timeout: float = 120,
        max_output_tokens: int | None = None,
        settings: Mapping[str, Any] | None = None,
        headers: Mapping[str, str] | None = None,
        max_reply_bytes: int = 64 * 1024 * 1024,
        prompt_caching: bool | None = None,
    ) -> None:
        self._model = model
        self.provider, _, self.name = str(model).partition("/")
        self._given_url = base_url
        self._given_key = api_key
        self._timeout = timeout
        self._max_output_tokens = max_output_tokens
        self._settings = dict(settings or {})
        self._headers = dict(headers or {})
        self._max_reply_bytes = max_reply_bytes
        self._prompt_caching = prompt_caching
        self._learned: Json = {}
        # Connections belong to the event loop that opened them.
        self._transports: dict[asyncio.AbstractEventLoop, Transport] = {}

    @property
    def _preset(self) -> Preset:
        return PRESETS[self.provider]

    @cached_property
    def _base_url(self) -> str:
        variable = os.environ.get(f"{self._preset.variables}_BASE_URL")
        return str(self._given_url or variable or self._preset.base_url).strip().rstrip("/")

    @cached_property
    def _url(self) -> SplitResult:
        base = urlsplit(self._base_url)
        return base._replace(path=base.path.rstrip("/") + self._preset.protocol.path)

    @property
    def _key(self) -> str:
        variable = os.environ.get(f"{self._preset.variables}_API_KEY", "")
        return (variable if self._given_key is None else self._given_key).strip()

    def _faults(self) -> Iterator[str]:
        """No fault quotes the URL, the key or a header's value."""
        if self.provider not in PRESETS or not self.name.strip():
            yield (
                f"the model is {self._model!r}. Pass a Model, or write provider/name "
                f"with one of these providers: {', '.join(PRESETS)}."
            )
            return
        if not _is_base_url(self._base_url):
            yield (
                f"{self._model} needs a base URL that starts with http:// or https:// and holds "
                f"no password. Set {self._preset.variables}_BASE_URL, or pass base_url."
            )
        if not isinstance(self._given_key, str | None):
            yield "api_key must be a str."
        if not isinstance(self._prompt_caching, bool | None):
            yield "prompt_caching must be True, False or None."
        elif self._prompt_caching and not self._preset.cache_settings:
            yield f"prompt_caching is for anthropic models. Remove it from {self._model}."
        numbers = {"timeout": self._timeout, "max_reply_bytes": self._max_reply_bytes}
        if self._max_output_tokens is not None:
            numbers["max_output_tokens"] = self._max_output_tokens
        for name, value in numbers.items():
            if not (isinstance(value, int | float) and 0 < value < math.inf):
                yield f"the model's {name} is {value!r}, but must be a positive number."
        for name in sorted(_RESERVED.intersection(self._settings)):
            yield f"Toolwire sets {name!r} itself. Remove it from the model's settings."
        try:
            json.dumps(self._settings, allow_nan=False)
        except (TypeError, ValueError):
            yield "the model's settings must be JSON values."
        for name, text in self._headers.items():
            if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(str(text))):
                yield f"the model's header {name!r} must be one line of ASCII."

    def check(self) -> None:
        preset, key = self._preset, self._key
        source = f"{preset.variables}_API_KEY" if self._given_key is None else "api_key"
        if key and not _HEADER_VALUE.fullmatch(key):
            raise MissingKeyError(f"The server's {source} holds characters that no key has.")
        is_needed = preset.needs_key == "always" or (
            preset.needs_key == "at_own_url" and self._base_url == preset.base_url
        )
        if is_needed and not key and self._given_key is None:
            raise MissingKeyError(f"Set {source} on the server, to use {self._model}.")

    def span_attributes(self) -> dict[str, Any]:
        known = {
            "gen_ai.provider.name": self._preset.span_name or self.provider,
            "gen_ai.request.stream": True,
            "gen_ai.request.max_tokens": self._max_output_tokens,
            "gen_ai.request.temperature": self._settings.get("temperature"),
            "server.address": self._url.hostname,
            "server.port": self._url.port or (443 if self._url.scheme == "https" else 80),
        }
        return super().span_attributes() | {k: v for k, v in known.items() if v is not None}

    async def respond(self, request: ModelRequest, on_text: TextListener) -> ModelReply:
        require_shown(self._model, _required_files(request), self._preset.user_media_types)
        return await self._ask(self._preset, request, on_text)

    async def _ask(
        self, preset: Preset, request: ModelRequest, on_text: TextListener
    ) -> ModelReply:
        body, reader = self._body(preset, request), preset.protocol.reader(preset)
        try:
            pending: Json | None = body
            while pending:
                await self._connect().exchange(self._all_headers(), pending, reader, on_text)
                pending = reader.resume(body)
            if text := reader.held_text():
                await on_text(text)
            return reader.reply()
        except Complaint as complaint:
            error = complaint.explain(self._secrets())
            if error.reason == "REQUEST_REJECTED" and self._learn(complaint, body):
                return await self._ask(preset, request, on_text)
            refused = _refused_media(complaint, request) & preset.media_types
            if lost := [f for f in _required_files(request) if true_media_type(f) in refused]:
                cause = f"The provider says that this model takes no {true_media_type(lost[0])}."
                error = FileRefusedError(self._model, lost[0], cause)
            elif refused:
                logger.warning("%s takes no %s, so it is described.", self._model, listing(refused))
                fewer = replace(preset, media_types=preset.media_types - refused)
                return await self._ask(fewer, request, on_text)
        except ModelError as failure:
            error = failure
        # Raised out here, so that the provider's own words are not chained to it.
        error.usage = reader.usage
        raise error

    def _body(self, preset: Preset, request: ModelRequest) -> Json:
        messages = list(replayable(request.messages, preset.call_id_pattern))
        body = preset.protocol.encode(replace(request, messages=messages), preset)
        if self._max_output_tokens:
            body[preset.max_tokens_field] = self._max_output_tokens
        if preset.cache_settings and self._caches(request):
            body |= preset.cache_settings
        return {"model": self.name, "stream": True} | body | self._learned | self._settings

    def _caches(self, request: ModelRequest) -> bool:
        if self._prompt_caching is not None:
            return self._prompt_caching
        # Writing to the cache costs extra, which the turn after a tool call earns back.
        # A gateway may refuse a member that it does not know.
        return bool(request.tools) and self._base_url == self._preset.base_url

    def _learn(self, complaint: Complaint, sent: Json) -> bool:
        """Takes up the preset's fallback if it answers the complaint and has not been tried."""
        words, settings = self._preset.fallback or ("", {})
        untried = any(sent.get(k) != v and k not in self._settings for k, v in settings.items())
        if helps := untried and words in complaint.text.lower():
            self._learned = settings
        return helps

    def _all_headers(self) -> dict[str, str]:
        headers, name = dict(self._preset.protocol.headers), self._preset.key_header
        if key := self._key:
            headers[name] = f"Bearer {key}" if name == "authorization" else key
        return headers | {name.lower(): str(value) for name, value in self._headers.items()}

    def _secrets(self) -> list[str]:
        others = " ".join([*map(str, self._headers.values()), self._url.query])
        return [self._key, *(word for word in re.split(r"[ &=]", others) if len(word) >= 8)]

    def _connect(self) -> "Transport":
        if (loop := asyncio.get_running_loop()) not in self._transports:
            from toolwire.models.transport import Transport

            url = self._url.geturl()
            self._transports[loop] = Transport(url, self._timeout, self._max_reply_bytes)
        return self._transports[loop]

    async def aclose(self) -> None:
        if transport := self._transports.pop(asyncio.get_running_loop(), None):
            await transport.aclose()


def require_takes(model: Model, files: Sequence[File]) -> None:
    """Raises `FileRefusedError` if that is known without a request."""
    # A subclass, like any model of the user's own, may convert files itself.
    if type(model) is ProviderModel:
        require_shown(model._model, files, model._preset.user_media_types)


def _required_files(request: ModelRequest) -> list[File]:
    """Those that are still in the request, since a model that wraps this one may drop some."""
    messages = (each for each in request.messages if isinstance(each, UserMessage))
    return [file for each in messages for file in each.files if file in request.required_files]


def _refused_media(complaint: Complaint, request: ModelRequest) -> set[str]:
    """The media types in the request that the model turns out not to take.

    They are not remembered, since a caller's own words can turn up in a complaint.
    """
    if complaint.is_in_stream:
        return set()
    messages = (each for each in request.messages if not isinstance(each, AssistantMessage))
    sent = {true_media_type(file) for message in messages for file in message.files}
    return sent & refused_media_types(complaint.text)


def _is_base_url(text: str) -> bool:
    try:
        url = urlsplit(text)
        is_http = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        return False
    return is_http and "@" not in url.netloc and text.isprintable() and " " not in text


def resolve_model(model: str | Model, owner: str) -> Model:
    """Raises a StartupError with every mistake in a provider's name and options."""
    resolved = model if isinstance(model, Model) else ProviderModel(model)
    if isinstance(resolved, ProviderModel) and (faults := list(resolved._faults())):
        raise StartupError(*(f"{owner}: {fault}" for fault in faults))
    return resolved
