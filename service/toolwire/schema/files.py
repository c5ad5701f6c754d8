"""Binary data with its media type, as a tool's input or output holds it."""

import base64
import codecs
import json
import re
from collections.abc import Callable
from dataclasses import field
from encodings import aliases, normalize_encoding
from typing import Annotated, Any

from pydantic import AfterValidator, ConfigDict, Field, GetJsonSchemaHandler, ValidationError
from pydantic.dataclasses import dataclass
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import core_schema

from toolwire.text import shorten, to_json, well_formed

MAX_NAME_LENGTH = 255

_MEDIA_TYPE = re.compile(r"[\w!#$&^.+-]{1,127}/[\w!#$&^.+-]{1,127}( *;[ -~]{0,255})?", re.ASCII)
_KEYS = {"data", "media_type"}
_TO_STANDARD = str.maketrans("-_", "+/", "\r\n")
_NOT_BASE64 = "Expected bytes, or their base64 as text."
_ALIASES = {
    "image/jpg": "image/jpeg",
    "image/pjpeg": "image/jpeg",
    "image/x-png": "image/png",
    "audio/mp3": "audio/mpeg",
    "audio/x-mp3": "audio/mpeg",
    "audio/wave": "audio/wav",
    "audio/x-wav": "audio/wav",
    "audio/vnd.wave": "audio/wav",
    "application/x-pdf": "application/pdf",
}
_TEXT = re.compile(r"text/.+|.+[/+](x-)?(json|jsonl|ndjson|xml|yaml|toml|csv|sql|javascript)")
_DECLARED_CHARSET = re.compile(r'charset *= *"?([\w.:-]+)')
# Not every codec of Python's is a character set, and some take quadratic time.
_CHARSETS = re.compile(
    r"utf_(16|32)(_[lb]e)?|latin_1|iso8859_\d\d?|cp\d{3,4}|mac_roman|koi8_[ru]|tis_620"
    r"|shift_jis|iso2022_jp|euc_(jp|kr)|gbk|gb2312|gb18030|big5(hkscs)?"
)
# The longer first, since UTF-32's mark begins as UTF-16's does.
_BYTE_ORDER_MARKS = {
    "utf_32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf_16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
    "utf_8": (codecs.BOM_UTF8,),
}


def from_base64(value: Any) -> bytes:
    """Also takes the URL alphabet, line breaks and missing padding, as encoders differ in these.

    What no encoder writes is refused, since it is plain text or has been damaged on its way.
    """
    if isinstance(value, bytes | bytearray | memoryview):
        return bytes(value)
    if not isinstance(value, str):
        raise ValueError(_NOT_BASE64)
    if value.startswith("data:"):
        raise ValueError("Expected base64 alone, without the data: prefix of a URL.")
    if not (value := value.removeprefix("\ufeff").strip()).isascii():
        raise ValueError(_NOT_BASE64)
    text = value.translate(_TO_STANDARD).rstrip("=")
    text += "=" * (-len(text) % 4)
    try:
        data = base64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError(_NOT_BASE64) from None
    last_group = data[(len(text) // 4 - 1) * 3 :]
    if base64.b64encode(last_group).decode() != text[-4:]:
        raise ValueError(_NOT_BASE64)
    return data


class _Base64InJson:
    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> core_schema.CoreSchema:
        as_text = core_schema.plain_serializer_function_ser_schema(
            lambda data: base64.b64encode(data).decode(), when_used="json"
        )
        return core_schema.no_info_before_validator_function(
            from_base64, core_schema.bytes_schema(), serialization=as_text
        )

    def __get_pydantic_json_schema__(
        self, schema: Any, handler: GetJsonSchemaHandler
    ) -> JsonSchemaValue:
        spelling = {"format": "base64", "contentEncoding": "base64"}
        return handler(core_schema.bytes_schema()) | spelling


def is_media_type(text: str) -> bool:
    return bool(_MEDIA_TYPE.fullmatch(text.strip()))


def _check_media_type(text: str) -> str:
    if not is_media_type(text):
        raise ValueError("Expected a media type, such as image/png or application/pdf.")
    return text.strip()


def _mend_name(name: str) -> str:
    # A name that is read from a disk may hold bytes that are not UTF-8.
    return well_formed(name)


@dataclass(frozen=True, repr=False, config=ConfigDict(hide_input_in_errors=True))
class File:
    """The bytes of a file, and what kind of file it is."""

    data: Annotated[bytes, _Base64InJson()] = field(repr=False)
    media_type: Annotated[
        str, AfterValidator(_check_media_type), Field(description='Such as "image/png".')
    ]
    name: Annotated[str, AfterValidator(_mend_name)] = ""

    def __repr__(self) -> str:
        size = f"<{len(self.data):,} bytes>"
        return f"{type(self).__name__}({size}, {self.media_type!r}, {self.name!r})"


def describe(file: File) -> str:
    """What stands in text for a file."""
    name = f" {to_json(shorten(file.name, MAX_NAME_LENGTH))}" if file.name else ""
    return f"[File{name}: {file.media_type}, {len(file.data):,} bytes]"


def plain_media_type(file: File) -> str:
    """Its media type in lower case, by its usual name, and without parameters."""
    media_type = file.media_type.partition(";")[0].strip().lower()
    return _ALIASES.get(media_type, media_type)


def is_text(file: File) -> bool:
    return bool(_TEXT.fullmatch(plain_media_type(file)))


def text_of(file: File) -> str | None:
    """What a text file says, or None for any other, and for one that is not in its charset."""
    if not is_text(file):
        return None
    try:
        text = file.data.decode(_charset_of(file))
    except (UnicodeDecodeError, LookupError):
        return None
    return None if "\0" in text else text.removeprefix("\ufeff")


def _charset_of(file: File) -> str:
    """As on the web, a byte-order mark outranks the declared charset."""
    for charset, marks in _BYTE_ORDER_MARKS.items():
        if file.data.startswith(marks):
            return charset
    declared = _DECLARED_CHARSET.search(file.media_type.lower())
    name = normalize_encoding(declared[1]) if declared else ""
    name = aliases.aliases.get(name, name.replace("windows_", "cp"))
    return name if _CHARSETS.fullmatch(name) else "utf_8"


def holds_files(schema: Any) -> bool:
    """Whether a value of this JSON Schema may hold a `File`."""
    if not isinstance(schema, dict):
        return isinstance(schema, list) and any(map(holds_files, schema))
    members = schema.get("properties")
    if isinstance(members, dict) and members.keys() >= _KEYS:
        data = members["data"]
        if isinstance(data, dict) and data.get("contentEncoding") == "base64":
            return True
    return any(map(holds_files, schema.values()))


def map_files(value: Any, replace: Callable[[File, dict[str, Any]], Any]) -> Any:
    """A copy of parsed JSON, less each file: `replace` gets it, and the object that spelt it."""
    if isinstance(value, list):
        return [map_files(item, replace) for item in value]
    if not isinstance(value, dict):
        return value
    members = {key: map_files(item, replace) for key, item in value.items()}
    if members.keys() >= _KEYS:
        try:
            file = File(members["data"], members["media_type"], members.get("name", ""))
        except ValidationError:
            return members
        return replace(file, members)
    return members


def take_files(output_json: str) -> tuple[str, tuple[File, ...]]:
    """An output's text with a line in the place of each file, and those files."""
    files: list[File] = []

    def take(file: File, members: dict[str, Any]) -> Any:
        files.append(File(file.data, file.media_type, file.name[:MAX_NAME_LENGTH]))
        own = {key: each for key, each in members.items() if key not in (*_KEYS, "name")}
        return {"data": describe(file), **own} if own else describe(file)  # A subclass has more.

    rest = map_files(json.loads(output_json), take)
    if not files:
        return output_json, ()
    return rest if isinstance(rest, str) else to_json(rest), tuple(files)
