"""OpenAI's Responses protocol. Nothing is stored there: each request carries the reasoning back."""

from collections.abc import Iterator

from toolwire.models.diagnosis import Complaint, failed
from toolwire.models.interface import (
    AssistantMessage,
    Message,
    ModelRequest,
    ToolCall,
    ToolResult,
    UserMessage,
)
from toolwire.models.media import AUDIO, IMAGES, Media, content_parts, split_media
from toolwire.models.protocol import (
    Json,
    Preset,
    Protocol,
    Reader,
    check_parts,
    openai_usage,
    string,
    suits_strict_mode,
    tool_call,
)
from toolwire.models.replay import Part, parts_of, pick, write_state

_REASONING = ("id", "summary", "content", "encrypted_content")
_FAILURES = {"max_output_tokens": "REPLY_TRUNCATED", "content_filter": "REFUSED"}


def _encode(request: ModelRequest, preset: Preset) -> Json:
    body: Json = {
        "input": [item for message in request.messages for item in _items(message, preset)],
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if request.instructions:
        body["instructions"] = request.instructions
    if request.tools:
        body["tools"] = [
            {
                "type": "function",
                "name": tool.name,
                "description": tool.description,
                "parameters": tool.input_schema,
                # Left out, it would be on.
                "strict": suits_strict_mode(tool.input_schema),
            }
            for tool in request.tools
        ]
    return body


def _items(message: Message, preset: Preset) -> Iterator[Json]:
    match message:
        case UserMessage():
            yield {"role": "user", "content": _content(message, preset.user_media_types)}
        case ToolResult(tool_call_id):
            output = _content(message, preset.media_types)
            yield {"type": "function_call_output", "call_id": tool_call_id, "output": output}
        case AssistantMessage():
            # The API refuses reasoning unless the item that followed it comes next.
            reasoning: list[Json] = []
            for part, data in parts_of(message, preset.name):
                if part is None:
                    reasoning.append({"type": "reasoning"} | pick(data, *_REASONING))
                else:
                    yield from reasoning
                    yield _item(part, data)
                    reasoning = []


def _content(message: UserMessage | ToolResult, accepted: frozenset[str]) -> str | list[Json]:
    return content_parts(*split_media(message, accepted), _media_part, "input_text")


def _media_part(media: Media) -> Json:
    if media.media_type in IMAGES:
        return {"type": "input_image", "image_url": media.url, "detail": "auto"}
    if media.media_type in AUDIO:
        return {"type": "input_audio", "audio_url": media.url}
    return {"type": "input_file", "filename": media.filename, "file_data": media.url}


def _item(part: str | ToolCall, data: Json) -> Json:
    if isinstance(part, ToolCall):
        call = {"call_id": part.id, "name": part.name, "arguments": part.arguments_json}
        return {"type": "function_call"} | call | pick(data, "id")
    item = {"type": "message", "role": "assistant", "content": part} | pick(data, "id", "phase")
    if "id" in item:
        content = [{"type": "output_text", "text": part, "annotations": []}]
        item |= {"status": "completed", "content": content}
    return item


class _Reader(Reader):
    def __init__(self, preset: Preset) -> None:
        super().__init__(preset)
        self._items: list[Json] = []

    def add(self, event: Json) -> str:
        match event.get("type", "error" if "error" in event else ""):
            case "response.output_text.delta":
                return string(event["delta"])
            case "response.output_item.done":
                self._items.append(event["item"])
            case "response.completed" | "response.incomplete" | "response.failed" as kind:
                self._end(event["response"], kind.removeprefix("response."))
            case "error":
                raise Complaint(event)
        return ""

    def _end(self, response: Json, status: str) -> None:
        self.usage = openai_usage(response.get("usage") or {}, "input_tokens", "output_tokens")
        if status == "failed":
            raise Complaint(response.get("error"))
        self.response_id, self.response_model = response.get("id", ""), response.get("model", "")
        self._items = response.get("output") or self._items
        self.finish_reason = (response.get("incomplete_details") or {}).get("reason") or status
        self.ended = True

    def message(self) -> AssistantMessage:
        if self.finish_reason != "completed":
            raise self.incomplete(_FAILURES.get(self.finish_reason))
        check_parts(self._items)
        reasoning = [item for item in self._items if item["type"] == "reasoning"]
        # An id sends the provider looking for the item's reasoning, so they go back together.
        is_sealed = bool(reasoning) and all(item.get("encrypted_content") for item in reasoning)
        kept = ("id", "phase") if is_sealed else ("phase",)
        texts, calls, parts = [], [], []
        for item in self._items:
            if item["type"] == "reasoning" and is_sealed:
                parts.append(Part(kind="reasoning", data=pick(item, *_REASONING)))
            elif item["type"] == "function_call":
                calls.append(tool_call(item["name"], item["arguments"], item.get("call_id")))
                parts.append(Part(kind="call", data=pick(item, *kept)))
            elif item["type"] == "message":
                if any(piece["type"] == "refusal" for piece in item["content"]):
                    raise failed("REFUSED")
                texts.append("".join(piece.get("text", "") for piece in item["content"]))
                parts.append(Part(kind="text", length=len(texts[-1]), data=pick(item, *kept)))
        return AssistantMessage("".join(texts), tuple(calls), write_state(self.preset.name, parts))


RESPONSES = Protocol("/responses", _encode, _Reader, result_only_media=AUDIO)
