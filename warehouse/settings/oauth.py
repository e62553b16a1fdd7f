"""`[oauth]`: signing in through the team's OIDC provider."""

from warehouse.settings.section import Section


class OAuthSettings(Section, frozen=True):
    issuer: str
