import shutil

import pytest

from tests.support.store_app import STORE_APP
from tests.support.trees import MemoryTree, store_files
from warehouse.graph.queries.edges import Node
from warehouse.graph.queries.graph import ALL_KINDS, Graph
from warehouse.graph.queries.impact import impact
from warehouse.graph.queries.neighbours import callers
from warehouse.repos.crossing import update_cross_links
from warehouse.repos.overlay import graph_at
from warehouse.store.snapshot import Snapshot
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

JOBS = """\
import threading
class Job(threading.Thread):
    def run(self): ...
def work(thread: threading.Thread):
    thread.run()
"""
APP = STORE_APP | {"jobs.py": JOBS, "pyproject.toml": '[project]\nname = "store"\n'}
EDITED = APP | {"store/cron.py": "from store.orders import purge\ndef nightly(x): purge(x)\n"}
CLIENT = {
    "shop.js": "export function reset() { return fetch('/open', { method: 'POST' }); }\n",
    "tool.py": "from store.orders import purge\ndef wipe(x): purge(x); x.erase()\n",
}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("home"))
    store_files(workspace, APP)
    store_files(workspace, EDITED)
    store_files(workspace, CLIENT, "client")
    update_cross_links(workspace)
    return workspace.home


@pytest.fixture
def stored(home, workspace):
    shutil.copytree(home, workspace.home)
    return workspace


def caches(workspace):
    return sorted(workspace.store_dir.glob("*/cache/*"))


def assert_agrees_with_the_view(snapshot, *, prepared=True):
    graph = Graph(snapshot)
    if prepared:
        graph.edges.prepare()
    files = snapshot.rows("select source, path, '' from stored_modules")
    symbols = graph.symbols_where("true")
    nodes = {x.node for x in symbols} | {Node(*f) for f in files}
    rows = snapshot.rows("select from_id, to_id, line, doubt from edges")
    expected = {(Node.of(a), Node.of(b), line, doubt) for a, b, line, doubt in rows}
    into = graph.edges.into(nodes, ALL_KINDS)
    assert into == graph.edges.out_of(nodes, ALL_KINDS)
    assert {x[:3] for x in into} == {x[:3] for x in expected}
    assert {(*x[:3], x.doubt) for x in into} <= expected
    assert list(Graph(snapshot).symbols(x.node for x in symbols).values()) == symbols
    for node in nodes if prepared else ():
        assert graph.edges.into([node], ALL_KINDS) == [x for x in into if x.target == node]
        assert graph.edges.out_of([node], ALL_KINDS) == [x for x in into if x.origin == node]
    return into


@pytest.mark.parametrize("prepared", [False, True])
def test_the_commands_and_the_edges_view_agree(stored, prepared):
    snapshot = Snapshot.newest(stored)
    assert any(each.dead_keys for each in snapshot.manifests["app"].tables["refs"])
    edges = assert_agrees_with_the_view(snapshot, prepared=prepared)
    assert {x.doubt for x in edges} >= {None, "name", "override"}
    assert {x.kind for x in edges if x.origin.repo != x.target.repo} >= {"call", "http"}
    assert bool(caches(stored)) == prepared


def test_they_agree_on_an_overlay(stored):
    tree = MemoryTree(EDITED | {"jobs.py": JOBS + "def rest(): work(Job())\n"})
    snapshot = graph_at(Snapshot.newest(stored, ["app"]), "app", tree, None)
    assert "rest" in {x.origin.key for x in assert_agrees_with_the_view(snapshot)}


def test_a_cache_shows_nothing_outside_the_scope(stored):
    assert_agrees_with_the_view(Snapshot.newest(stored))
    edges = assert_agrees_with_the_view(Snapshot.newest(stored, ["app"]))
    assert {node.repo for x in edges for node in x[:2]} == {"app"}


def test_one_question_does_not_derive_the_cache_but_a_second_step_does(stored):
    graph = Graph(Snapshot.newest(stored))
    first = callers(graph, "Archive.erase")
    assert not caches(stored)
    assert callers(graph, "Archive.erase") == first
    assert caches(stored)


@pytest.mark.parametrize(
    "damage",
    [
        lambda content, other: b"",
        lambda content, other: content[:-9],
        lambda content, other: content.replace(b"purge", b"purgx"),
        lambda content, other: other,
    ],
)
def test_a_damaged_cache_is_derived_again(stored, damage):
    expected = impact(Graph(Snapshot.newest(stored)), "LIMIT")
    whole = {path: path.read_bytes() for path in caches(stored)}
    for path, other in zip(whole, reversed(whole.values()), strict=True):
        path.write_bytes(damage(whole[path], other))
    assert impact(Graph(Snapshot.newest(stored)), "LIMIT") == expected
    assert {path: path.read_bytes() for path in caches(stored)} == whole


def test_a_cache_that_cannot_be_written_is_done_without(stored):
    (stored.store_dir / "app" / "cache").touch()
    assert_agrees_with_the_view(Snapshot.newest(stored, ["app"]))


def test_a_cache_is_collected_with_its_segment(stored):
    store = SourceStore(stored, "app")
    Graph(Snapshot.newest(stored, ["app"])).edges.open_all()
    kept = caches(stored)
    store.collect(grace_seconds=0)
    store_files(stored, {"other.py": "def f(): f()\n"})
    assert caches(stored) == kept != []
    store.collect(grace_seconds=0)
    assert caches(stored) == []
