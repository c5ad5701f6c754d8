"""Who is calling."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from toolwire.errors import Code, Failure, listing


@dataclass(frozen=True)
class Principal:
    """The caller's identity. Tools and call-scoped services can have it injected."""

    subject: str
    tenant: str = ""
    scopes: Collection[str] = frozenset()
    claims: Mapping[str, Any] = field(default_factory=dict, repr=False, hash=False)

    def __post_init__(self) -> None:
        if isinstance(self.scopes, str):
            raise TypeError(f"scopes must be a collection, such as [{self.scopes!r}].")
        object.__setattr__(self, "scopes", frozenset(self.scopes))


ANONYMOUS = Principal("anonymous")


def holds(principal: Principal, scopes: Collection[str]) -> bool:
    return all(scope in principal.scopes for scope in scopes)


def authorise(principal: Principal, scopes: Collection[str], name: str) -> None:
    if scopes and not holds(principal, scopes):
        missing = listing(sorted(set(scopes).difference(principal.scopes)))
        raise Failure(Code.PERMISSION_DENIED, f"{name} needs scopes that you lack: {missing}.")
