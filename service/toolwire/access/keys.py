"""API keys, from a setting and from a file."""

import difflib
import hashlib
import io
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_core import ErrorDetails

from toolwire.access.identity import Principal
from toolwire.access.watching import Watched
from toolwire.errors import StartupError
from toolwire.settings import Settings
from toolwire.telemetry.logs import logger
from toolwire.text import listing, quote

_ODD_TENANT = re.compile(r",|^\s|\s$|\s\s")
_ODD_SCOPE = re.compile(r"[,\s]")


class _NamedKey(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: list[Annotated[str, Field(pattern=r"^[!-~]+$")]] = []
    sha256: list[Annotated[str, Field(pattern=r"^[0-9a-fA-F]{64}$")]] = []
    tenant: str = ""
    scopes: list[str] = []

    @field_validator("key", "sha256", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return value if isinstance(value, list) else [value]

    @model_validator(mode="after")
    def _has_a_form(self) -> Self:
        if not self.model_fields_set & {"key", "sha256"}:
            raise ValueError("give either key or sha256")
        return self

    def digests(self) -> list[str]:
        return [*map(_digest, self.key), *map(str.lower, self.sha256)]


class _KeyFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    keys: dict[str, _NamedKey] = {}


class ApiKeys:
    """Looks keys up by their hash, so that the time taken says nothing about a near miss."""

    def __init__(self, settings: Settings) -> None:
        plain = settings.api_keys
        self._plain = dict(_listed(plain.get_secret_value())) if plain else {}
        self.file: Watched[dict[str, Principal]] | None = None
        if path := settings.api_keys_file:
            # Whoever deletes the file means to revoke its keys.
            paths = [path.absolute()]
            self.file = Watched("the API keys", paths, self._with_named, missing_is_empty=True)
            if self.file.current == self._plain:
                raise StartupError(f"The key file {path} holds no keys. Add a [keys.NAME] table.")

    def find(self, token: str) -> Principal | None:
        return (self.file.current if self.file else self._plain).get(_digest(token))

    def _with_named(self, contents: Mapping[Path, bytes]) -> dict[str, Principal]:
        [(path, data)] = contents.items()
        named, principals = _parse(path, data).keys, dict(self._plain)
        for name, entry in named.items():
            principal = Principal(name, entry.tenant, entry.scopes)
            for digest in entry.digests():
                if (other := principals.setdefault(digest, principal)) != principal:
                    raise StartupError(
                        f"{other.subject} and {name} have one API key. Give each its own."
                    )
        if principals == self._plain:
            logger.warning("%s holds no keys, so it admits nobody.", path)
        if odd := list(_odd_names(named)):
            advice = "Each is used exactly as written, as one name."
            logger.warning("%s has stray spaces or commas in %s. %s", path, listing(odd), advice)
        return principals


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()


def _listed(text: str) -> Iterator[tuple[str, Principal]]:
    keys = [key.strip() for key in text.split(",") if key.strip()]
    if not keys or not all(key.isascii() and key.isprintable() for key in keys):
        raise StartupError("TOOLWIRE_API_KEYS must hold ASCII keys, separated by commas.")
    for key in keys:
        # The subject goes into logs. A slow hash keeps a weak key from being guessed from it.
        fingerprint = hashlib.pbkdf2_hmac("sha256", key.encode(), b"toolwire", 100_000)
        yield _digest(key), Principal(f"key-{fingerprint[:6].hex()}")


def _parse(path: Path, data: bytes) -> _KeyFile:
    try:
        text = io.TextIOWrapper(io.BytesIO(data), "utf-8").read()  # Takes any kind of line end.
        return _KeyFile.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        raise StartupError(f"The key file {path} cannot be read as TOML: {error}.") from None
    except UnicodeDecodeError:
        raise StartupError(f"The key file {path} is not UTF-8 text.") from None
    except ValidationError as error:
        faults = [f"In {path}, {_place_of(fault)}: {fault['msg']}." for fault in error.errors()]
        raise StartupError(*faults) from None


def _place_of(fault: ErrorDetails) -> str:
    """Hides a name that is out of place and like no field's: it may be a key, on the wrong side."""
    *parents, last = map(str, fault["loc"])
    if fault["type"] in ("extra_forbidden", "model_type"):
        fields = [*_KeyFile.model_fields, *_NamedKey.model_fields]
        last = last if difflib.get_close_matches(last, fields) else "(name hidden)"
    return ".".join([*parents, last])


def _odd_names(named: Mapping[str, _NamedKey]) -> Iterator[str]:
    for name, entry in named.items():
        if _ODD_TENANT.search(entry.tenant):
            yield f"{name}'s tenant {quote(entry.tenant)}"
        for scope in filter(_ODD_SCOPE.search, entry.scopes):
            yield f"{name}'s scope {quote(scope)}"
