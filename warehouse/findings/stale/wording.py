"""Stored mentions as findings, for a reader who sees the sources of one snapshot."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from warehouse.documents.origins import origins_of
from warehouse.findings.model import Evidence, Finding, finding_id
from warehouse.findings.results import STALE_DOCUMENT
from warehouse.findings.stale.mentions import StaleMention, texts_of
from warehouse.findings.tasks import with_task
from warehouse.permalinks import commit_url
from warehouse.store.snapshot import Snapshot, literals
from warehouse.triage.fencing import inline

_QUOTE_CHARACTERS = 240


def stale_documents(
    snapshot: Snapshot, by_repo: Mapping[str, Sequence[StaleMention]]
) -> list[Finding]:
    found = [(repo, x) for repo in by_repo for x in by_repo[repo] if x.source in snapshot.manifests]
    if not found:
        return []
    found = _without_moved(snapshot, found)
    texts = texts_of(snapshot, [each for _, each in found])
    origins = origins_of(snapshot, texts.keys())
    return [
        _finding(snapshot, repo, each, texts[key], origins[key].url(each.line, each.line))
        for repo, each in found
        if (key := (each.source, each.document)) in texts
    ]


def _without_moved(
    snapshot: Snapshot, found: list[tuple[str, StaleMention]]
) -> list[tuple[str, StaleMention]]:
    """A document that is about no one repository may mean code that another still has."""
    untied = snapshot.workspace.settings().services_about([None])
    names = {each.name for _, each in found if each.source in untied}
    if not names or len(snapshot.repos) == 1:
        return found
    rows = snapshot.rows(
        f"""select qualified_name from stored_symbols where qualified_name in ({literals(names)})
            union
            select name from (select unnest([{literals(names)}]) as name)
            join stored_files on ends_with('/' || path, '/' || name)"""
    )
    alive = {name for (name,) in rows}
    return [(repo, x) for repo, x in found if x.source not in untied or x.name not in alive]


def _finding(
    snapshot: Snapshot, repo: str, stale: StaleMention, text: str, url: str | None
) -> Finding:
    line = "".join(text.split("\n")[stale.line - 1 : stale.line]).strip()
    start = max(0, line.find(stale.name.rpartition(".")[2]) - _QUOTE_CHARACTERS // 2)
    day = datetime.fromtimestamp(stale.seconds, UTC).date()
    verb = "deleted or moved" if stale.kind == "file" else "removed or renamed"
    finding = Finding(
        id=finding_id(STALE_DOCUMENT, stale.source, stale.document, repo, stale.name),
        rule=STALE_DOCUMENT,
        priority="medium",
        title=f"Mentions the {stale.kind} {stale.name}, which {repo} no longer has",
        repo=stale.source,
        path=stale.document,
        start_line=stale.line,
        end_line=stale.line,
        url=url,
        evidence=(
            Evidence(
                says=f"the document says: {line[start : start + _QUOTE_CHARACTERS]}",
                source=stale.source,
                path=stale.document,
                start_line=stale.line,
                url=url,
            ),
            Evidence(
                says=f"commit {stale.commit[:10]} {verb} it on {day}",
                source=repo,
                path=stale.path,
                url=commit_url(snapshot.manifests[repo].web_url, stale.commit),
            ),
        ),
    )
    show = f"`git show {stale.commit[:10]}` in {inline(repo)}"
    return with_task(
        finding,
        f"This document mentions {inline(stale.name)}, which no longer exists. Read {show} to "
        "learn what took its place. Then correct each mention, or delete what no longer applies.",
        [
            f"The document names {inline(stale.name)} only to tell of the past.",
            "Whatever it names instead is in today's code, and its examples run.",
        ],
    )
