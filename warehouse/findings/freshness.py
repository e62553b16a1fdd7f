"""What each detector's result is made from, and so whether it is behind."""

import json
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from warehouse.findings.builds import builds_of
from warehouse.findings.results import (
    DEAD_CODE,
    DETECTORS_VERSION,
    DUPLICATE,
    STALE_DOCUMENT,
    TEAM_RULE,
    ResultStore,
)
from warehouse.repos.inputs import GRAPH_VERSION
from warehouse.settings import Settings
from warehouse.store.manifest import Manifest
from warehouse.store.snapshot import Snapshot
from warehouse.workspace import Workspace

_DOCUMENT_KINDS = ("docs", "drive")


class Link(NamedTuple):
    user: str
    publisher: str
    digest: str  # Of what the one uses of the other.


def links_of(snapshot: Snapshot) -> list[Link]:
    shared = snapshot.shared
    if not shared or not shared.row_count("cross_links"):
        return []
    known = _links_by_version(snapshot.workspace.home, shared.version)
    if not known:
        rows = snapshot.rows(
            """select repo, target_repo, md5(string_agg(target, ' ' order by target))
               from (select distinct repo, target_repo, target_path || '#' || target_key as target
                     from stored_cross_links)
               group by all order by all"""
        )
        known[:] = [Link(*row) for row in rows]
    return known


@lru_cache(maxsize=4)
def _links_by_version(home: Path, version: str) -> list[Link]:
    """Filled by whoever asks first, since a sensor asks for each repository on every tick."""
    return []


def document_sources(snapshot: Snapshot, settings: Settings, repo: str) -> dict[str, Manifest]:
    """Those that are about `repo`, or about no one repository."""
    about = settings.services_about([repo, None])
    return {n: x for n, x in snapshot.manifests.items() if n in about and x.kind in _DOCUMENT_KINDS}


def inputs_of(snapshot: Snapshot, settings: Settings, repo: str) -> dict[str, dict[str, str]]:
    """By rule. Of another repository, only what bears on this one counts."""
    from warehouse.findings import duplicates  # Slow to import, and `status` may not need them.
    from warehouse.findings.dead import candidates

    own = {"code": str(DETECTORS_VERSION), "graph": snapshot.manifests[repo].version}
    links = links_of(snapshot)
    used = " ".join(each.digest for each in links if each.publisher == repo)
    publishers = [each for each in links if each.user == repo]
    documents = document_sources(snapshot, settings, repo)
    return {
        DEAD_CODE: own
        | {
            "detector": str(candidates.VERSION),
            "links": blake2b(used.encode(), digest_size=8).hexdigest(),
        },
        DUPLICATE: own | {"detector": f"{duplicates.VERSION}, graph {GRAPH_VERSION}"},
        STALE_DOCUMENT: own
        | {f"documents {name}": each.version for name, each in documents.items()}
        | {"ignored": json.dumps(settings.findings.ignore_documents)},
        TEAM_RULE: own | {f"uses {each.publisher}": each.digest for each in publishers},
    }


def rules_behind(snapshot: Snapshot, settings: Settings, repo: str) -> list[str]:
    """`snapshot` holds the documents about `repo`. A detector that failed is behind."""
    store, behind = ResultStore(snapshot.workspace, repo), []
    for rule, inputs in inputs_of(snapshot, settings, repo).items():
        outcome = store.outcome(rule)
        if not outcome or outcome.error or outcome.inputs != inputs:
            behind.append(rule)
    if DEAD_CODE not in behind and snapshot.manifests[repo].commit:
        builds = builds_of(snapshot.workspace, repo)
        if not builds or builds[-1].links is None:
            behind.append(DEAD_CODE)
    return behind


def needs_findings(workspace: Workspace, source: str) -> bool:
    settings = workspace.settings()
    if source not in settings.repos:
        return False
    snapshot = Snapshot.readable(workspace, [source, *settings.services_about([source, None])])
    return source in snapshot.repos and bool(rules_behind(snapshot, settings, source))
