"""Verifies what an OIDC provider signed, with the keys that it publishes."""

import threading
import time
from collections.abc import Callable
from typing import Any

import httpx
import jwt

from connectors.http.errors import ServiceError, UnavailableError
from warehouse.errors import InputError
from warehouse.settings.oauth import is_private_channel

FRESH_SECONDS = 300  # So a key that the provider withdraws stops working within this time.
USABLE_SECONDS = 3600  # While the provider is down.
PAUSE_SECONDS = 10  # Between fetches, however many tokens name an unknown key.
LEEWAY_SECONDS = 30  # For clocks that differ.

# No shared secrets: with one of those, a public key could sign.
_ALGORITHMS = [
    *(f"{kind}{bits}" for kind in ("RS", "PS", "ES") for bits in (256, 384, 512)),
    "EdDSA",
]
_TIMEOUT = httpx.Timeout(5)
_REASONS = {
    jwt.ExpiredSignatureError: "has expired",
    jwt.ImmatureSignatureError: "is not valid yet",
    jwt.InvalidAudienceError: "is meant for another service",
    jwt.InvalidIssuerError: "is from another issuer",
    jwt.MissingRequiredClaimError: "lacks an issuer, audience, subject or expiry",
}
_Key = dict[str, Any]


class BadTokenError(InputError):
    def __init__(self, reason: str) -> None:
        super().__init__(f"this token {reason}")


class Provider:
    """Keep one for each issuer, since it caches the keys. Threads may share it."""

    def __init__(self, issuer: str, now: Callable[[], float] = time.monotonic) -> None:
        self.issuer = issuer
        self._now = now
        self._fetching = threading.Lock()
        self._keys: list[_Key] = []
        self._fetched_at = self._tried_at = float("-inf")
        self._failure: str | None = None

    def verify(self, token: str, audience: str) -> dict[str, Any]:
        """The claims. Raises BadTokenError, or ServiceError if the keys cannot be had."""
        try:
            header = jwt.get_unverified_header(token)
        except (jwt.PyJWTError, ValueError, RecursionError):
            raise BadTokenError("is neither one of ours nor a JWT") from None
        if (algorithm := header.get("alg")) not in _ALGORITHMS:
            raise BadTokenError("is not signed with a private key")
        for key in self._keys_named(header.get("kid")):
            if key.get("use", "sig") != "sig" or key.get("alg", algorithm) != algorithm:
                continue
            try:
                return jwt.decode(
                    token,
                    jwt.PyJWK(key, algorithm),
                    algorithms=[algorithm],
                    audience=audience,
                    issuer=self.issuer,
                    leeway=LEEWAY_SECONDS,
                    options={"require": ["iss", "aud", "sub", "exp"]},
                )
            except (jwt.PyJWTError, ValueError, TypeError) as error:
                if reason := _REASONS.get(type(error)):
                    raise BadTokenError(reason) from None
        raise BadTokenError("is malformed, or was not signed by the team's provider")

    def _keys_named(self, name: str | None) -> list[_Key]:
        def usable() -> list[_Key]:
            is_recent = self._now() - self._fetched_at < USABLE_SECONDS
            return [key for key in self._keys if is_recent and name in (None, key.get("kid"))]

        known = usable()
        if known and self._now() - self._fetched_at < FRESH_SECONDS:
            return known
        if self._fetching.acquire(blocking=not known):  # Who has a key waits for no one's fetch.
            try:
                self._refresh()
            finally:
                self._fetching.release()
        if not (known := usable()) and self._failure:
            raise UnavailableError(self._failure)
        return known

    def _refresh(self) -> None:
        if self._now() - self._tried_at < PAUSE_SECONDS:
            return
        try:
            self._keys = self._published_keys()
            self._fetched_at, self._failure = self._now(), None
        except ServiceError as error:
            self._failure = f"the sign-in provider {self.issuer} {error}"
        self._tried_at = self._now()

    def _published_keys(self) -> list[_Key]:
        with client() as http:
            address = endpoint(describe(http, self.issuer), "jwks_uri", "its keys")
            keys = json_from(http, "GET", address).get("keys")
        if not isinstance(keys, list):
            raise ServiceError("publishes no keys")
        return [key for key in keys if isinstance(key, dict)]


def client() -> httpx.Client:
    return httpx.Client(timeout=_TIMEOUT, headers={"User-Agent": "lorehouse"})


def describe(http: httpx.Client, issuer: str) -> dict[str, Any]:
    described = json_from(http, "GET", f"{issuer.rstrip('/')}/.well-known/openid-configuration")
    if (named := described.get("issuer")) != issuer:
        raise ServiceError(f"calls itself {str(named)[:200]!r}: correct `issuer` in [oauth]")
    return described


def endpoint(described: dict[str, Any], key: str, purpose: str) -> str:
    if not is_private_channel(address := str(described.get(key))):
        raise ServiceError(f"has no https address for {purpose}")
    return address


def json_from(http: httpx.Client, method: str, url: str, **sent: Any) -> dict[str, Any]:
    try:
        response = http.request(method, url, **sent)
        if not response.is_success:
            raise ServiceError(f"answered HTTP {response.status_code} for {response.url.path}")
        document = response.json()
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise UnavailableError(f"could not be reached ({type(error).__name__})") from None
    except ValueError:
        document = None
    if not isinstance(document, dict):
        raise ServiceError("answered with something other than a JSON object")
    return document
