"""Chooses the tests that a change can affect: git says what changed, and the warehouse the rest."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from connectors.git.changes import changes_between
from connectors.git.comparing import comparing, is_shallow
from connectors.git.repository import Checkout, Repository
from connectors.repos import origin_of
from warehouse.errors import DamagedError, InputError, LorehouseError, NotIndexedError, one_line
from warehouse.graph.queries.graph import Graph
from warehouse.repos.overlay import graph_at
from warehouse.selection.code import Code
from warehouse.selection.engine import Covered, choose, first_leads
from warehouse.selection.leads import FileChange
from warehouse.selection.model import Selection
from warehouse.selection.recorded import Recorded
from warehouse.store.snapshot import Snapshot, read
from warehouse.workspace import Workspace

MOST_COMMITS_SINCE_COVERAGE = 500


@dataclass(frozen=True, slots=True)
class _Change:
    repo: str
    repository: Repository
    base: str
    since: Callable[[str], list[FileChange]]  # How the head differs from a commit.


def select_tests(
    workspace: Workspace,
    repo: str,
    *,
    base: str,
    head: str | None = None,
    diff: str | None = None,
    checkout: Checkout | None = None,
    visible: Sequence[str] | None = None,
    coverage: bool = True,
) -> Selection:
    """The tests for `head`, else the working tree, since it parted from `base`; or for `diff`.

    Only a request that makes no sense raises. Any other failure selects everything, and says why.
    """
    check_request(workspace, repo, head, diff, checkout, visible)
    fork = None
    try:
        repository = repository_with(workspace, repo, checkout if diff is None else None)
        if diff is None and is_shallow(repository):
            raise LorehouseError("the clone is shallow: run `git fetch --unshallow` first")
        with comparing(repository, base, head, diff) as compared:
            fork = compared.base
            change = _Change(repo, repository, fork, compared.since)
            selection = read(workspace, visible, partial(_select, change, coverage))
    except Exception as error:  # Even a bug of ours must not let a broken change through.
        selection = Selection(all=True, reason=one_line(error))
    selection.base = fork
    return selection


def check_request(
    workspace: Workspace,
    repo: str,
    head: str | None,
    diff: str | None,
    checkout: Checkout | None,
    visible: Sequence[str] | None,
) -> None:
    """That it names one change, of a repository that the asker may see."""
    if visible is not None and repo not in visible:
        raise InputError(f"there is no repository named {repo!r}")
    workspace.settings().repo(repo)
    if diff is not None and head is not None:
        raise InputError("give a head or a diff, not both")
    if diff is None and head is None and not checkout:
        raise InputError(f"there is no working tree here: run this inside a checkout of {repo}")


def repository_with(workspace: Workspace, repo: str, checkout: Checkout | None) -> Repository:
    if checkout:
        return Repository(checkout.root)
    return origin_of(workspace, repo, workspace.settings().repo(repo)).repository


def _select(change: _Change, with_coverage: bool, snapshot: Snapshot) -> Selection:
    with ThreadPoolExecutor(1) as pool:  # Git looks at every file, and meanwhile the store opens.
        listing = pool.submit(change.since, change.base)
        code = _indexed_code(snapshot, change)
        changes = listing.result()
    if not changes:
        return Selection(notes=["nothing has changed"])
    code = code or _code_at(snapshot, change, change.base)
    leads = first_leads(code, changes)
    if not leads:
        return Selection()
    notes: list[str] = []
    covered = None
    try:
        covered = _covered(snapshot, change, code, changes, notes) if with_coverage else None
    except DamagedError:
        raise
    except LorehouseError as error:
        notes.append(f"coverage is not used: {error}")
    selection = choose(code, changes, leads, covered, _unindexed(snapshot, change))
    selection.notes[:0] = notes
    return selection


def _indexed_code(snapshot: Snapshot, change: _Change) -> Code | None:
    """Only if the base needs no parsing. A failure waits until the code is known to be needed."""
    manifest = snapshot.manifests.get(change.repo)
    if manifest and manifest.commit == change.base:
        with suppress(LorehouseError):
            return _code_at(snapshot, change, change.base).opened()
    return None


def _code_at(snapshot: Snapshot, change: _Change, commit: str) -> Code:
    """The head's graph is never needed, so a base that is indexed costs no parsing."""
    repo = change.repo
    if repo not in snapshot.manifests:
        raise NotIndexedError(f"{repo} is not indexed yet: run `lorehouse sync`")
    alone = Snapshot(snapshot.workspace, {repo: snapshot.manifests[repo]})
    return Code(Graph(graph_at(alone, repo, change.repository.tree(commit), commit)), repo)


def _covered(
    snapshot: Snapshot, change: _Change, code: Code, changes: list[FileChange], notes: list[str]
) -> Covered | None:
    if len(snapshot.repos) == len(snapshot.manifests):
        return None  # No source holds builds.
    from warehouse.builds.coverage import coverage_near

    most = f"--max-count={MOST_COMMITS_SINCE_COVERAGE}"
    commits = change.repository.read("rev-list", most, change.base, "--").decode().split()
    found = coverage_near(snapshot, change.repo, commits)
    if not found:
        return None
    if not found.is_trusted:
        doubts = "; ".join(each.reason for each in found.doubts if not each.tests)
        notes.append(f"the coverage of {found.commit[:7]} is not used: {doubts}")
        return None
    if found.commit == change.base:
        return Covered(Recorded(found, code), [], changes)
    recorded = Recorded(found, _code_at(snapshot, change, found.commit))
    to_base = changes_between(change.repository, found.commit, change.base)
    return Covered(recorded, to_base, change.since(found.commit))


def _unindexed(snapshot: Snapshot, change: _Change) -> list[str]:
    settings = snapshot.workspace.settings().repo(change.repo)
    if not settings.include and not settings.exclude:
        return []
    from warehouse.repos.globs import path_filter

    is_wanted = path_filter(settings)
    return [x.path for x in change.repository.tree(change.base).entries() if not is_wanted(x.path)]
