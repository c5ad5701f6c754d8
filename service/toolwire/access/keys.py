"""API keys, from a setting and from a file."""

import hashlib
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from toolwire.access.identity import Principal
from toolwire.errors import StartupError
from toolwire.settings import Settings

_PRINTABLE = r"^[!-~]+$"


class _NamedKey(BaseModel):
    model_config = ConfigDict(extra="forbid")

    key: str | None = Field(default=None, pattern=_PRINTABLE)
    sha256: str | None = Field(default=None, pattern=r"^[0-9a-fA-F]{64}$")
    tenant: str = ""
    scopes: list[str] = []

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if (self.key is None) == (self.sha256 is None):
            raise ValueError("give either key or sha256")
        return self


class _KeyFile(BaseModel):
    model_config = ConfigDict(extra="forbid")

    version: Literal[1] = 1
    keys: dict[str, _NamedKey] = Field(min_length=1)


class ApiKeys:
    """Looks keys up by their hash, so that the time taken says nothing about a near miss."""

    def __init__(self, settings: Settings) -> None:
        self._principals: dict[str, Principal] = {}
        entries = list(_listed(settings.api_keys.get_secret_value())) if settings.api_keys else []
        entries += _from_file(settings.api_keys_file) if settings.api_keys_file else []
        for digest, principal in entries:
            if (other := self._principals.setdefault(digest, principal)) != principal:
                raise StartupError(
                    f"{other.subject} and {principal.subject} have one API key. Give each its own."
                )

    def __bool__(self) -> bool:
        return bool(self._principals)

    def find(self, token: str) -> Principal | None:
        return self._principals.get(_digest(token))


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


def _from_file(path: Path) -> list[tuple[str, Principal]]:
    try:
        file = _KeyFile.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise StartupError(f"The key file {path} cannot be read as TOML: {error}.") from None
    except UnicodeDecodeError:
        raise StartupError(f"The key file {path} is not UTF-8 text.") from None
    except ValidationError as error:
        faults = [(".".join(map(str, fault["loc"])), fault["msg"]) for fault in error.errors()]
        raise StartupError(*(f"In {path}, {where}: {what}." for where, what in faults)) from None
    return [
        (
            _digest(key.key) if key.key else str(key.sha256).lower(),
            Principal(name, key.tenant, key.scopes),
        )
        for name, key in file.keys.items()
    ]
