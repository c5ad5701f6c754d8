"""What each provider protocol supplies, and the settings in which its servers differ."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sized
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from pydantic_core import from_json

from toolwire.models.diagnosis import failed, too_large
from toolwire.models.interface import (
    AssistantMessage,
    ModelError,
    ModelReply,
    ModelRequest,
    ToolCall,
    Usage,
)
from toolwire.models.media import IMAGES

Json = dict[str, Any]

# What reading an event of the wrong shape raises.
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, RecursionError)
# An event is parsed, and a reply put together, with no pause for other calls.
_MAX_EVENT_LENGTH = 24 * 1024 * 1024
_MAX_STRUCTURE_LENGTH = 4 * 1024 * 1024
_MAX_CONTAINERS = 200_000
_MAX_PARTS = 10_000
_STRICT_KEYWORDS = {"type", "description", "title", "enum", "const", "anyOf", "items"}
_STRICT_KEYWORDS |= {"properties", "required", "additionalProperties"}
# Well inside the limits of OpenAI's strict mode.
_STRICT_DEPTH = 5
_STRICT_NAMES = 100


class Reader(ABC):
    """Puts one reply together from the events of its stream."""

    def __init__(self, preset: "Preset") -> None:
        self.preset = preset
        self.usage = Usage()
        self.response_id = self.response_model = ""
        # Set once all the content has come. After it, a broken stream loses only the usage.
        self.finish_reason = ""
        self.ended = False

    @abstractmethod
    def add(self, event: Json) -> str:
        """Returns the text that the event adds. Raises `Complaint` for an error event."""

    @abstractmethod
    def message(self) -> AssistantMessage:
        """Raises `ModelError` unless the finish reason is that of a complete reply."""

    def add_done(self) -> None:
        """Takes the `[DONE]` that closes a stream."""
        self.ended = True

    def held_text(self) -> str:
        """The text that `add` has held back, once the stream is over."""
        return ""

    def resume(self, body: Json) -> Json | None:
        """If the provider paused the reply to `body`, the request for the rest of it.

        The reader then takes that request's events too.
        """
        return None

    def incomplete(self, reason: str | None) -> ModelError:
        """The failure for a finish reason. One that is not known is not tried again."""
        is_a_word = re.fullmatch(r"[A-Za-z_: ]{1,64}", self.finish_reason)
        is_named = is_a_word and reason in (None, "STREAM_CUT")
        return failed(reason or "REPLY_INCOMPLETE", self.finish_reason if is_named else "")

    def read(self, data: str, *, may_be_partial: bool = False) -> str:
        if self.ended:
            return ""
        if data == "[DONE]":
            self.add_done()
            return ""
        check_size(data)
        try:
            return string(self.add(_parse(data)))
        except _MALFORMED:
            if may_be_partial:
                return ""
            raise failed("REPLY_INVALID", "an event cannot be read") from None

    def reply(self) -> ModelReply:
        if not self.finish_reason:
            raise failed("STREAM_CUT")
        with assembling():
            return ModelReply(
                message=self.message(),
                usage=self.usage,
                finish_reason=string(self.finish_reason),
                response_id=str(self.response_id),
                response_model=str(self.response_model),
            )


@dataclass(frozen=True)
class Protocol:
    path: str
    # The request's body, bar the model's name and the user's settings.
    encode: Callable[[ModelRequest, "Preset"], Json]
    reader: Callable[["Preset"], Reader]
    headers: Mapping[str, str] = field(default_factory=dict)
    # The media types that have a place only in a tool's result.
    result_only_media: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Preset:
    """One provider: where it is, and how it departs from its protocol."""

    name: str
    protocol: Protocol
    base_url: str
    # The stem of its _BASE_URL and _API_KEY variables.
    variables: str
    # Its `gen_ai.provider.name`, where OpenTelemetry's conventions have another.
    span_name: str = ""
    needs_key: Literal["always", "at_own_url", "never"] = "always"
    key_header: str = "authorization"
    max_tokens_field: str = "max_tokens"
    call_id_pattern: str = r".{1,40}"
    has_strict_mode: bool = False
    # The files that it takes as parts of their own.
    media_types: frozenset[str] = IMAGES
    # Words of a 400, and the settings with which the request is then sent again.
    fallback: tuple[str, Json] | None = None
    # What a request's body needs, where the provider caches a prompt only when asked.
    cache_settings: Json | None = None
    # The rest concern Chat Completions alone.
    takes_stream_options: bool = True
    echoed_fields: tuple[str, ...] = ()
    needs_reasoning_content: bool = False
    needs_answer_after_results: bool = False

    @property
    def user_media_types(self) -> frozenset[str]:
        return self.media_types - self.protocol.result_only_media


@contextmanager
def assembling() -> Iterator[None]:
    """Turns what a reply of the wrong shape raises into `REPLY_INVALID`."""
    try:
        yield
    except _MALFORMED:
        raise failed("REPLY_INVALID", "its parts do not fit together") from None


def _parse(event: str) -> Any:
    try:
        return from_json(event)
    except ValueError:
        # Slower, but it takes half a surrogate pair, at which a piece of text may end.
        return json.loads(event)


def check_size(event: str) -> None:
    if len(event) <= _MAX_CONTAINERS:
        return
    if len(event) > _MAX_EVENT_LENGTH:
        raise too_large(f"an event of more than {_MAX_EVENT_LENGTH:,} characters")
    structure, _ = without_strings(event)
    if len(structure) > _MAX_STRUCTURE_LENGTH:
        raise too_large(f"an event with more than {_MAX_STRUCTURE_LENGTH:,} characters of syntax")
    if structure.count("[") + structure.count("{") > _MAX_CONTAINERS:
        raise too_large(f"an event with more than {_MAX_CONTAINERS:,} arrays and objects")


def without_strings(text: str) -> tuple[str, str]:
    """What JSON has outside its strings, and what to put before the text that continues it."""
    text = text.replace("\\\\", "").replace('\\"', "")
    # Past so many quotes, the rest counts as outside.
    parts = text.split('"', _MAX_STRUCTURE_LENGTH // 4)
    return "".join(parts[::2]), '"' * (len(parts) % 2 == 0) + "\\" * text.endswith("\\")


def check_parts(parts: Sized) -> None:
    if len(parts) > _MAX_PARTS:
        raise too_large(f"more than {_MAX_PARTS:,} tool calls or other parts")


def string(value: object) -> str:
    """A member that should be text. Null counts as empty."""
    if not isinstance(value, str | None):
        raise TypeError("Expected text.")
    return value or ""


def count(value: object) -> int:
    """A number of tokens, or 0 for anything else."""
    return int(value) if isinstance(value, int | float) and 0 < value < 2**40 else 0


def openai_usage(usage: Json, input_name: str, output_name: str) -> Usage:
    """OpenAI's two protocols count alike, under different names."""
    input, output = count(usage.get(input_name)), count(usage.get(output_name))
    cache = usage.get(f"{input_name}_details") or {}
    reasoning = count((usage.get(f"{output_name}_details") or {}).get("reasoning_tokens"))
    # Gemini and xAI leave reasoning out of the output, but bill it, and have it in the total.
    if total := count(usage.get("total_tokens")):
        output = max(output, total - input)
    elif reasoning > output:
        output += reasoning
    return Usage(
        input_tokens=input,
        output_tokens=output,
        cached_input_tokens=count(
            cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens")
        ),
        reasoning_tokens=min(reasoning, output),
        cache_write_tokens=min(count(cache.get("cache_write_tokens")), input),
    )


def tool_call(name: object, arguments: object, id: object) -> ToolCall:
    """Some servers leave out the id, or send the arguments as an object."""
    text = string(arguments) if isinstance(arguments, str | None) else json.dumps(arguments)
    return ToolCall(string(name), text, str(id)) if id else ToolCall(string(name), text)


def suits_strict_mode(schema: Mapping[str, Any]) -> bool:
    """Whether OpenAI's strict mode can enforce a schema just as it is.

    Strict mode wants every field required and every object closed. Rewriting a schema to suit it
    would take defaults and dicts away from the model, so no schema is rewritten.
    """
    names, pending = 0, [(schema, 1)]
    while pending:
        node, depth = pending.pop()
        if depth > _STRICT_DEPTH or not _suits(node):
            return False
        fields = node.get("properties", {})
        names += len(fields) + len(node.get("enum", ()))
        inner = [*fields.values(), *node.get("anyOf", ())]
        inner += [node["items"]] if "items" in node else []
        pending += [(child, depth + 1) for child in inner]
    return names <= _STRICT_NAMES


def _suits(node: object) -> bool:
    if not isinstance(node, Mapping) or not _STRICT_KEYWORDS.issuperset(node):
        return False
    if node.get("type") == "object":
        fields = set(node.get("properties", ()))
        is_closed = node.get("additionalProperties") is False
        return is_closed and bool(fields) and fields == set(node.get("required", ()))
    return isinstance(node.get("type"), str) or "anyOf" in node
