"""Repositories held in memory, for tests that need the store but not git."""

from hashlib import sha1

from warehouse.repos.inputs import Revision
from warehouse.repos.steps import publish_graph, stage_files
from warehouse.repos.tree import TreeEntry
from warehouse.store.source import SourceStore


class MemoryTree:
    def __init__(self, files):
        self.files = {
            path: content.encode() if isinstance(content, str) else content
            for path, content in sorted(files.items())
        }

    def entries(self):
        return [
            TreeEntry(path, "file", sha1(content).hexdigest(), len(content))
            for path, content in self.files.items()
        ]

    def read(self, entries):
        return (self.files[entry.path] for entry in entries)


def store_files(workspace, files, source="app"):
    """Publish `files` as the source's next commit, leaving the search index as it is."""
    with workspace.editing_settings() as document:
        default = {"kind": "repo", "location": f"/repos/{source}"}
        document.setdefault("sources", {}).setdefault(source, default)
    tree = MemoryTree(files)
    commit = sha1(repr(tree.entries()).encode()).hexdigest()
    revision = Revision("main", commit, web_url=f"https://github.com/example/{source}")
    store = SourceStore(workspace, source)
    with store.lock():
        stage_files(store, workspace.settings().source(source), revision, tree)
        return publish_graph(store)
