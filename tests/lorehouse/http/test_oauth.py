import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import ec, rsa

from connectors import oidc
from tests.support.api import api_client, bearer
from tests.support.loopback import HANG_UP, Answer, Loopback
from warehouse.errors import InputError
from warehouse.grants import member_of
from warehouse.settings import parse_settings
from warehouse.tokens import create_token

RESOURCE = "https://lore.example/mcp"
KEYS = {name: ec.generate_private_key(ec.SECP256R1()) for name in ("old", "new", "foreign")}
SETTINGS = """
[sources.shop]
kind = "repo"
location = "/shop"
[sources.vault]
kind = "repo"
location = "/vault"

[oauth]
issuer = "{issuer}"
resource = "https://lore.example/mcp"
scopes = ["lorehouse"]

[[oauth.grants]]
groups = ["shop"]
sources = ["shop"]
access = "write"

[[oauth.grants]]
users = ["grace"]
sources = "*"
"""


class Issuer(Loopback):
    def __init__(self):
        routes = {
            "/.well-known/openid-configuration": lambda _: Answer(200, self.described),
            "/keys": lambda _: Answer(200, {"keys": self.keys}),
        }
        super().__init__(routes=routes)
        self.described = {"issuer": self.origin, "jwks_uri": f"{self.origin}/keys"}
        self.publish("old")

    def publish(self, *names):
        as_jwk = jwt.algorithms.ECAlgorithm.to_jwk
        self.keys = [as_jwk(KEYS[x].public_key(), as_dict=True) | {"kid": x} for x in names]

    def token(self, key=KEYS["old"], kid="old", algorithm="ES256", **claims):
        usual = {"iss": self.origin, "aud": RESOURCE, "sub": "ada", "groups": ["shop"]}
        claims = usual | {"exp": time.time() + 600} | claims
        given = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(given, key, algorithm, {"kid": kid} if kid else None)


@pytest.fixture
def issuer(workspace, monkeypatch):
    with Issuer() as issuer:
        workspace.home.mkdir(exist_ok=True)
        workspace.settings_file.write_text(SETTINGS.format(issuer=issuer.origin))
        provider = oidc.Provider(issuer.origin, issuer.time.clock.now)
        monkeypatch.setattr("lorehouse.http.oauth.provider_at", lambda _: provider)
        yield issuer


@pytest.fixture
def api(workspace, issuer):
    with api_client(workspace, needs_tokens=True) as api:
        yield api


def status(api, token):
    return api.post("/v1/sync", headers=bearer(token)).status_code


def test_a_client_without_a_token_is_told_where_to_sign_in(api, issuer):
    refusal = api.post("/mcp", headers={"Host": "elsewhere.example"})

    path = "/.well-known/oauth-protected-resource/mcp"
    challenge = f'Bearer resource_metadata="https://lore.example{path}", scope="lorehouse"'
    assert (refusal.status_code, refusal.headers["WWW-Authenticate"]) == (401, challenge)
    described = api.get(path).json()
    assert described == api.get(path.removesuffix("/mcp")).json()
    assert (described["resource"], described["authorization_servers"]) == (
        RESOURCE,
        [issuer.origin],
    )


def test_without_oauth_there_is_no_metadata_and_a_jwt_is_unknown(api, issuer, workspace):
    workspace.settings_file.write_text("")

    assert api.get("/.well-known/oauth-protected-resource").status_code == 404
    assert status(api, issuer.token()) == 401 and not issuer.requests


def test_grants_add_up_but_writing_stays_with_its_own_sources(api, issuer, workspace):
    def seen(token):
        return [x["name"] for x in api.get("/v1/status", headers=bearer(token)).json()["sources"]]

    grace = issuer.token(sub="grace")

    assert "shop" in seen(issuer.token()) and "vault" not in seen(issuer.token())
    assert "vault" in seen(grace) and "vault" in seen(create_token(workspace, "ci", None))
    assert status(api, grace) == 202 and "shop" in api.synced and "vault" not in api.synced
    assert status(api, issuer.token(sub="grace", groups=[])) == 403
    assert api.get("/v1/status", headers=bearer(issuer.token(groups=["sales"]))).status_code == 403
    call = {"name": "remember", "arguments": {"repo": "vault", "text": "So.", "kind": "decision"}}
    reply = api.post(
        "/mcp",
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers=bearer(grace) | {"Accept": "application/json, text/event-stream"},
    )
    assert reply.json()["result"]["content"][0]["text"] == "this token may only read vault"


def test_signing_in_does_not_let_an_agent_approve(api, issuer):
    review = {"action": "keep", "ids": ["0123456789"]}

    reply = api.post("/v1/memory/review", json=review, headers=bearer(issuer.token()))

    assert reply.status_code == 403 and "person" in reply.json()["error"]


def test_a_token_that_is_not_the_providers_for_us_and_for_now_is_refused(api, issuer):
    refused = [
        (issuer.token(exp=time.time() - 60), "has expired"),
        (issuer.token(nbf=time.time() + 600), "not valid yet"),
        (issuer.token(aud="https://other.example"), "another service"),
        (issuer.token(iss="https://other.example"), "another issuer"),
        *((issuer.token(**{claim: None}), "lacks") for claim in ("exp", "aud", "iss", "sub")),
        (issuer.token(None, algorithm="none"), "not signed with a private key"),
        (issuer.token("s" * 32, algorithm="HS256"), "not signed with a private key"),
        (issuer.token(KEYS["foreign"]), "not signed by the team's provider"),
        (issuer.token(KEYS["foreign"], kid=None), "not signed by the team's provider"),
        (issuer.token(rsa.generate_private_key(65537, 2048), algorithm="RS256"), "not signed by"),
        ("not.a.token", "nor a JWT"),
    ]
    for token, reason in refused:
        reply = api.post("/mcp", headers=bearer(token))
        assert reply.status_code == 401 and reason in reply.json()["error"], reason
        assert 'error="invalid_token"' in reply.headers["WWW-Authenticate"]
    assert status(api, issuer.token(kid=None, aud=["https://other.example", RESOURCE])) == 202


def test_keys_are_cached_and_follow_a_rotation(api, issuer):
    old, new = issuer.token(), issuer.token(KEYS["new"], "new")
    assert [status(api, each) for each in (old, new, new, old)] == [202, 401, 401, 202]
    assert len(issuer.paths("/keys")) == 1

    issuer.publish("old", "new")
    issuer.time.tick(oidc.PAUSE_SECONDS)
    assert (status(api, new), status(api, old)) == (202, 202)

    issuer.publish("new")
    issuer.time.tick(oidc.FRESH_SECONDS)
    assert (status(api, old), status(api, new)) == (401, 202)


def test_a_provider_that_is_down_is_outlasted_for_a_while_and_never_blamed_on_the_token(
    api, issuer, workspace, caplog
):
    token = issuer.token()
    assert status(api, token) == 202
    issuer.before = lambda request: HANG_UP

    issuer.time.tick(oidc.FRESH_SECONDS)
    assert status(api, token) == 202
    issuer.time.tick(oidc.USABLE_SECONDS)
    assert status(api, token) == 503
    assert "could not be reached" in caplog.text and token not in caplog.text
    assert status(api, create_token(workspace, "ci", None, "write")) == 202

    issuer.before = lambda request: None
    issuer.time.tick(oidc.PAUSE_SECONDS)
    assert status(api, token) == 202


def test_a_provider_must_be_the_issuer_that_the_settings_name(api, issuer, caplog):
    issuer.described["issuer"] += "/"

    assert status(api, issuer.token()) == 503
    assert "correct `issuer` in [oauth]" in caplog.text and not issuer.paths("/keys")


def oauth(lines, issuer="https://login.example"):
    return parse_settings(f'[oauth]\nissuer = "{issuer}"\nresource = "{RESOURCE}"\n{lines}').oauth


@pytest.mark.parametrize(
    ("condition", "claims", "is_granted"),
    [
        ('users = ["a@x.example"]', {}, True),
        ('users = ["a@x.example"]', {"email_verified": False}, False),
        ('users = ["a@x.example"], groups = ["eng"]', {}, False),
        ('groups = ["eng"]', {"realm": {"roles": ["eng"]}}, True),
        ('groups = ["eng"]', {"realm": {"roles": "engineering"}}, False),
        ('claims = {scope = "lore"}', {"scope": "openid lore"}, True),
        ('claims = {"https://x.example/staff" = true}', {"https://x.example/staff": True}, True),
        ('claims = {hd = "x.example"}', {"hd": "xx.example"}, False),
    ],
)
def test_a_grant_is_for_whoever_meets_all_its_conditions(condition, claims, is_granted):
    names = 'user_claim = "email"\ngroups_claim = "realm.roles"'
    settings = oauth(f'{names}\ngrants = [{{sources = "*", {condition}}}]')

    assert bool(member_of(settings, {"email": "a@x.example", **claims})) == is_granted
    assert member_of(oauth(names), {"email": "a@x.example", **claims}) is None


def test_settings_that_would_admit_too_many_are_refused():
    with pytest.raises(InputError, match="whom it is for"):
        oauth('grants = [{sources = "*"}]')
    with pytest.raises(InputError, match="`issuer` must be an https URL"):
        oauth("", "http://login.example")
