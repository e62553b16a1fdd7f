import json

import pytest

from tests.support.trees import store_files
from warehouse.errors import InputError
from warehouse.graph.queries.graph import Graph
from warehouse.rules.checking import check
from warehouse.rules.parsing import parse_rules
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

FILES = {
    "shop/auth.py": """\
def require_auth(view=None):
    return view

def check():
    require_auth()

class Gate:
    def let_in(self):
        require_auth()
""",
    "shop/web.py": """\
from flask import Flask
from shop.auth import check, require_auth
from shop.db import wipe
app = Flask(__name__)

@app.get("/api/orders")
@require_auth
def orders(): ...

@app.post("/api/refunds")
def refund():
    check()

@require_auth
@app.delete("/api/all")
def reset():
    wipe()

@app.get("/maybe")
def maybe(gate):
    gate.let_in()

@app.get("/health")
def health(): ...
""",
    "shop/db.py": """\
import os
import subprocess

def wipe():
    subprocess.run(os.environ["WIPE_COMMAND"])

class Ledger:
    def settle(self): ...
""",
    "shop/jobs.py": "def nightly(ledger):\n    ledger.settle()\n",
    "shop/settings.py": "import os\nPORT = os.getenv('PORT')\n",
    "tests/test_auth.py": "from shop.auth import check\ndef test_check():\n    check()\n",
    "shop/tags.py": "from html.parser import HTMLParser\nclass Tags(HTMLParser):\n"
    "    def handle_data(self, data): ...\n",
    "tests/test_tags.py": "from shop.tags import Tags\nfrom shop.web import app\n"
    "def test_tags():\n"
    "    Tags().feed('')\n    app.test_client().get('/api/orders')\n",
    "ui/page.ts": 'import { rows } from "../data/rows";\nimport fs from "node:fs";\nrows(fs);\n',
    "data/rows.ts": "export function rows(x: unknown) {}\n",
    "go.mod": "module example.com/m\n",
    "api/api.go": 'package api\nimport (\n"os/exec"\n"example.com/m/kv"\n)\n'
    'func Get() { kv.Read(); exec.Command("x") }\n',
    "kv/kv.go": "package kv\nfunc Read() {}\n",
}


def toml(**fields):
    fields = {"name": "rule", "reason": "why", "source": "README.md"} | fields
    pairs = (f"{key.rstrip('_')} = {json.dumps(value)}\n" for key, value in fields.items())
    return "[[rule]]\n" + "".join(pairs)


def checked(workspace, **fields):
    [result] = check(Graph(Snapshot.newest(workspace)), "app", parse_rules(toml(**fields)))
    return result


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("rules"))
    store_files(workspace, FILES)
    return workspace


GUARD = {"kind": "route-guard", "guard": "require_auth"}
IMPORTS, CALLS = {"kind": "never-imports"}, {"kind": "never-calls"}
ONLY, CALLING = {"kind": "only-callers"}, {"kind": "must-call", "symbol": "require_auth"}
DECORATED = {"kind": "must-have-decorator", "symbol": "require_auth"}


@pytest.mark.parametrize(
    ("rule", "verdict", "places"),
    [
        (GUARD | {"routes": "/api/*"}, "broken", ["shop/web.py:15"]),
        (GUARD | {"routes": "/api/*", "except_": "DELETE /api/all"}, "holds", []),
        (GUARD | {"routes": "/api/*", "except_": "GET /api/all"}, "broken", ["shop/web.py:15"]),
        (GUARD | {"methods": "post"}, "holds", []),
        (GUARD | {"methods": "GET", "except_": "/health"}, "unknown", ["shop/web.py:19"]),
        (IMPORTS | {"code": "shop/web.py", "targets": "db.py"}, "broken", ["shop/web.py:3"]),
        (IMPORTS | {"code": "shop/jobs.py", "targets": "shop/db.py"}, "holds", []),
        (IMPORTS | {"code": "shop/", "packages": "subprocess"}, "broken", ["shop/db.py:2"]),
        (IMPORTS | {"code": "ui/", "targets": "data/"}, "broken", ["ui/page.ts:1"]),
        (IMPORTS | {"code": "ui/", "packages": "fs"}, "broken", ["ui/page.ts:2"]),
        (IMPORTS | {"code": "api/", "targets": "kv/"}, "broken", ["api/api.go:6"]),
        (IMPORTS | {"code": "api/", "packages": "os/exec"}, "broken", ["api/api.go:3"]),
        (CALLS | {"code": "shop/", "targets": "shop/db.py#wipe"}, "broken", ["shop/web.py:17"]),
        (CALLS | {"code": "shop/jobs.py", "targets": "#Ledger"}, "unknown", ["shop/jobs.py:2"]),
        (CALLS | {"code": "shop/", "packages": "subprocess.run"}, "broken", ["shop/db.py:5"]),
        (ONLY | {"code": "shop/jobs.py", "symbol": "wipe"}, "broken", ["shop/web.py:17"]),
        (ONLY | {"code": "shop/web.py#reset", "symbol": "wipe"}, "holds", []),
        (ONLY | {"code": "shop/web.py", "symbol": "settle"}, "unknown", ["shop/jobs.py:2"]),
        (ONLY | {"code": "shop/web.py", "symbol": "subprocess.run"}, "broken", ["shop/db.py:5"]),
        (ONLY | {"code": "shop/web.py", "symbol": "check"}, "holds", []),
        (
            ONLY | {"code": "shop/web.py", "symbol": "check", "tests": True},
            "broken",
            ["tests/test_auth.py:3"],
        ),
        (CALLING | {"code": ["#refund", "#orders"]}, "holds", []),
        (CALLING | {"code": "#health"}, "broken", ["shop/web.py:24"]),
        (CALLING | {"code": "#maybe"}, "unknown", ["shop/web.py:20"]),
        (DECORATED | {"code": ["#refund", "#orders"]}, "broken", ["shop/web.py:11"]),
        ({"kind": "environment", "code": "shop/settings.py"}, "broken", ["shop/db.py:5"]),
        ({"kind": "environment", "code": "shop/settings.py", "variables": "P*"}, "holds", []),
        ({"kind": "tested", "code": "shop/auth.py"}, "broken", ["shop/auth.py:8"]),
        ({"kind": "tested", "code": "shop/auth.py", "except_": "#Gate"}, "holds", []),
        ({"kind": "tested", "code": "shop/tags.py"}, "unknown", ["shop/tags.py:3"]),
        ({"kind": "tested", "code": ["#orders", "#health"]}, "broken", ["shop/web.py:24"]),
    ],
)
def test_a_rule_gets_its_verdict(shop, rule, verdict, places):
    result = checked(shop, **rule)
    found = [f"{each.path}:{each.line}" for each in result.violations or result.possible]
    assert (result.verdict, found, result.problems) == (verdict, places, [])


@pytest.mark.parametrize(
    ("rule", "problem"),
    [
        (GUARD | {"guard": "require_auht"}, "did you mean require_auth"),
        (GUARD | {"routes": "/v2/*"}, "matches no route"),
        (GUARD | {"methods": "PUT"}, "no route to check"),
        (IMPORTS | {"code": "shpo/", "targets": "shop/db.py"}, "matches no code"),
        (IMPORTS | {"code": "shop/", "targets": "db/"}, "matches no code"),
        (IMPORTS | {"code": "shop/", "packages": "shop.db"}, "list its path in `targets`"),
        (IMPORTS | {"code": "tests/", "targets": "shop/"}, "in tests"),
        (ONLY | {"code": "shop/", "symbol": "erase"}, "no symbol 'erase'"),
        (CALLING | {"code": "#serve_*"}, "matches no function"),
        ({"kind": "environment", "code": "shop/", "variables": "AWS_*"}, "nothing reads"),
    ],
)
def test_a_rule_about_nothing_does_not_hold(shop, rule, problem):
    result = checked(shop, **rule)
    assert result.verdict == "unknown"
    assert problem in " ".join(result.problems)


def test_ids_survive_moving_lines(shop, workspace):
    moved = "\n\n" + FILES["shop/web.py"].replace("    wipe()", "    wipe()\n    wipe()")
    store_files(workspace, FILES | {"shop/web.py": moved})
    rule = ONLY | {"code": "shop/jobs.py", "symbol": "wipe"}
    [before], [same, new] = checked(shop, **rule).violations, checked(workspace, **rule).violations
    assert before.id == same.id != new.id
    assert same.line == before.line + 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[rule]\n", "not valid TOML.*line 1"),
        ("[[rules]]\n", "`rules` is unknown"),
        ("[rule]\n", r"start each rule with the line \[\[rule\]\]"),
        (toml(), "rule 1 .'rule'.: `kind` is missing"),
        (toml(kind="route_guard"), "did you mean `route-guard`"),
        (toml(kind="route-guard"), "`guard` is missing"),
        (toml(**GUARD, excepts=[]), "did you mean `except`"),
        (toml(**GUARD, reason=" "), "`reason` is empty"),
        (toml(**GUARD, methods=["GTE"]), "not an HTTP method"),
        (toml(**GUARD) * 2, "rule 2.*an earlier rule has this name"),
        (toml(**IMPORTS, code="a/"), "give `targets`, `packages` or both"),
        (toml(kind="tested", code=[]), "`code` is empty"),
        (toml(kind="tested", code="!a/"), "cannot be negated"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=message):
        parse_rules(text)
