"""Who is calling."""

from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from toolwire.errors import Code, Failure
from toolwire.text import listing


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


@dataclass(frozen=True, kw_only=True)
class Peer:
    """The other end of a request, as an app's authenticator sees it."""

    address: str
    # From a verified client certificate: its alternative names, then its common name.
    certificate_names: tuple[str, ...] = ()
    # Who the server's own keys, JWTs or certificates say this is, if they accept it.
    principal: Principal | None = None


# Takes a request's metadata and peer. None refuses the request.
Authenticator = Callable[[Mapping[str, str], Peer], Principal | Awaitable[Principal | None] | None]

ANONYMOUS = Principal("anonymous")


def holds(principal: Principal, scopes: Collection[str]) -> bool:
    return all(scope in principal.scopes for scope in scopes)


def authorise(principal: Principal, scopes: Collection[str], name: str) -> None:
    if scopes and not holds(principal, scopes):
        missing = listing(sorted(set(scopes).difference(principal.scopes)))
        raise Failure(Code.PERMISSION_DENIED, f"{name} needs scopes that you lack: {missing}.")
