import pytest

from tests.support.api import api_client
from tests.support.samples import SHOP
from warehouse.errors import InputError
from warehouse.repos.crossing import update_cross_links
from warehouse.store.shared import shared_store
from warehouse.tokens import create_token


def package(name, code):
    return {"pyproject.toml": f'[project]\nname = "{name}"\n', f"{name}/__init__.py": code}


def test_a_token_is_stored_hashed_and_revoked_at_once(cli, indexed):
    workspace = indexed(SHOP)
    secret = cli.ok("token", "create", "ci", "--source", "app").out.strip()
    assert secret.encode() not in workspace.state_file.read_bytes()
    assert cli.ok("token", "list").out.splitlines()[1].split()[:3] == ["ci", "read", "app"]
    assert "already" in cli.run("token", "create", "ci").error
    assert "no source" in cli.run("token", "create", "other", "--source", "gone").error

    api = api_client(workspace, secret, needs_tokens=True)
    assert api.get("/v1/status").status_code == 200
    assert (api.post("/v1/sync").status_code, api.synced) == (403, [])
    cli.ok("token", "revoke", "ci")
    assert api.get("/v1/status").status_code == 401
    assert secret not in cli.run("token", "revoke", secret).error


def test_every_route_needs_a_token_or_a_signature(workspace):
    api = api_client(workspace, needs_tokens=True)
    for path, methods in api.get("/openapi.json").json()["paths"].items():
        if path not in ("/health", "/ready", "/v1/webhooks/{sender}"):
            assert {api.request(each, path).status_code for each in methods} == {401}, path


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:9"}, 200),
        ({"Host": "[::1]:8470"}, 200),
        ({"Origin": "http://127.0.0.1:8470", "Sec-Fetch-Site": "same-origin"}, 200),
        ({"Host": "example.com:8470"}, 401),
        ({"Host": "127.0.0.1.example.com"}, 401),
        ({"Origin": "https://example.com"}, 401),
        ({"Origin": "http://127.0.0.1:3000"}, 401),
        ({"Origin": "null"}, 401),
        ({"Sec-Fetch-Site": "cross-site"}, 401),
        ({"X-Forwarded-For": "192.0.2.1"}, 401),
        ({"Authorization": "Bearer wrong"}, 401),
    ],
)
def test_without_a_token_only_this_machine_is_served(workspace, headers, status):
    assert api_client(workspace).get("/v1/status", headers=headers).status_code == status


def test_a_scope_leaks_nothing(indexed):
    indexed(package("lib", "def send():\n    return 1\n"), "lib")
    indexed(package("app", "import lib, vault\ndef run():\n    lib.send()\n"), "app")
    workspace = indexed(package("vault", "import lib\ndef unseal():\n    lib.send()\n"), "hush")
    assert update_cross_links(workspace)
    assert "unseal" in api_client(workspace).get("/v1/graph/callers?name=send").text
    api = api_client(workspace, create_token(workspace, "t", ["app", "lib"], "write"))

    callers = api.get("/v1/graph/callers?name=send")
    assert callers.json()["total_resolved"] == 1
    views = [
        row["name"] for row in api.post("/v1/sql", json={"query": "show tables"}).json()["rows"]
    ]
    assert "stored_cross_links" in views
    shared = shared_store(workspace).data_dir
    queries = [
        " union all ".join(f"select t::varchar from {view} t" for view in views),
        "from duckdb_settings()",
        *(f"from '{file}'" for file in shared.iterdir()),
    ]
    replies = [
        callers,
        *(api.post("/v1/sql", json={"query": query}) for query in queries),
        *(api.get(f"/v1/graph/{each}?name=send") for each in ("symbol", "impact", "tests-for")),
        api.get("/v1/graph/callers?name=unseel"),
        api.get("/v1/search?text=send"),
        api.get("/v1/search?text=send&source=other"),
        api.post("/v1/ask", json={"question": "who calls send?"}),
        api.get("/v1/status"),
        api.post("/v1/sync"),
    ]
    assert api.synced == ["lib", "app"]
    hidden, absent = (api.get(f"/v1/status?source={name}") for name in ("hush", "none"))
    assert hidden.text.replace("hush", "none") == absent.text

    with workspace.settings_file.open("a") as file:
        file.write("misspelt = 1\n")
    replies += [api.get("/v1/status"), api.get("/health")]
    assert [each.status_code for each in replies[-2:]] == [503, 503]
    for reply in replies:
        assert "hush" not in reply.text and "unseal" not in reply.text, reply.text


def test_no_sources_never_means_all(indexed):
    indexed(SHOP, "kept")
    workspace = indexed(SHOP, "gone")
    with pytest.raises(InputError):
        create_token(workspace, "t", [])
    api = api_client(workspace, create_token(workspace, "t", ["gone"], "write"))
    with workspace.editing_settings() as document:
        del document["sources"]["gone"]
    replies = [api.get("/v1/status"), api.get("/v1/search?text=parcel"), api.post("/v1/sync")]
    assert [each.status_code for each in replies] == [403, 403, 403]
