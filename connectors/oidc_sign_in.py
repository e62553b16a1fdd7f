"""Signs a browser in at an OIDC provider: the authorization code flow, with PKCE."""

import base64
import hashlib
from dataclasses import dataclass
from urllib.parse import quote

import httpx

from connectors.http.errors import ServiceError
from connectors.oidc import client, describe, endpoint, json_from
from warehouse.settings.oauth import OAuthSettings


@dataclass(frozen=True, slots=True)
class Flow:
    """Each step raises ServiceError, with words that follow the provider's name."""

    settings: OAuthSettings
    callback: str

    def register(self) -> str:
        """As a public client. Returns its id."""
        wanted = {
            "client_name": "lorehouse",
            "redirect_uris": [self.callback],
            "grant_types": ["authorization_code"],
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
        }
        with client() as http:
            described = describe(http, self.settings.issuer)
            if "registration_endpoint" not in described:
                raise ServiceError("lets no client register itself: set `client_id` in [oauth]")
            address = endpoint(described, "registration_endpoint", "registering")
            client_id = json_from(http, "POST", address, json=wanted).get("client_id")
        if not isinstance(client_id, str):
            raise ServiceError("gave no client id")
        return client_id

    def start(self, client_id: str, state: str, verifier: str) -> str:
        """Where to send the browser."""
        with client() as http:
            described = describe(http, self.settings.issuer)
        digest = hashlib.sha256(verifier.encode()).digest()
        asked = self._common(client_id) | {
            "response_type": "code",
            "scope": " ".join(dict.fromkeys(("openid", *self.settings.scopes))),
            "state": state,
            "code_challenge": base64.urlsafe_b64encode(digest).decode().rstrip("="),
            "code_challenge_method": "S256",
        }
        address = endpoint(described, "authorization_endpoint", "signing in")
        return str(httpx.URL(address).copy_merge_params(asked))

    def finish(self, client_id: str, secret: str | None, code: str, verifier: str) -> str:
        """The access token, which is still to be verified."""
        proof = {"grant_type": "authorization_code", "code": code, "code_verifier": verifier}
        login = (quote(client_id, safe=""), quote(secret, safe="")) if secret else None
        with client() as http:
            address = endpoint(describe(http, self.settings.issuer), "token_endpoint", "tokens")
            form = self._common(client_id) | proof
            token = json_from(http, "POST", address, data=form, auth=login).get("access_token")
        if not isinstance(token, str):
            raise ServiceError("gave no access token")
        return token

    def _common(self, client_id: str) -> dict[str, str]:
        audience = {"audience": self.settings.audience} if self.settings.audience else {}
        named = {"client_id": client_id, "redirect_uri": self.callback}
        return named | {"resource": self.settings.resource} | audience
