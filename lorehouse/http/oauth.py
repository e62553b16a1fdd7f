"""The service as an OAuth resource server: where clients are sent to sign in, and who they are."""

from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from warehouse.grants import Claims, Member, member_of
from warehouse.settings.oauth import OAuthSettings

if TYPE_CHECKING:
    from connectors.oidc import Provider

METADATA_PATH = "/.well-known/oauth-protected-resource"


def signed_in(settings: OAuthSettings, token: str) -> Member | None:
    """None if the token is good but no grant is its user's. Raises as `Provider.verify` does."""
    return member_of(settings, claims_of(settings, token))


def claims_of(settings: OAuthSettings, token: str) -> Claims:
    return provider_at(settings.issuer).verify(token, settings.audience or settings.resource)


@lru_cache(maxsize=4)
def provider_at(issuer: str) -> "Provider":
    from connectors.oidc import Provider

    return Provider(issuer)


def metadata(settings: OAuthSettings) -> dict[str, object]:
    """As RFC 9728 lays it out."""
    return {
        "resource": settings.resource,
        "resource_name": "lorehouse",
        "authorization_servers": [settings.issuer],
        "bearer_methods_supported": ["header"],
        **({"scopes_supported": settings.scopes} if settings.scopes else {}),
    }


def challenge(settings: OAuthSettings | None, *, had_token: bool) -> str:
    """For `WWW-Authenticate`. Its address is from the settings, as a request's Host can lie."""
    if not settings:
        return "Bearer"
    resource = urlsplit(settings.resource)
    address = resource._replace(path=METADATA_PATH + resource.path.rstrip("/")).geturl()
    parts = {
        "error": "invalid_token" * had_token,
        "resource_metadata": address,
        "scope": " ".join(settings.scopes),
    }
    return "Bearer " + ", ".join(f'{key}="{value}"' for key, value in parts.items() if value)
