import time
from urllib.parse import parse_qs, urlsplit

import pytest

from lorehouse.pages import signing_in, site
from tests.lorehouse.http.test_oauth import issuer as issuer
from tests.support.loopback import Answer
from tests.support.pages import browser, person, words
from warehouse.tokens import revoke_token


def lands_on(client, path="/ask"):
    return client.get(path).url.path


def test_a_token_signs_a_browser_in_and_takes_it_where_it_was_going(workspace):
    client, token = browser(workspace), person(workspace, "ada")
    form = client.get("/memory?show=kept")
    assert form.url.path == "/sign-in" and 'value="/memory?show=kept"' in form.text
    refusal = client.post("/sign-in", data={"token": "lore_wrong"})
    assert refusal.status_code == 403 and "unknown or revoked" in refusal.text
    assert not client.cookies

    arrived = client.post("/sign-in", data={"token": f" {token}\n", "next": "/memory?show=kept"})

    assert (arrived.url.path, arrived.url.query) == ("/memory", b"show=kept")
    cookie = arrived.history[0].headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert next(iter(client.cookies.values())).encode() not in workspace.state_file.read_bytes()


def test_behind_tls_the_cookie_is_secure(workspace):
    proxied = {"Origin": "https://lore.example", "Sec-Fetch-Site": "same-origin"}
    form = {"token": person(workspace, "ada")}
    reply = browser(workspace).post("/sign-in", data=form, headers=proxied, follow_redirects=False)
    assert "Secure" in reply.headers["set-cookie"]


@pytest.mark.parametrize("ending", ["sign-out", "revoke", "same name", "age"])
def test_a_session_holds_in_any_process_until_it_ends(workspace, monkeypatch, ending):
    first, second = browser(workspace, person(workspace, "ada")), browser(workspace)
    second.cookies = dict(first.cookies)
    assert lands_on(second) == "/ask"

    if ending == "sign-out":
        first.post("/sign-out")
    elif ending == "age":
        later = time.time() + signing_in.TOKEN_SECONDS + 1
        monkeypatch.setattr("warehouse.sessions.time.time", lambda: later)
    else:
        revoke_token(workspace, "ada")
    if ending == "same name":
        person(workspace, "ada")

    assert lands_on(second) == "/sign-in"


def test_signing_in_never_leads_to_another_site(workspace):
    client, token = browser(workspace), person(workspace, "ada")
    for then in ("//a.example", "https://a.example", "/\\a.example", "/\t/a.example", "/\r\nA: b"):
        reply = client.post("/sign-in", data={"token": token, "next": then}, follow_redirects=False)
        assert reply.headers["location"] == "/"


def test_the_cookie_opens_neither_the_api_nor_mcp(workspace):
    client = browser(workspace, person(workspace, "ada"))
    for reply in (client.get("/v1/status"), client.post("/v1/sync"), client.post("/mcp", json={})):
        assert reply.status_code == 401 and "token" in reply.json()["error"]


def test_loopback_reads_without_a_token_unless_the_request_was_relayed(workspace):
    client = browser(workspace, needs_tokens=False)
    assert "There are no sources yet" in words(client.get("/"))
    for relayed in ({"Host": "rebound.example"}, {"X-Forwarded-For": "192.0.2.1"}):
        assert client.get("/", headers=relayed).url.path == "/sign-in"


def test_every_form_refuses_other_sites_even_on_loopback(workspace):
    token = person(workspace, "ada")
    client = browser(workspace, token, needs_tokens=False)
    del client.headers["Origin"]
    routes = [route for module in site.PAGES for route in module.router.routes]
    forms = [route.path for route in routes if "POST" in route.methods]
    assert len(forms) == 4
    for path in forms:
        for headers in (
            {},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:9"},
            {"Origin": str(client.base_url), "Sec-Fetch-Site": "same-site"},
        ):
            reply = client.post(path, data={"token": token}, headers=headers)
            assert reply.status_code == 403 and "own pages" in reply.text
    assert "Sign out" in client.get("/ask").text


@pytest.fixture
def through_provider(workspace, issuer):
    """Starts to sign in, and gives the browser and where the provider would send it back to."""
    for name in ("authorization", "token", "registration"):
        issuer.described[f"{name}_endpoint"] = f"{issuer.origin}/{name}"
    issuer.routes["/registration"] = lambda _: Answer(201, {"client_id": "given"})

    def start(**claims):
        issuer.routes["/token"] = lambda _: Answer(200, {"access_token": issuer.token(**claims)})
        client = browser(workspace)
        client.base_url = "https://lore.example"
        sent = client.get("/sign-in/provider?next=/ask?source=shop", follow_redirects=False)
        [state] = parse_qs(urlsplit(sent.headers["location"]).query)["state"]
        return client, f"/sign-in/callback?code=c&state={state}"

    return start


def test_a_providers_user_has_their_grants_as_they_stand(workspace, issuer, through_provider):
    through_provider()
    client, back = through_provider()
    page = client.get(back)
    assert page.url.query == b"source=shop" and "ada" in page.text and "vault" not in page.text
    assert issuer.paths("registration") == ["/registration"]

    settings = workspace.settings_file
    settings.write_text(settings.read_text().replace('groups = ["shop"]', 'groups = ["other"]'))
    assert lands_on(client) == "/sign-in"


@pytest.mark.parametrize(
    ("claims", "spoil", "said"),
    [
        ({}, lambda back: f"{back}x", "another browser"),
        ({}, lambda back: back.replace("code=c", "error=access_denied"), "did not sign you in"),
        ({"groups": []}, str, "no grant"),
        ({"aud": "https://other.example"}, str, "cannot be used now"),
    ],
)
def test_a_spoilt_return_from_the_provider_signs_nobody_in(through_provider, claims, spoil, said):
    client, back = through_provider(**claims)
    assert said in client.get(spoil(back)).text
    assert lands_on(client) == "/sign-in"


def test_a_client_of_the_teams_own_sends_its_secret(
    workspace, issuer, through_provider, monkeypatch
):
    with workspace.editing_settings() as document:
        document["oauth"].update(client_id="pages", client_secret_env="SECRET_FOR_TESTS")
    client, back = through_provider()
    assert client.get(back).status_code == 503

    monkeypatch.setenv("SECRET_FOR_TESTS", "hush")
    assert lands_on(client, back) == "/ask" and not issuer.paths("registration")
    [exchange] = [each for each in issuer.requests if each.path == "/token"]
    assert exchange.headers["Authorization"] == "Basic cGFnZXM6aHVzaA=="
