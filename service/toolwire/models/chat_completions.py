"""OpenAI's Chat Completions protocol, streamed."""

import json
import os
from dataclasses import dataclass, field, replace
from typing import Any

import httpx
from httpx_sse import aconnect_sse

from toolwire.errors import Code, Failure
from toolwire.models.interface import Model, ModelReply, ModelRequest, TextListener
from toolwire.models.messages import (
    AssistantMessage,
    Message,
    ToolCall,
    ToolResult,
    Usage,
    UserMessage,
)

_DEFAULT_URL = "https://api.openai.com/v1"


class ChatCompletionsModel(Model):
    provider = "openai-chat"

    def __init__(self, name: str) -> None:
        self.name = name
        self._base_url = (os.environ.get("OPENAI_BASE_URL") or _DEFAULT_URL).rstrip("/")
        self._key = os.environ.get("OPENAI_API_KEY", "").strip()
        self._client: httpx.AsyncClient | None = None

    def check(self) -> None:
        if not self._key and self._base_url == _DEFAULT_URL:
            raise Failure(Code.MODEL_KEY_MISSING, "Set OPENAI_API_KEY on the server.")

    def span_attributes(self) -> dict[str, Any]:
        url = httpx.URL(self._base_url)
        return super().span_attributes() | {
            "gen_ai.provider.name": "openai",
            "gen_ai.request.stream": True,
            "server.address": url.host,
            "server.port": url.port or (443 if url.scheme == "https" else 80),
        }

    async def respond(self, request: ModelRequest, on_text: TextListener) -> ModelReply:
        self._client = self._client or httpx.AsyncClient(timeout=120)
        headers = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        url, body = f"{self._base_url}/chat/completions", self._body(request)
        reply = _Reply()
        try:
            async with aconnect_sse(
                self._client, "POST", url, headers=headers, json=body
            ) as source:
                if not source.response.is_success:
                    raise _failed(f"The model's server answered {source.response.status_code}.")
                async for event in source.aiter_sse():
                    if event.data not in ("", "[DONE]") and (text := reply.add(event.json())):
                        await on_text(text)
        except (httpx.HTTPError, ValueError) as error:
            raise _failed(f"The request to the model failed ({type(error).__name__}).") from None
        return reply.finish()

    def _body(self, request: ModelRequest) -> dict[str, Any]:
        system = [{"role": "system", "content": request.instructions}] * bool(request.instructions)
        body: dict[str, Any] = {
            "model": self.name,
            "messages": [*system, *map(_encode, request.messages)],
            "stream": True,
            "stream_options": {"include_usage": True},
        }
        if request.tools:
            functions = (
                {"name": t.name, "description": t.description, "parameters": t.input_schema}
                for t in request.tools
            )
            body["tools"] = [{"type": "function", "function": f} for f in functions]
        return body

    async def aclose(self) -> None:
        if client := self._client:
            self._client = None
            await client.aclose()


def _failed(message: str) -> Failure:
    return Failure(Code.MODEL_FAILED, message)


def _encode(message: Message) -> dict[str, Any]:
    match message:
        case UserMessage(text):
            return {"role": "user", "content": text}
        case ToolResult(tool_call_id, content):
            return {"role": "tool", "tool_call_id": tool_call_id, "content": content}
        case AssistantMessage(text, calls):
            if not calls:
                return {"role": "assistant", "content": text}
            encoded = [_encode_call(call) for call in calls]
            return {"role": "assistant", "content": text or None, "tool_calls": encoded}


def _encode_call(call: ToolCall) -> dict[str, Any]:
    # Some servers parse the arguments of past calls, and refuse a request if they cannot.
    try:
        is_object = isinstance(json.loads(call.arguments_json), dict)
    except (ValueError, RecursionError):
        is_object = False
    function = {"name": call.name, "arguments": call.arguments_json if is_object else "{}"}
    return {"id": call.id, "type": "function", "function": function}


@dataclass
class _PartialCall:
    index: int | None
    id: str
    name: str = ""
    arguments: list[str] = field(default_factory=list)


class _Reply:
    """Puts a reply together from its chunks."""

    def __init__(self) -> None:
        self._text: list[str] = []
        self._calls: list[_PartialCall] = []
        self._usage = Usage()
        self._finish_reason = self._id = self._model = ""

    def add(self, chunk: dict[str, Any]) -> str:
        if chunk.get("error"):
            raise _failed("The model's server reported an error in the middle of its reply.")
        self._id = chunk.get("id") or self._id
        self._model = chunk.get("model") or self._model
        if usage := chunk.get("usage"):
            cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
            self._usage = Usage(usage["prompt_tokens"], usage["completion_tokens"], cached)
        choice = (chunk.get("choices") or [{}])[0]
        self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = choice.get("delta") or {}
        for piece in delta.get("tool_calls") or ():
            call, function = self._call_for(piece), piece.get("function") or {}
            call.name = call.name or function.get("name") or ""
            call.arguments.append(function.get("arguments") or "")
        self._text.append(delta.get("content") or "")
        return self._text[-1]

    def _call_for(self, piece: dict[str, Any]) -> _PartialCall:
        index, call_id = piece.get("index"), piece.get("id") or ""
        for call in reversed(self._calls):
            if call.index == index and call_id in ("", call.id):
                return call
        self._calls.append(_PartialCall(index, call_id))
        return self._calls[-1]

    def finish(self) -> ModelReply:
        if self._finish_reason not in ("stop", "tool_calls", "function_call"):
            cause = self._finish_reason or "the stream was cut"
            raise _failed(f"The model's reply is not complete ({cause}).")
        calls = [ToolCall(call.name, "".join(call.arguments)) for call in self._calls]
        calls = [replace(c, id=p.id or c.id) for c, p in zip(calls, self._calls, strict=True)]
        return ModelReply(
            message=AssistantMessage("".join(self._text), tuple(calls)),
            usage=self._usage,
            finish_reason=self._finish_reason,
            response_id=self._id,
            response_model=self._model,
        )
