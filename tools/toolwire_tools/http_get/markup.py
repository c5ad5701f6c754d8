"""Reads HTML as a person would see it."""

import asyncio
import re
from collections.abc import Mapping

from lxml import etree  # type: ignore[import-untyped]

_CHUNK = 4096
# The parser searches all open elements at each end tag, so a deeper page would hold up the server.
_MAX_DEPTH = 2000
# The parser does not know that these are empty, and puts what follows inside them.
_EMPTY = {"embed", "source", "track", "wbr"}
_UNSEEN = {"script", "style", "template", "noscript", "svg", "iframe", "noembed", "noframes"}
_PARAGRAPHS = {"title", "p", "pre", "blockquote", "table", "hr", "h1", "h2", "h3", "h4", "h5", "h6"}
_LINES = {
    *("address", "article", "aside", "br", "caption", "dd", "details", "div", "dl", "dt"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "legend", "li", "main"),
    *("nav", "ol", "option", "section", "summary", "tr", "ul"),
}


def declared_charset(body: bytes) -> str:
    """The label in the page's own <meta>, if it has one."""
    root = etree.fromstring(body[: 4 * _CHUNK] + b"<p>", etree.HTMLParser(encoding="iso-8859-1"))
    for meta in () if root is None else root.iter("meta"):
        if label := meta.get("charset"):
            return str(label)
        found = re.search(r"""(?i)charset\s*=\s*["']?([\w:.-]+)""", meta.get("content", ""))
        if found and meta.get("http-equiv", "").lower() == "content-type":
            return found[1]
    return ""


async def readable_text(html: str, max_chars: int) -> tuple[str, bool]:
    """Returns the text, and whether some of the page was left unread."""
    reader = _Reader()
    parser = etree.HTMLParser(target=reader, encoding="utf-8")
    source = html.encode() or b" "
    for start in range(0, len(source), _CHUNK):
        parser.feed(source[start : start + _CHUNK])
        if reader.length > max_chars or reader.depth > _MAX_DEPTH:
            return str(parser.close()), True
        await asyncio.sleep(0)  # Other calls run, and the time limit can end this one.
    return str(parser.close()), False


class _Reader:
    """Receives the parser's events. No tree is built, so depth costs no recursion."""

    def __init__(self) -> None:
        self.length = 0
        self.depth = 0
        self._parts: list[str] = []
        # What goes before the next text, if any comes.
        self._breaks = 0
        self._gap = ""
        self._unseen_depth = 0
        self._pre_depth = 0
        self._cells = 0

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self.depth += 1
        if self._unseen_depth or tag in _UNSEEN or ("hidden" in attributes and tag not in _EMPTY):
            self._unseen_depth += 1
            return
        self._edge(tag)
        self._pre_depth += tag == "pre"
        if tag == "li":
            self._gap = "- "
        elif tag == "tr":
            self._cells = 0
        elif tag in ("td", "th"):
            if self._cells:
                self._write("|")
            self._cells += 1
            self._gap = " "
        elif tag == "sup":  # Else 10<sup>6</sup> would read as 106.
            self._gap += "^"

    def end(self, tag: str) -> None:
        self.depth -= 1
        if self._unseen_depth:
            self._unseen_depth -= 1
            return
        self._edge(tag)
        self._pre_depth -= tag == "pre"
        if tag in ("td", "th", "button"):
            self._gap = " "
        elif tag in ("li", "sup"):
            self._gap = self._gap.removesuffix("- ").removesuffix("^")

    def data(self, text: str) -> None:
        if self._unseen_depth:
            return
        if self._pre_depth:
            self._write(text.lstrip("\r\n") if self._breaks else text)
            return
        if text[:1].isspace():
            self._gap = self._gap or " "
        if words := text.split():
            self._write(" ".join(words))
            self._gap = " " if text[-1].isspace() else ""

    def close(self) -> str:
        return "".join(self._parts)

    def _edge(self, tag: str) -> None:
        self._breaks = max(self._breaks, 2 if tag in _PARAGRAPHS else int(tag in _LINES))

    def _write(self, text: str) -> None:
        gap = self._gap.lstrip() if self._breaks or not self.length else self._gap
        part = ("\n" * self._breaks if self.length else "") + gap + text
        self._parts.append(part)
        self.length += len(part)
        self._breaks, self._gap = 0, ""
