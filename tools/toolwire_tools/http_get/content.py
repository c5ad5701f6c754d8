"""Turns a response's bytes into text."""

import asyncio
import re
from dataclasses import dataclass

import webencodings  # type: ignore[import-untyped]

from toolwire import ToolError
from toolwire_tools.http_get.markup import declared_charset, readable_text
from toolwire_tools.messages import quote

_DECODED_AT_ONCE = 64 * 1024
_HTML = ("text/html", "application/xhtml+xml")
# Servers use these for files that they know nothing about, so the bytes decide.
_UNLABELLED = ("", "application/octet-stream", "binary/octet-stream")
_TEXT_TYPE = re.compile(
    r"text/.+|.+\+(json|xml|yaml)|application/(x-)?"
    r"(json.*|ndjson|xml|yaml|toml|csv|sql|sh|javascript|ecmascript|www-form-urlencoded)"
)
# What the WHATWG's sniffing standard calls binary data bytes.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")


@dataclass(frozen=True)
class Page:
    url: str
    status: int
    media_type: str
    charset: str
    body: bytes
    cut: bool


def require_text_type(media_type: str, status: int) -> None:
    if media_type not in _UNLABELLED and not _TEXT_TYPE.fullmatch(media_type):
        raise _binary(media_type, status)


async def text_of(page: Page, max_chars: int) -> tuple[str, bool]:
    """Returns at most `max_chars` of text, and whether the page has more."""
    unlabelled = page.media_type in _UNLABELLED
    is_html = page.media_type in _HTML or (
        unlabelled and re.match(rb"(?i)\s*<(!doctype html|html)", page.body[:1024]) is not None
    )
    text = await _decode(page, is_html)
    start = text[:1024]
    if "\0" in start or (unlabelled and (_CONTROL.search(start) or "\ufffd" in start)):
        raise _binary(page.media_type, page.status)
    text, unread = await readable_text(text, max_chars) if is_html else (text, False)
    return text[:max_chars], page.cut or unread or len(text) > max_chars


async def _decode(page: Page, is_html: bool) -> str:
    """As browsers do: by the byte-order mark, else the header, else the page, else as UTF-8."""
    encoding = webencodings.lookup(page.charset)
    if encoding is None:
        declaration = re.match(rb"""<\?xml[^>]*encoding=["']([\w-]+)""", page.body[:200])
        label = declaration[1].decode() if declaration else ""
        encoding = webencodings.lookup(label or (declared_charset(page.body) if is_html else ""))
        # A declaration that could be read as ASCII is not in UTF-16.
        if encoding is None or encoding.name.startswith("utf-16"):
            encoding = webencodings.UTF8
    decoder = webencodings.IncrementalDecoder(encoding, errors="replace")
    pieces = []
    try:
        for start in range(0, len(page.body), _DECODED_AT_ONCE):
            pieces.append(decoder.decode(page.body[start : start + _DECODED_AT_ONCE]))
            await asyncio.sleep(0)  # Most codecs are slow to replace a bad byte.
        return "".join([*pieces, decoder.decode(b"", final=not page.cut)])
    except UnicodeError:  # ISO-2022-JP gives up on an escape sequence that does not end.
        raise _binary(page.media_type, page.status) from None


def _binary(media_type: str, status: int) -> ToolError:
    return ToolError(
        f"The response (HTTP {status}, {quote(media_type or 'no type')}) is binary. "
        "Only HTML, JSON and other text can be fetched.",
        reason="CONTENT_NOT_TEXT",
    )
