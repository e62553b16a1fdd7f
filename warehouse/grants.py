"""What someone who signed in may do. Nobody gets anything without a grant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from warehouse.settings.oauth import Grant, OAuthSettings

Claims = Mapping[str, object]


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    readable: list[str] | None  # None is every source.
    writable: list[str] | None


def member_of(settings: OAuthSettings, claims: Claims) -> Member | None:
    """`claims` must have been verified. None if no grant is theirs."""
    name = _claim(claims, settings.user_claim)
    if not isinstance(name, str) or not name.strip():
        return None
    if settings.user_claim == "email" and claims.get("email_verified") in (False, "false"):
        return None  # Anyone can type an address.
    grants = [each for each in settings.grants if _is_for(each, name, claims, settings)]
    if not grants:
        return None
    return Member(name, _sources(grants), _sources([x for x in grants if x.access == "write"]))


def _is_for(grant: Grant, name: str, claims: Claims, settings: OAuthSettings) -> bool:
    groups = _values(claims, settings.groups_claim)
    return (
        (not grant.users or name in grant.users)
        and (not grant.groups or any(each in groups for each in grant.groups))
        and all(wanted in _values(claims, key) for key, wanted in grant.claims.items())
    )


def _sources(grants: Sequence[Grant]) -> list[str] | None:
    if any(grant.sources == "*" for grant in grants):
        return None
    return sorted({name for grant in grants for name in grant.sources})


def _values(claims: Claims, key: str) -> list[object]:
    value = _claim(claims, key)
    if key in ("scope", "scp") and isinstance(value, str):
        return [*value.split()]
    return value if isinstance(value, list) else [value]


def _claim(claims: Claims, key: str) -> object:
    """A dot leads into an object, as in `realm_access.roles`, unless it is part of the name."""
    if key in claims:
        return claims[key]
    first, _, rest = key.partition(".")
    inner = claims.get(first)
    return _claim(inner, rest) if isinstance(inner, dict) else None
