"""Opens a change for a question: git says what differs, and the graph is built on either side."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TypeVar

from connectors.git.comparing import Comparison, comparing
from connectors.git.repository import Repository
from connectors.git.working_tree import WorkingTree
from lorehouse.memory.place import Place
from lorehouse.selecting import check_request, repository_with
from warehouse.errors import InputError, NotIndexedError
from warehouse.graph.queries.graph import Graph
from warehouse.repos.globs import path_filter
from warehouse.repos.overlay import graph_at
from warehouse.repos.tree import EmptyTree, Tree, TreeEntry
from warehouse.review.change import Change
from warehouse.store.shared import is_shared_behind
from warehouse.store.snapshot import Snapshot, read
from warehouse.store.source import SourceStore
from warehouse.text.decoding import NotTextError, decode

T = TypeVar("T")


class GitChange(Change):
    """A change, with the commits that it came from."""

    def __init__(
        self,
        place: Place,
        repository: Repository,
        compared: Comparison,
        snapshot: Snapshot,
        visible: Sequence[str] | None,
    ) -> None:
        self.place, self.repository = place, repository
        self.snapshot, self.visible = snapshot, visible  # The snapshot is of what is indexed.
        self.base, self.head = compared.base, compared.head
        self.base_tree: Tree = repository.tree(self.base)
        on_disk = WorkingTree(place.checkout) if place.checkout else EmptyTree()
        self.head_tree: Tree = compared.tree or on_disk
        repo, files = place.repo, compared.since(self.base)
        self.as_written = files  # Not redacted, and not left out by the source's globs.
        before = after = graph_at(snapshot, repo, self.base_tree, self.base)
        if files:
            after = graph_at(snapshot, repo, self.head_tree, self.head)
        is_wanted = path_filter(place.workspace.settings().repo(repo))
        wanted = [each for each in files if is_wanted(each.path)]
        super().__init__(repo, wanted, Graph(before, [repo]), Graph(after, [repo]))
        self.notes += self.after.notes
        if left := len(files) - len(wanted):
            self.notes.append(f"the source's globs leave out {left} of the changed files")
        if is_shared_behind(snapshot):
            self.notes.append("links between repositories are behind: run `lorehouse sync`")

    def base_texts(self, is_wanted: Callable[[str], bool]) -> dict[str, str]:
        """By path. A review is set up by files as they were, so that no change alters its own."""
        wanted = [each for each in self._base_entries if is_wanted(each.path)]
        texts = {}
        for entry, content in zip(wanted, self.base_tree.read(wanted), strict=True):
            try:
                texts[entry.path] = decode(content)
            except NotTextError as error:
                raise InputError(f"{entry.path} cannot be read: {error}") from None
        return texts

    @cached_property
    def _base_entries(self) -> list[TreeEntry]:
        return [each for each in self.base_tree.entries() if each.kind == "file"]


def query_change(
    place: Place,
    base: str,
    head: str | None,
    visible: Sequence[str] | None,
    question: Callable[[GitChange], T],
    *,
    diff: str | None = None,
    repository: Repository | None = None,
) -> T:
    """Of `head`, else the working tree, since it parted from `base`; or of `diff` on `base`.

    `repository` holds the commits, if neither the checkout nor the source does.
    """
    workspace = place.workspace
    check_request(workspace, place.repo, head, diff, place.checkout, visible)
    if not SourceStore(workspace, place.repo).published():
        raise NotIndexedError(f"{place.repo} is not indexed yet: run `lorehouse sync`")
    repository = repository or repository_with(workspace, place.repo, place.checkout)
    with comparing(repository, base, head, diff) as compared:
        return read(
            workspace,
            visible,
            lambda now: question(GitChange(place, repository, compared, now, visible)),
        )
