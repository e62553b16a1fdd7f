import pytest

from tests.support.trees import store_files
from warehouse.graph.queries.graph import Graph
from warehouse.review.change import Change
from warehouse.review.unguarded import unguarded_routes
from warehouse.selection.leads import FileChange
from warehouse.settings.review import ReviewSettings
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

EXPRESS = """const express = require("express");
const { requireAuth, requireAdmin, requireApiKey, logger, bouncer } = require("guards");
const app = express();
function show(request, response) {}
"""
FLASK = """from flask import Flask, abort
app = Flask(__name__)
def require_owner():
    abort(403)
def load():
    require_owner()
"""


def route(method, path, *guards):
    return f'app.{method}("{path}", {"".join(f"{x}, " for x in guards)}(q, r) => show(q, r));\n'


def view(name, body):
    return f'@app.post("/files/{name}")\ndef {name}():\n    {body}\n'


def pair(prefix, *guards, method="get"):
    return "".join(route(method, f"{prefix}/{each}", *guards) for each in "ab")


# Each file's routes before the change, and those that it adds.
FILES = {
    "mixed.js": (
        EXPRESS + pair("/posts") + pair("/posts", "requireAuth", method="post"),
        route("get", "/posts/c") + route("delete", "/posts/c"),
    ),
    "admin.js": (
        EXPRESS + pair("/admin", "requireAdmin") + pair("/me", "requireAuth"),
        route("get", "/admin/c", "requireAuth") + route("get", "/me/c", "requireApiKey"),
    ),
    "logged.js": (EXPRESS + pair("/logged", "logger"), route("get", "/logged/c")),
    "lone.js": (EXPRESS + route("get", "/lone/a", "requireAuth"), route("get", "/lone/b")),
    "club.js": (EXPRESS + pair("/club", "bouncer"), route("get", "/club/c")),
    "files.py": (
        FLASK + view("a", "require_owner()") + view("b", "require_owner()"),
        view("c", "load()") + view("d", "return 1"),
    ),
}
MOUNTED = EXPRESS + "app.use(requireAuth);\n" + pair("/all")


@pytest.fixture(scope="module")
def change(tmp_path_factory):
    files = [FileChange(path, old, old + added) for path, (old, added) in FILES.items()]
    files += [
        FileChange("all.js", MOUNTED, MOUNTED.replace("app.use(requireAuth);\n", "")),
        FileChange("old.js", EXPRESS + route("get", "/me/open"), None),
        FileChange("new.js", None, EXPRESS + route("get", "/me/open")),
    ]
    graphs = []
    for side in ("old", "new"):
        workspace = Workspace(tmp_path_factory.mktemp(side))
        store_files(workspace, {x.path: text for x in files if (text := getattr(x, side))}, "app")
        graphs.append(Graph(Snapshot.newest(workspace, None)))
    return Change("app", files, *graphs)


def titles(change, **settings):
    found = unguarded_routes(change, ReviewSettings(**settings))
    return {each.title.partition(", which")[0] for each in found}


def test_only_access_checks_that_true_siblings_share_are_expected(change):
    assert titles(change) == {
        "The new route DELETE /posts/c skips requireAuth",
        "The new route GET /admin/c skips requireAdmin",
        "The new route POST /files/d skips require_owner",
        "GET /all/a and GET /all/b no longer pass through requireAuth",
    }


def test_a_team_names_its_own_guards_and_open_routes(change):
    found = titles(
        change, guards=("bouncer",), public_routes=("/a*", "DELETE /posts/*", "/files/d")
    )
    assert found == {"The new route GET /club/c skips bouncer"}
