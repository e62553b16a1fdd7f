"""The `findings` operation: one queue of what stands in the code and in open pull requests."""

import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from typing import get_args

import msgspec

from connectors.findings import refresh_findings
from lorehouse.discretion import withheld
from lorehouse.findings.deciding import Decided, with_decisions
from lorehouse.memory.place import Place
from warehouse.errors import InputError, LorehouseError
from warehouse.findings.freshness import rules_behind
from warehouse.findings.model import Finding, Priority, sources_of, urgency
from warehouse.findings.queue import Queue, read_queue
from warehouse.findings.results import DUPLICATE, STANDING_RULES, TEAM_RULE, ResultStore
from warehouse.findings.reviews import drop_review as drop_review
from warehouse.findings.reviews import store_review as store_review
from warehouse.graph.queries.graph import Graph
from warehouse.progress import Progress, unwatched
from warehouse.rules.kinds import RULES_FILE
from warehouse.store.snapshot import Snapshot, read
from warehouse.workspace import Workspace

Watch = Callable[[str], Progress]


class UnknownFindingError(InputError):
    """Whether it is hidden or absent."""


class Failure(msgspec.Struct, frozen=True):
    repo: str
    rule: str  # Whose findings are missing.
    error: str


class Findings(msgspec.Struct, frozen=True, kw_only=True):
    findings: list[Decided]  # The most urgent first.
    total: int  # Those past the limit included.
    pulls: dict[str, list[int]]  # By finding id, the open pull requests that it came with.
    waiting: int  # Dead code that has not been unreferenced for long enough.
    dismissed: int  # How many of those that match are dismissed or suppressed.
    failures: list[Failure]  # With any, the list is incomplete.
    notes: list[str]


def list_findings(
    workspace: Workspace,
    *,
    repos: Sequence[str] | None = None,
    visible: Sequence[str] | None = None,
    now: bool = False,
    rules: Sequence[str] = (),
    priority: Priority = "low",
    paths: Sequence[str] = (),
    dismissed: bool = False,
    limit: int | None = None,
    watch: Watch = lambda source: unwatched,
) -> Findings:
    """Refreshes what is behind. `priority` is the lowest to list; `dismissed` lists those too.

    `repos` may name sources of documents as well. `visible` is all that the asker may see.
    """
    ranks = get_args(Priority)
    if priority not in ranks:
        raise InputError(f"a priority is one of {', '.join(ranks)}")
    queue, failures, notes = _current(workspace, repos, visible, rules, watch)
    known = {*STANDING_RULES, *(each.rule for each in queue.findings.values())}
    notes += [_note_on_unknown(each[:100]) for each in rules if each not in known]
    notes += _notes_on_absent(workspace, queue, repos, visible, paths)
    chosen = (
        each
        for each in queue.findings.values()
        if (not rules or each.rule in rules) and _is_within(each, repos, paths)
    )
    wanted = ranks[: ranks.index(priority) + 1]
    matching = [x for x in _decided(workspace, chosen, notes) if x.finding.priority in wanted]
    waiting = sum(x.finding.id in queue.waiting and not x.is_hidden for x in matching)
    due = [each for each in matching if now or each.finding.id not in queue.waiting]
    listed = sorted((x for x in due if dismissed or not x.is_hidden), key=_urgency)
    ids = (each.finding.id for each in listed[:limit])
    return Findings(
        findings=listed[:limit],
        total=len(listed),
        pulls={id_: queue.pulls[id_] for id_ in ids if id_ in queue.pulls},
        waiting=waiting,
        dismissed=sum(each.is_hidden for each in due),
        failures=failures,
        notes=notes,
    )


def find_finding(workspace: Workspace, id: str, visible: Sequence[str] | None = None) -> Decided:
    """Waiting and dismissed ones too. Raises UnknownFindingError."""
    queue, failures, _ = _current(workspace, None, visible, (), lambda source: unwatched)
    if found := queue.findings.get(id.strip().lower()):
        return _decided(workspace, [found], [])[0]
    missing = f"no finding has the id {id[:100]!r}"
    for each in failures:
        raise LorehouseError(f"{missing}, but {each.rule} failed for {each.repo}: {each.error}")
    raise UnknownFindingError(f"{missing}: it may have been fixed")


def repo_of(workspace: Workspace, finding: Finding) -> str:
    """Whose decisions count: for a document outside any repository, those of the code it names."""
    return _first_repo(workspace.settings().repos, finding)


def _note_on_unknown(rule: str) -> str:
    """Teams name review rules of their own, so only a likely slip is an error."""
    for each in STANDING_RULES:
        if each.startswith(rule) or get_close_matches(rule, [each], cutoff=0.8):
            raise InputError(f"there is no rule {rule!r}: did you mean {each}?")
    return f"{rule!r} is not one of {', '.join(STANDING_RULES)}, and no open pull request has it"


def _notes_on_absent(
    workspace: Workspace,
    queue: Queue,
    named: Sequence[str] | None,
    visible: Sequence[str] | None,
    paths: Sequence[str],
) -> list[str]:
    """Not an error, since the path may be new, or gone since a script named it."""
    found = queue.findings.values()
    if not (barren := [x for x in paths if not any(_is_within(y, named, [x]) for y in found)]):
        return []
    sql = "select path from stored_files"
    files = read(workspace, named or visible, lambda snapshot: snapshot.rows(sql))
    return [
        f"no indexed file is at or under {path[:100]!r}"
        for path, start in zip(barren, map(_start_of, barren), strict=True)
        if not any(f"{file}/".startswith(start) for (file,) in files)
    ]


def _first_repo(repos: Iterable[str], finding: Finding) -> str:
    return next((each for each in sources_of(finding) if each in repos), finding.repo)


def _current(
    workspace: Workspace,
    named: Sequence[str] | None,
    visible: Sequence[str] | None,
    rules: Sequence[str],
    watch: Watch,
) -> tuple[Queue, list[Failure], list[str]]:
    settings = workspace.settings()
    for name in named or ():
        if visible is not None and name not in visible:
            raise InputError(f"no source is named {name!r}")
        settings.source(name)
    standing = [each for each in STANDING_RULES if not rules or each in rules]
    are_repos = bool(named) and all(name in settings.repos for name in named or ())

    def gather(snapshot: Snapshot) -> tuple[Queue, list[Failure], list[str]]:
        graph = Graph(snapshot, named if are_repos else None)
        whole = Snapshot.readable(workspace)  # Results are stored for every reader.
        whole.manifests |= snapshot.manifests
        failures, notes = [], graph.notes
        for repo in snapshot.repos:
            # A copy may be in any repository.
            needed = [each for each in standing if repo in graph.repos or each == DUPLICATE]
            if set(needed) & set(rules_behind(whole, settings, repo)):
                watch(repo)("looking for findings")
                refresh_findings(whole, repo, needed)
            for rule in needed:
                if outcome := ResultStore(workspace, repo).outcome(rule):
                    notes += outcome.notes
                    if error := outcome.error:
                        failures.append(Failure(repo, rule, _told(workspace, error, rule, visible)))
        return read_queue(snapshot, graph.repos, standing), failures, notes

    return read(workspace, visible, gather)


def _told(workspace: Workspace, error: str, rule: str, visible: Sequence[str] | None) -> str:
    if visible is None or (rule == TEAM_RULE and error.startswith(RULES_FILE)):
        return error
    return withheld(LorehouseError(error), workspace) or error


def _is_within(finding: Finding, sources: Sequence[str] | None, paths: Sequence[str]) -> bool:
    """By its own place, or that of any of its evidence."""
    folders = tuple(map(_start_of, paths)) or ("",)
    places = ((finding.repo, finding.path), *((x.source, x.path) for x in finding.evidence))
    return any(
        (not sources or source in sources) and f"{path}/".startswith(folders)
        for source, path in places
    )


def _start_of(path: str) -> str:
    return f"{posixpath.normpath(path)}/".removeprefix("./")


def _decided(workspace: Workspace, findings: Iterable[Finding], notes: list[str]) -> list[Decided]:
    by_repo, repos = defaultdict(list), workspace.settings().repos
    for each in findings:
        by_repo[_first_repo(repos, each)].append(each)
    return [
        each
        for repo, its in by_repo.items()
        for each in with_decisions(Place(workspace, repo), its, notes=notes)
    ]


def _urgency(decided: Decided) -> tuple[object, ...]:
    return urgency(decided.finding)
