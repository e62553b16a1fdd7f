import json
import re

import pytest
from fastapi.openapi.utils import get_openapi

from lorehouse.http.backend import PartHealth
from tests.support.api import api_client
from tests.support.samples import SHOP

PAY = {"pay.py": "from shop.billing import charge_card\n\ndef pay(o):\n    charge_card(o)\n"}


@pytest.fixture
def api(indexed):
    return api_client(indexed(SHOP | PAY))


def sql(api, query, **fields):
    return api.post("/v1/sql", json={"query": query, **fields})


def test_operations_answer_as_the_command_line_does(cli, api):
    question = "when do refunds reach the customer?"
    assert api.post("/v1/ask", json={"question": question}).json() == cli.json("ask", question)
    assert api.get("/v1/search?text=parcel").json() == cli.json("search", "parcel")
    for command in ("symbol", "callers", "callees", "tests-for", "impact"):
        assert api.get(f"/v1/graph/{command}?name=pay").json() == cli.json(command, "pay")
    traced = api.get("/v1/graph/trace?origin=pay&target=charge_card").json()
    assert traced == cli.json("trace", "pay", "charge_card")
    assert api.get("/v1/graph/entries?target=pay").json() == cli.json("trace", "--to", "pay")
    assert api.get("/v1/graph/routes").json() == cli.json("routes")
    assert api.get("/v1/status").json()["sources"][0]["state"] == "ready"
    assert (api.post("/v1/sync").status_code, api.synced) == (202, ["app"])


def test_failures_are_one_line_with_a_fitting_status(api):
    as_json = {"Content-Type": "application/json"}
    for reply, status, words in [
        (api.post("/v1/ask", json={}), 400, "question: Field required"),
        (api.post("/v1/ask", json={"question": "x", "source": "app"}), 400, "source: Extra"),
        (api.post("/v1/ask", json={"question": "x", "sources": []}), 400, "at least one"),
        (api.post("/v1/ask", content="{", headers=as_json), 400, "JSON"),
        (api.post("/v1/ask", content=r'{"question": "\ud800"}', headers=as_json), 400, "question"),
        (api.post("/v1/ask", json={"question": "x" * 2_000_000}), 413, "bytes"),
        (api.post("/v1/ask", content=iter([b" " * 600_000] * 2), headers=as_json), 413, "bytes"),
        (api.get("/v1/search?text=x&limit=0"), 400, "limit"),
        (api.get("/v1/search?text=x&source=gone"), 404, "no source is named 'gone'"),
        (api.get("/v1/graph/callers?name=charge_cart"), 404, "did you mean charge_card"),
        (api.get("/v1/graph/callers?name=a%00b"), 404, "no symbol"),
        (api.get("/v1/ask"), 405, "takes no GET"),
        (api.get("/v1/asks"), 404, "/docs lists them"),
        (api.get("/v1/status", headers={"Authorization": "lore_x"}), 401, "Bearer TOKEN"),
        (api.get("/v1/status", headers={"Authorization": "Bearer"}), 401, "Bearer TOKEN"),
        (api.post("/slack/events"), 404, "Slack is off"),
        (sql(api, "drop view files"), 400, "SELECT"),
        (sql(api, "select 1; select 2"), 400, "SELECT"),
    ]:
        assert (reply.status_code, words in reply.json()["error"]) == (status, True), reply.text


def test_an_empty_workspace_is_no_empty_result(workspace):
    assert api_client(workspace).get("/v1/search?text=x").status_code == 409


def test_an_unexpected_error_is_logged_and_not_shown(api, monkeypatch, caplog):
    monkeypatch.setattr("lorehouse.searching.search", lambda *_, **__: {}["private"])
    reply = api.get("/v1/search?text=x")
    assert reply.status_code == 500
    assert "private" not in reply.text
    assert caplog.records[0].exc_info[0] is KeyError


def test_sql_is_bounded_in_rows_size_and_time(api, workspace):
    result = sql(api, "from range(100000) order by 1 desc; -- all", limit=2).json()
    assert (result["rows"], result["truncated"]) == ([{"range": 99999}, {"range": 99998}], True)
    assert {"name": "files"} in sql(api, "show tables").json()["rows"]
    assert "20 MB" in sql(api, "select repeat('x', 1000000) from range(30)").json()["error"]
    with workspace.editing_settings() as document:
        document["serve"] = {"sql_seconds": 1}
    endless = "select sum(hash(range)) from range(1000000000000000)"
    assert "stopped after 1 s" in sql(api, endless).json()["error"]


def test_the_reference_is_complete_and_self_contained(api):
    document = api.get("/openapi.json").json()
    referred = set(re.findall(r"#/components/schemas/([^\"]+)", json.dumps(document)))
    assert {"Answer", "Question"} <= referred <= document["components"]["schemas"].keys()
    assert all(op["description"] for path in document["paths"].values() for op in path.values())
    taken = get_openapi(title="a", version="1", routes=api.app.routes)["components"]["schemas"]
    assert not [x for x in taken if taken[x] != document["components"]["schemas"][x]]
    status = document["paths"]["/v1/status"]["get"]["responses"]["default"]["content"]
    failure = status["application/json"]["schema"]["$ref"].rpartition("/")[2]
    assert list(document["components"]["schemas"][failure]["properties"]) == ["error"]
    page = api.get("/docs")
    assert "openapi.json" in page.text
    assert "://" not in page.text


def test_health_fails_with_any_part_and_explains_only_to_the_admitted(workspace):
    parts = {"a": PartHealth("ok"), "b": PartHealth("down", 2, "exited")}
    local = api_client(workspace, parts=parts).get("/health")
    assert (local.status_code, local.json()["parts"]["b"]["problem"]) == (503, "exited")
    anyone = api_client(workspace, parts=parts, needs_tokens=True).get("/health").json()
    assert anyone["parts"]["b"] == {"state": "down", "restarts": 2, "problem": None}


def test_slack_events_reach_the_bot_untouched_and_need_no_token(workspace):
    def echo(body, headers):
        return 201, {}, f"{body.decode()} {headers['x-slack-signature']}"

    api = api_client(workspace, needs_tokens=True, slack_events=echo)
    reply = api.post("/slack/events", content="{ }", headers={"X-Slack-Signature": "v0=1"})
    assert (reply.status_code, reply.text) == (201, "{ } v0=1")


def test_an_unknown_query_parameter_is_refused(api):
    reply = api.get("/v1/search?text=x&sources=app")
    assert reply.status_code == 400 and "did you mean 'source'?" in reply.json()["error"]
    assert api.get("/v1/graph/callers?name=pay&depth=2").status_code == 400
    assert api.post("/v1/ask?source=app", json={"question": "pay"}).status_code == 400
