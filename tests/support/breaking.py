"""A change between two sets of files, without git."""

from tests.support.trees import MemoryTree, store_files
from warehouse.graph.queries.graph import Graph
from warehouse.repos.crossing import update_cross_links
from warehouse.repos.overlay import graph_at
from warehouse.review.change import Change
from warehouse.selection.leads import FileChange
from warehouse.store.snapshot import Snapshot


def index(workspace, **repos):
    for name, files in repos.items():
        store_files(workspace, files, name)
    update_cross_links(workspace)


def change_of(workspace, old, edits, repo="app", visible=None):
    """`old` is what is indexed. An edit of None deletes the file."""
    new = {path: text for path, text in (old | edits).items() if text is not None}
    before = Snapshot.newest(workspace, visible)
    after = graph_at(before, repo, MemoryTree(new), None)
    files = [FileChange(x, old.get(x), text) for x, text in edits.items() if text != old.get(x)]
    return Change(repo, files, Graph(before, [repo]), Graph(after, [repo]))
