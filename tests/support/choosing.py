"""An indexed project, and the tests that are selected for edits of it."""

from textwrap import dedent

from connectors.staging import stage_repo
from lorehouse.sources import add_repo
from tests.support.git import Repo
from warehouse.graph.queries.graph import Graph
from warehouse.repos.steps import publish_graph
from warehouse.selection.code import Code
from warehouse.selection.engine import choose, first_leads
from warehouse.selection.leads import FileChange
from warehouse.store.snapshot import read
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

ALL = "all"


class Project:
    def __init__(self, folder, files):
        self.files = {path: dedent(text).lstrip("\n") for path, text in files.items()}
        self.repo = Repo(folder / "shop")
        self.repo.commit(self.files)
        self.workspace = workspace = Workspace(folder / "home")
        store = SourceStore(workspace, add_repo(workspace, str(folder / "shop")))
        with store.lock():
            stage_repo(store)
            publish_graph(store)
        self.code = read(workspace, None, lambda snapshot: Code(Graph(snapshot), "shop"))

    def selected(self, path, old, new):
        selection = self.selection(path, old, new)
        return ALL if selection.all else {test.id for test in selection.tests}

    def selection(self, path, old, new):
        """For replacing `old` by `new`. None for either stands for no such file."""
        before = after = self.files.get(path)
        if old is None or new is None:
            after = new
        else:
            assert old in before
            after = before.replace(old, new, 1)
        changes = [FileChange(path, before, after)]
        return choose(self.code, changes, first_leads(self.code, changes))
