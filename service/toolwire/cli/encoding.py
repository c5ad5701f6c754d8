"""Text in and out of a command, whatever the locale's encoding is."""

import codecs
import io
import json
import os
import sys

import typer


def escape_what_cannot_be_printed() -> None:
    """Has the standard streams write JSON's escapes for what their encoding lacks."""
    codecs.register_error("json_escape", _json_escape)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="json_escape")


def _json_escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(as_utf8(error.object[error.start : error.end]))[1:-1], error.end


def as_utf8(text: str) -> str:
    """Reads as UTF-8 an argument or a path that the locale could not decode, if it is that."""
    try:
        return text if _is_decoded(text) else os.fsencode(text).decode()
    except UnicodeError:
        return text


def unicode_text(argument: str | None) -> str | None:
    """The callback of a parameter that is sent as text."""
    if argument and not _is_decoded(argument := as_utf8(argument)):
        raise typer.BadParameter("It is neither in the locale's encoding nor in UTF-8.")
    return argument


def header_text(argument: str | None) -> str | None:
    """The callback of a parameter that is sent as metadata."""
    if argument and not (argument.isascii() and argument.strip().isprintable()):
        raise typer.BadParameter("It must be printable ASCII.")
    return argument and argument.strip()


def _is_decoded(text: str) -> bool:
    # Python keeps each byte that it cannot decode as half of a surrogate pair.
    return not any("\ud800" <= character <= "\udfff" for character in text)
