import pytest

from tests.support.trees import store_files
from warehouse.repos.crossing import update_cross_links
from warehouse.sql import run_sql

CROSSING = """select name, target_id from calls where repo = 'app' and target_repo <> repo"""

PYTHON_LIBRARY = {
    "pyproject.toml": "[project]\nname = 'pay-kit'\n",
    "src/paykit/__init__.py": "from .client import Client\n",
    "src/paykit/client.py": "class Client:\n    def send(self): ...\n",
}
PYTHON_APP = {"main.py": "from paykit import Client\ndef pay():\n    Client().send()\n"}


def crossing_calls(workspace, scope=None):
    return dict(run_sql(workspace, CROSSING, scope=scope).rows)


def synced(workspace, **repositories):
    for name, files in repositories.items():
        store_files(workspace, files, name)
    update_cross_links(workspace)
    return crossing_calls(workspace)


@pytest.mark.parametrize(
    ("library", "app", "name", "target"),
    [
        (PYTHON_LIBRARY, PYTHON_APP, "send", "src/paykit/client.py#Client.send"),
        (
            PYTHON_LIBRARY,
            {"a.py": "import paykit\nclass Mine(paykit.Client):\n def f(s): s.send()\n"},
            "send",
            "src/paykit/client.py#Client.send",
        ),
        (
            {
                "package.json": '{"name": "@shop/pay", "main": "dist/index.js"}',
                "src/index.ts": "export class Client { send() {} }",
            },
            {"a.ts": "import { Client } from '@shop/pay';\nnew Client().send();"},
            "send",
            "src/index.ts#Client.send",
        ),
        (
            {
                "go.mod": "module example.com/pay\n",
                "api/a.go": "package api\ntype C struct{}\nfunc New() *C { return nil }\n"
                "func (c *C) Send() {}\n",
            },
            {
                "go.mod": "module example.com/app\n",
                "a.go": 'package main\nimport "example.com/pay/api"\n'
                "func f() { api.New().Send() }\n",
            },
            "Send",
            "api/a.go#C.Send",
        ),
        (
            {
                "src/main/java/org/pay/Client.java": "package org.pay;"
                "public class Client { public void send() {} }"
            },
            {"A.java": "import org.pay.Client; class A { void f(Client c) { c.send(); } }"},
            "send",
            "src/main/java/org/pay/Client.java#Client.send",
        ),
    ],
)
def test_an_import_resolves_into_the_repository_that_publishes_it(
    workspace, library, app, name, target
):
    assert synced(workspace, app=app, lib=library)[name] == f"lib:{target}"


def test_links_follow_a_change_in_the_publisher_alone(workspace):
    synced(workspace, app=PYTHON_APP, lib=PYTHON_LIBRARY)
    moved = PYTHON_LIBRARY | {"src/paykit/__init__.py": "class Client:\n    def send(self): ...\n"}
    assert synced(workspace, lib=moved)["send"] == "lib:src/paykit/__init__.py#Client.send"
    assert synced(workspace, lib={"README.md": "Gone."}) == {}


def test_two_publishers_of_one_name_are_only_possible(workspace):
    assert synced(workspace, app=PYTHON_APP, lib=PYTHON_LIBRARY, fork=PYTHON_LIBRARY) == {}
    possible = "select count(distinct to_id) from edges where name = 'send' and doubt = 'ambiguous'"
    assert run_sql(workspace, possible).rows == [(2,)]


def test_a_repository_that_publishes_nothing_is_not_imported_from(workspace):
    unpublished = {path: text for path, text in PYTHON_LIBRARY.items() if path.endswith(".py")}
    assert synced(workspace, app=PYTHON_APP, lib=unpublished) == {}


def test_a_publisher_outside_the_scope_is_not_named(workspace):
    assert synced(workspace, app=PYTHON_APP, lib=PYTHON_LIBRARY, other={"a.md": "A"})
    assert crossing_calls(workspace, ["app", "other"]) == {}


def test_a_change_to_one_publisher_opens_no_other_that_its_users_import(workspace):
    mail = {"pyproject.toml": "[project]\nname = 'mail'\n", "mail/__init__.py": "def post(): ...\n"}
    app = PYTHON_APP | {"notify.py": "import mail\nmail.post()\n"}
    before = synced(workspace, lib=PYTHON_LIBRARY, mail=mail, app=app)
    for parses in (workspace.store_dir / "mail" / "data").glob("parses-*"):
        parses.unlink()
    moved = {"src/paykit/__init__.py": PYTHON_LIBRARY["src/paykit/client.py"]}

    after = synced(workspace, lib=PYTHON_LIBRARY | moved)

    assert after["send"] == "lib:src/paykit/__init__.py#Client.send" != before["send"]
    assert after["post"] == before["post"] == "mail:mail/__init__.py#post"
