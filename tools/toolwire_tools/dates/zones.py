"""Finds a time zone from the way that someone wrote it."""

import difflib
import re
import unicodedata
from datetime import UTC, timedelta, timezone, tzinfo
from functools import cache
from importlib import resources
from zoneinfo import ZoneInfo

from toolwire_tools.messages import quote, refusal

_OFFSET = re.compile(r"(?:utc|gmt)?_?([-+])_?([0-9]{1,2})(?::?([0-9]{2}))?")
# Only ever suggested: most abbreviations stand for several zones, or for half of a year.
_ABBREVIATIONS = {
    "America/New_York": "et edt eastern",
    "America/Chicago": "ct cst cdt central",
    "America/Denver": "mt mdt mountain",
    "America/Los_Angeles": "pt pst pdt pacific",
    "Europe/London": "bst uk",
    "Europe/Paris": "cest",
    "Asia/Kolkata": "ist india",
    "Asia/Jerusalem": "ist",
    "Europe/Dublin": "ist",
    "Asia/Shanghai": "cst china beijing",
    "Asia/Tokyo": "jst",
    "Asia/Seoul": "kst",
    "Australia/Sydney": "aest aedt",
}


def find_zone(text: str) -> tzinfo:
    key = _key(text)
    if key in ("", "z", "utc"):
        return UTC
    if offset := _OFFSET.fullmatch(key):
        return _fixed(offset[1], int(offset[2]), int(offset[3] or 0))
    if name := _names().get(key):
        return ZoneInfo(name)
    nearest = ", ".join(_suggestions(key))
    raise refusal(
        "TIMEZONE_UNKNOWN",
        f"Unknown time zone {quote(text)}. {f'Did you mean {nearest}? ' if nearest else ''}"
        "Give an IANA zone, such as Europe/Paris, or an offset, such as +05:30.",
    )


def _key(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.replace("\N{MINUS SIGN}", "-"))
    return "_".join("".join(c for c in letters if not unicodedata.combining(c)).lower().split())


def _fixed(sign: str, hours: int, minutes: int) -> tzinfo:
    name = f"{sign}{hours:02}:{minutes:02}"
    if minutes > 59 or (hours, minutes) > (14, 0):
        raise refusal("TIMEZONE_UNKNOWN", f"{name} is no offset. Give one from -14:00 to +14:00.")
    size = timedelta(hours=hours, minutes=minutes)
    return timezone(-size if sign == "-" else size, name) if size else UTC


@cache
def _names() -> dict[str, str]:
    """From the tzdata package, which `ZoneInfo` also reads when the system has no zone data."""
    names = resources.files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
    return {name.lower(): name for name in names}


def _suggestions(key: str) -> list[str]:
    word = key.removesuffix("_time").removesuffix("_standard").removesuffix("_daylight")
    if known := [name for name, words in _ABBREVIATIONS.items() if word in words.split()]:
        return known
    cities = {lowered.rpartition("/")[2]: name for lowered, name in reversed(_names().items())}
    if city := cities.get(key.rpartition("/")[2]):
        return [city]
    spellings = cities | _names()
    nearest = difflib.get_close_matches(key, spellings, n=3, cutoff=0.7)
    return list(dict.fromkeys(spellings[spelling] for spelling in nearest))
