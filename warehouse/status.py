"""What each source holds, how fresh it is, and what it had to leave out."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Literal

from warehouse.embeddings.status import EmbeddingStatus, embedding_status
from warehouse.errors import DamagedError
from warehouse.findings.upkeep import State, findings_state
from warehouse.scrubbing import scrub
from warehouse.search.index import indexed_versions
from warehouse.settings import SourceSettings
from warehouse.store.counts import counts_of
from warehouse.store.manifest import Manifest
from warehouse.store.snapshot import Snapshot, read
from warehouse.store.source import SourceStore
from warehouse.store.tables import TABLES
from warehouse.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Problem:
    path: str
    outcome: Literal["skipped", "partly parsed"]
    reason: str


@dataclass(frozen=True, slots=True)
class SourceStatus:
    name: str
    kind: str
    location: str
    state: Literal["ready", "never synced", "search index behind", "damaged"]
    last_error: str | None = None
    last_error_at: datetime | None = None
    branch: str | None = None
    commit: str | None = None
    committed_at: datetime | None = None
    synced_at: datetime | None = None
    age_seconds: int | None = None  # Since `synced_at`, when the tables last changed.
    counts: dict[str, int] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list)
    embeddings: EmbeddingStatus | None = None  # None until the source is synced.
    findings: State | None = None  # Of a repository that is synced.


@dataclass(frozen=True, slots=True)
class Status:
    home: str
    sources: list[SourceStatus]


_Found = tuple[SourceStatus, Manifest | None]  # With the version, if its files are whole.


def status(workspace: Workspace, names: Sequence[str] = ()) -> Status:
    settings = workspace.settings()
    indexed = indexed_versions(workspace)

    def described() -> list[SourceStatus]:
        stores = (SourceStore(workspace, name) for name in names or settings.sources)
        found = [_status_of(x, settings.source(x.name), indexed.get(x.name)) for x in stores]
        return _with_rows(workspace, found)

    try:
        sources = described()
    except DamagedError:  # A source was removed or damaged after its files were checked.
        sources = described()
    whole = Snapshot.readable(workspace)
    sources = [
        replace(each, findings=findings_state(whole, each.name))
        if each.name in whole.repos
        else each
        for each in sources
    ]
    return Status(str(workspace.home), sources)


def _status_of(store: SourceStore, settings: SourceSettings, indexed_version: str | None) -> _Found:
    known = SourceStatus(store.name, settings.kind, scrub(settings.location), "never synced")
    if failure := store.last_failure():
        known = replace(known, last_error=failure.message, last_error_at=failure.at)
    try:
        return read(store.workspace, [store.name], lambda at: _filled(known, at, indexed_version))
    except DamagedError as error:
        return replace(known, state="damaged", last_error=str(error), last_error_at=None), None


def _filled(known: SourceStatus, snapshot: Snapshot, indexed_version: str | None) -> _Found:
    manifest = snapshot.manifests.get(known.name)
    if not manifest:
        return known, None
    for table in manifest.tables.keys() & TABLES.keys():
        snapshot.verify(table)
    filled = replace(
        known,
        state="ready" if indexed_version == manifest.version else "search index behind",
        branch=manifest.branch,
        commit=manifest.commit,
        committed_at=manifest.committed_at,
        synced_at=manifest.synced_at,
        age_seconds=int((datetime.now(UTC) - manifest.synced_at).total_seconds()),
        counts=counts_of(manifest),
        embeddings=embedding_status(snapshot.workspace, known.name),
    )
    return filled, manifest


def _with_rows(workspace: Workspace, found: Sequence[_Found]) -> list[SourceStatus]:
    """In one database, since opening one for each source would take seconds."""
    snapshot = Snapshot(workspace, {each.name: manifest for each, manifest in found if manifest})
    redactions = dict(snapshot.rows("select source, sum(redactions) from files group by all"))
    problems = defaultdict(list)
    for source, *problem in snapshot.rows("from problems order by all"):
        problems[source].append(Problem(*problem))
    return [
        replace(
            each,
            counts=each.counts | {"redactions": redactions.get(each.name) or 0},
            problems=problems[each.name],
        )
        if manifest
        else each
        for each, manifest in found
    ]
