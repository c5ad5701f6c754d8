"""Makes text from outside fit to be sent, stored and quoted."""

import json
from collections.abc import Iterable


def well_formed(text: str) -> str:
    """Replaces each half of a surrogate pair, which JSON and Python allow and UTF-8 does not.

    Text passes through here once, where it enters. From there on it can simply be encoded.
    """
    return text if str.isascii(text) else text.encode(errors="replace").decode()


def shorten(text: str, max_bytes: int, marker: str = "...") -> str:
    """Returns well-formed text of at most `max_bytes`, which ends in `marker` if it was cut."""
    text = well_formed(text)
    if len(encoded := text.encode()) <= max_bytes:
        return text
    return encoded[: max_bytes - len(marker)].decode(errors="ignore") + marker


def quote(text: str) -> str:
    """Quotes a caller's text for a message."""
    return repr(shorten(text[:100], 80))


def listing(names: Iterable[str], limit: int = 30) -> str:
    names = list(names)
    rest = f" and {len(names) - limit} more" if len(names) > limit else ""
    return ", ".join(names[:limit]) + rest or "none"


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
