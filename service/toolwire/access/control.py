"""Turns a request's credentials into a principal."""

import asyncio
import inspect
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from toolwire.access.identity import ANONYMOUS, Authenticator, Peer, Principal
from toolwire.access.keys import ApiKeys
from toolwire.errors import Code, Failure, StartupError
from toolwire.settings import Settings, is_loopback
from toolwire.telemetry.logs import hiding_errors, logger

_AUTHENTICATOR_SECONDS = 10


class AccessControl:
    def __init__(self, settings: Settings, authenticator: Authenticator | None) -> None:
        self._settings = settings
        self._authenticator = authenticator
        self.keys = ApiKeys(settings)
        self._jwt = None
        if settings.jwks_url:
            from toolwire.access.tokens import JwtVerifier  # Slow to import.

            self._jwt = JwtVerifier(settings)
        # By the settings, so that a key file that is emptied later does not let everyone in.
        self._takes_tokens = bool(settings.api_keys or settings.api_keys_file or self._jwt)
        self._is_open = not (self._takes_tokens or authenticator or settings.tls_client_ca)
        self._pool = ThreadPoolExecutor(settings.threads_per_tool, "toolwire-authenticator")

    def check_exposure(self) -> None:
        """Raises a StartupError if listening on the host would let anyone in."""
        settings = self._settings
        if is_loopback(settings.host):
            return
        if self._is_open and not settings.allow_anonymous:
            raise StartupError(
                f"Listening on {settings.host} with no authentication would let anyone call the "
                "tools. Set TOOLWIRE_API_KEYS, or set TOOLWIRE_ALLOW_ANONYMOUS=true, as "
                "`toolwire serve --allow-anonymous` does."
            )
        if self._takes_tokens and not settings.tls_cert:
            logger.warning("Tokens travel in clear text, unless a proxy in front provides TLS.")

    async def authenticate(
        self, metadata: Mapping[str, str], peer: Callable[[], Peer]
    ) -> Principal:
        """The app's own authenticator, if it has one, has the last word."""
        if self._is_open:
            return ANONYMOUS
        try:
            verified = await self._verify(metadata.get("authorization", ""), peer)
        except Failure as failure:
            if self._authenticator is None or failure.code is not Code.UNAUTHENTICATED:
                raise
            verified = None
        if self._authenticator:
            verified = await self._ask(
                self._authenticator, metadata, replace(peer(), principal=verified)
            )
        if verified is None:
            raise Failure(Code.UNAUTHENTICATED, "The credentials were not accepted.")
        return verified

    async def _verify(self, authorization: str, peer: Callable[[], Peer]) -> Principal | None:
        if not self._takes_tokens:
            names = peer().certificate_names
            return Principal(names[0]) if names else None
        scheme, _, token = authorization.strip().partition(" ")
        if scheme.lower() != "bearer" or not (token := token.strip()):
            raise Failure(Code.UNAUTHENTICATED, "Send the metadata `authorization: Bearer TOKEN`.")
        if principal := self.keys.find(token):
            return principal
        return await self._jwt.verify(token) if self._jwt and token.count(".") == 2 else None

    async def _ask(
        self, authenticator: Authenticator, metadata: Mapping[str, str], peer: Peer
    ) -> Principal | None:
        answer: object
        with hiding_errors(Code.INTERNAL, "The app's authenticator failed."):
            async with asyncio.timeout(_AUTHENTICATOR_SECONDS):
                if inspect.iscoroutinefunction(authenticator):
                    answer = authenticator(metadata, peer)
                else:
                    answer = await asyncio.wrap_future(
                        self._pool.submit(authenticator, metadata, peer)
                    )
                principal = await answer if inspect.isawaitable(answer) else answer
            if not isinstance(principal, Principal | None):
                raise TypeError(f"It returned a {type(principal).__name__}, not a Principal.")
            return principal

    def close(self) -> None:
        self._pool.shutdown(wait=False)
