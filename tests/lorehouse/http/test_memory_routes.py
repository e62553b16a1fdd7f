import hashlib

import pytest

from tests.support.api import api_client, bearer
from tests.support.memory import indexed_place
from warehouse.state import open_state
from warehouse.tokens import create_token, find_token

RETRIES = {"text": "The retry count is 2", "evidence": ["shop/billing.py:1-3"]}


@pytest.fixture
def api(workspace, shop):
    indexed_place(workspace, shop)
    return api_client(workspace)


def test_agents_suggest_and_only_a_persons_token_decides(api, cli, workspace):
    agent = bearer(create_token(workspace, "bot", None, "write"))
    person = bearer(cli.json("token", "create", "ada", "--person")["token"])
    first = api.post("/v1/learn", json=RETRIES, headers=agent).json()["fact"]
    assert (first["status"], first["author"]) == ("suggested", "bot")

    def review(action, headers, **more):
        body = {"action": action, "ids": [first["id"]], **more}
        return api.post("/v1/memory/review", json=body, headers=headers)

    def recalled():
        found = api.get("/v1/recall", params={"symbol": "charge_card"}).json()
        return [each["text"] for each in found["facts"]], len(found["withheld"])

    for headers in (agent, {}):
        assert [review(x, headers).status_code for x in ("keep", "reject", "wins")] == [403] * 3
    assert review("edit", person).status_code == 400
    edited = review("edit", person, change={"text": "The retry count is 3"}).json()
    assert edited["facts"][0]["reviewer"] == "ada"

    local = api.post("/v1/remember", json=RETRIES | {"text": "The retry count is 5"}).json()
    assert local["fact"]["status"] == "suggested" and recalled() == ([], 2)
    assert api.get("/v1/memory/facts", params={"waiting": True}).json()["total"] == 2
    assert len(api.get(f"/v1/memory/facts/{first['id']}").json()["rivals"]) == 1
    assert review("wins", person).status_code == 200
    assert recalled() == (["The retry count is 3"], 0)
    assert [x["state"] for x in api.get("/v1/memory/status").json()["facts"]] == ["fresh"]


def test_memory_is_within_a_tokens_scope(api, workspace, indexed):
    fact = api.post("/v1/learn", json=RETRIES).json()["fact"]
    indexed({"a.py": ""}, "other")
    outsider = bearer(create_token(workspace, "eve", ["other"], "write", "person"))
    for route in ("recall", "memory/facts", f"memory/facts/{fact['id']}", "memory/status"):
        assert api.get(f"/v1/{route}?repo=shop", headers=outsider).status_code == 404
        assert "retry count" not in api.get(f"/v1/{route}", headers=outsider).text
    assert api.get("/v1/recall?question=retry", headers=outsider).json()["facts"] == []
    keep = {"action": "keep", "ids": [fact["id"]]}
    for route, body in (("learn", RETRIES), ("remember", RETRIES), ("memory/review", keep)):
        refused = api.post(f"/v1/{route}", json=body | {"repo": "shop"}, headers=outsider)
        assert refused.status_code == 404

    reader = bearer(create_token(workspace, "reader", ["shop"]))
    assert api.post("/v1/learn", json=RETRIES, headers=reader).status_code == 403
    assert "name one repository" in api.post("/v1/learn", json=RETRIES).json()["error"]


def test_a_token_from_before_people_had_any_is_an_agents(workspace):
    older = "create table tokens (name, sources, access, created_at, hash)"
    with open_state(workspace, older) as state:
        row = ["ci", "null", "write", "2026-01-05T09:00:00+00:00", hashlib.sha256(b"s").hexdigest()]
        state.execute("insert into tokens values (?, ?, ?, ?, ?)", row)
    assert find_token(workspace, "s").authority == "agent"
    secret = create_token(workspace, "ada", None, "write", "person")
    assert find_token(workspace, secret).authority == "person"
