"""MCP with the TypeScript SDK as the client, and OAuth with npm's oidc-provider as the provider."""

import json
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from types import SimpleNamespace

import httpx
import jwt
import pytest
from mcp.client.oauth import BrowserAuth

from lorehouse.agents.clients import CLIENTS
from lorehouse.agents.setup import set_up_agent
from tests.peers.programs import free_port, npm, running, with_node
from tests.support.agents import Calls, over_http, over_stdio, serving, sync
from tests.support.crashes import FILES
from tests.support.git import Repo
from tests.support.sharing import share_a_fact
from warehouse.tokens import create_token
from warehouse.workspace import Workspace

# Each line of stdin is a call, and each line of stdout its result.
CLIENT = """\
import { createInterface } from "node:readline";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

const { name, url, headers, command, args } = JSON.parse(process.argv[2]);
const client = new Client({ name, version: "1" });
client.onerror = (error) => (console.error(error), process.exit(1)); // Such as stray output.
await client.connect(
  url
    ? new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } })
    : new StdioClientTransport({ command, args, env: process.env }),
);
await client.listTools();
for await (const line of createInterface({ input: process.stdin })) {
  const { isError, content } = await client.callTool(JSON.parse(line));
  console.log(JSON.stringify([isError, content[0].text]));
}
client.onerror = undefined;
await client.close();
"""
PROVIDER = """\
import Provider from "oidc-provider";

const port = process.argv[2];
const machine = (client_id) => ({
  client_id,
  client_secret: "for-tests",
  grant_types: ["client_credentials"],
  response_types: [],
  redirect_uris: [],
});
new Provider(`http://127.0.0.1:${port}`, {
  clients: [machine("ci"), machine("brief")],
  scopes: ["openid", "offline_access", "lorehouse"],
  pkce: { required: () => true },
  ttl: { ClientCredentials: (_, token) => (token.clientId === "brief" ? 1 : 600) },
  extraTokenClaims: (_, token) => ({ groups: token.accountId === "guest" ? [] : ["shop"] }),
  features: {
    registration: { enabled: true },
    clientCredentials: { enabled: true },
    resourceIndicators: {
      getResourceServerInfo: (_, audience) => ({
        audience,
        scope: "lorehouse",
        accessTokenFormat: "jwt",
      }),
    },
  },
}).listen(port, "127.0.0.1");
"""
OAUTH = """
[oauth]
issuer = "{issuer}"
resource = "{url}"
scopes = ["lorehouse"]
grants = [{{groups = ["shop"], sources = ["shop"], access = "write"}}]
"""


def script(folder, text, package):
    folder.mkdir()
    (folder / "node_modules").symlink_to(npm(package))
    (folder / "main.mjs").write_text(text)
    return folder / "main.mjs"


def indexed_shop(workspace, folder):
    shop = Repo(folder / "shop")
    shop.commit(FILES)
    sync(workspace, shop)
    return shop


@contextmanager
def typescript(shop, **server):
    main = script(shop.path.parent / "client", CLIENT, "@modelcontextprotocol/sdk@1")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = ["node", main, json.dumps(server)]
    with subprocess.Popen(command, cwd=shop.path, env=with_node(), **pipes) as node:

        def call(tool, arguments):
            print(json.dumps({"name": tool, "arguments": arguments}), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield Calls(call)
    assert node.returncode == 0


def test_typescript_over_stdio_as_set_up_shares_a_fact_with_python(
    workspace, tmp_path, monkeypatch
):
    shop = indexed_shop(workspace, tmp_path)
    monkeypatch.setattr("lorehouse.agents.setup.shutil", SimpleNamespace(which=lambda _: None))
    set_up_agent(shop.path, CLIENTS["claude"], apply=True)
    entry = json.loads((shop.path / ".mcp.json").read_text())["mcpServers"]["lorehouse"]

    with (
        typescript(shop, name="monday", **entry) as local,
        serving(workspace) as url,
        over_http(url, name="thursday") as remote,
    ):
        share_a_fact(workspace, shop, local, remote)


def test_typescript_over_http_shares_a_fact_with_python(workspace, tmp_path):
    shop = indexed_shop(workspace, tmp_path)
    headers = {"Authorization": f"Bearer {create_token(workspace, 'thursday', ['shop'], 'write')}"}

    with (
        over_stdio(workspace, shop.path, "monday") as local,
        serving(workspace, needs_tokens=True) as url,
        typescript(shop, name="someone-else", url=url, headers=headers) as remote,
    ):
        share_a_fact(workspace, shop, local, remote)
        assert "no repository named" in remote.error("recall", repo="absent")


@pytest.fixture(scope="module")
def team(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("oauth"), free_port()
    workspace, issuer = Workspace(folder / "home"), f"http://127.0.0.1:{port}"
    indexed_shop(workspace, folder)
    vault = Repo(folder / "vault")
    vault.commit({"keys.py": "def unseal():\n    pass\n"})
    sync(workspace, vault)
    command = ["node", script(folder / "provider", PROVIDER, "oidc-provider@9"), port]
    with (
        running(command, port, folder / "provider.log", env=with_node()),
        serving(workspace, needs_tokens=True) as url,
    ):
        with workspace.settings_file.open("a") as settings:
            settings.write(OAUTH.format(issuer=issuer, url=url))
        yield SimpleNamespace(issuer=issuer, url=url)


def browser_of(user, visited):
    """Signs in and consents on the provider's own pages."""

    def sign_in(url):
        with httpx.Client(follow_redirects=True, trust_env=False) as browser:
            browser.event_hooks = {"request": [lambda request: visited.append(request.url)]}
            page = browser.get(url)
            while prompt := re.search(r'name="prompt" value="(\w+)"', page.text):
                form = {"prompt": prompt[1], "login": user, "password": "any"}
                page = browser.post(page.url, data=form)

    async def open_url(url):
        threading.Thread(target=sign_in, args=[url], daemon=True).start()

    return BrowserAuth("tests", open_url=open_url)


def test_the_sdks_own_client_finds_the_provider_and_signs_in_with_pkce(team):
    visited = []

    with over_http(team.url, auth=browser_of("ada", visited)) as agent:
        assert "shop" in (listed := agent.ok("repositories")) and "vault" not in listed
        agent.ok("remember", text="Ship on Mondays.", kind="decision")
        assert re.search("UNREVIEWED.*by ada", agent.ok("recall", question="ship"))

    [asked] = [url.params for url in visited if url.path == "/auth"]
    assert (asked["code_challenge_method"], asked["resource"]) == ("S256", team.url)


def test_someone_without_a_grant_signs_in_and_gets_nothing(team):
    visited = []

    with pytest.raises(ExceptionGroup), over_http(team.url, auth=browser_of("guest", visited)):
        pytest.fail("the client was admitted")

    assert "code" in visited[-1].params


def test_expired_and_wrong_audience_tokens_are_refused(team, monkeypatch):
    def issued(client, resource):
        form = {"grant_type": "client_credentials", "resource": resource, "scope": "lorehouse"}
        return http.post(f"{team.issuer}/token", data=form, auth=(client, "for-tests")).json()[
            "access_token"
        ]

    def replies(token):
        headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/json, text/event-stream",
        }
        ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
        both = (
            http.post(team.url, json=ping, headers=headers),
            http.get(team.url.replace("/mcp", "/v1/status"), headers=headers),
        )
        return {(each.status_code, each.json().get("error")) for each in both}

    with httpx.Client(trust_env=False) as http:
        assert replies(issued("ci", team.url)) == {(200, None)}
        elsewhere = issued("ci", "https://other.example/mcp")
        assert replies(elsewhere) == {(401, "this token is meant for another service")}

        monkeypatch.setattr("connectors.oidc.LEEWAY_SECONDS", 0)
        brief = issued("brief", team.url)
        expiry = jwt.decode(brief, options={"verify_signature": False})["exp"]
        time.sleep(max(expiry - time.time(), 0) + 0.1)
        assert replies(brief) == {(401, "this token has expired")}
