"""Replays recorded full builds, selecting for each as if it had not run yet."""

from collections.abc import Sequence

from connectors.git.repository import Repository
from lorehouse.ci.planning import Change, choose, read_builds, repository_of
from warehouse.builds.history import FullBuild, full_builds, histories
from warehouse.errors import LorehouseError, NotIndexedError, one_line
from warehouse.selection.audit import Audit, Replay, Skipped, add_up, judge
from warehouse.store.source import SourceStore
from warehouse.workspace import Workspace

_MOST_ANCESTORS = 2000
_EARLIER_BUILDS = 20  # Read as well, for the oldest that are judged to be compared with.


def audit(workspace: Workspace, subject: Change, most: int) -> Audit:
    """`subject` says which repository, and whether to use coverage. Its ends are not read."""
    repo, count = subject.repo, most + _EARLIER_BUILDS
    builds, past = read_builds(
        workspace,
        subject,
        lambda snapshot: (full_builds(snapshot, repo, count), histories(snapshot, repo, count)),
    ) or ([], {})
    if not builds:
        raise NotIndexedError(
            f"{repo} has no recorded build of the whole suite: see `lorehouse record --help`"
        )
    flaky = {test for test, history in past.items() if history.is_flaky}
    replays, skipped = [], []
    for build in builds[:most]:
        try:
            replays.append(_replay(workspace, subject, build, builds, flaky))
        except LorehouseError as error:
            skipped.append(Skipped(build.title, one_line(error)))
    if not replays:
        first = skipped[0]
        raise LorehouseError(f"no build could be replayed; for {first.build}, {first.reason}")
    return add_up(replays, skipped)


def _replay(
    workspace: Workspace,
    subject: Change,
    build: FullBuild,
    builds: Sequence[FullBuild],
    flaky: set[str],
) -> Replay:
    repository = repository_of(workspace, subject)
    if not (head := repository.resolve(build.commit)):
        raise LorehouseError(f"its commit, {build.commit[:7]}, is not in this clone")
    line = _ancestors(repository, head)[1:]
    if not line:
        raise LorehouseError("its commit has no parent to be compared with")
    trunk = [each for each in builds if each.pull_request is None]
    built = {each.commit for each in trunk}
    base = _fork(workspace, subject.repo, repository, build) or next(
        (commit for commit in line if commit in built), line[0]
    )
    change = subject.between(base, head)
    selection, known = choose(workspace, change), _ancestors(repository, base)
    if selection.coverage_commit not in (None, *known):  # It would be hindsight.
        selection = choose(workspace, change.without_coverage())
    before = next((commit for commit in known if commit in built), None)
    failing = {test for each in trunk if each.commit == before for test in each.failed}
    return judge(build, selection, failing, flaky)


def _fork(workspace: Workspace, repo: str, repository: Repository, build: FullBuild) -> str | None:
    """Where the build's branch left its target. None if the target holds its commit."""
    manifest = SourceStore(workspace, repo).published()
    branch = build.base_branch or (manifest.branch if manifest else None)
    if not branch or (build.branch == branch and build.pull_request is None):
        return None
    # Either may be behind, and an older fork would flatter the selector with a larger change.
    targets = [each for each in map(repository.resolve, (f"origin/{branch}", branch)) if each]
    fork = repository.lookup("merge-base", build.commit, *targets) if targets else None
    return None if fork is None or fork.startswith(build.commit) else fork


def _ancestors(repository: Repository, commit: str) -> list[str]:
    """The commit itself, then the nearest first."""
    listing = repository.read("rev-list", "--date-order", f"-{_MOST_ANCESTORS}", commit, "--")
    return listing.decode().split()
