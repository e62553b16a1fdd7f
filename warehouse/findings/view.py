"""The SQL view `findings`."""

import msgspec

from warehouse.findings.model import urgency
from warehouse.state_views import RowView
from warehouse.store.snapshot import Snapshot

FINDINGS = RowView(
    "One finding as last computed, before the team's decisions. `waiting` marks dead code that is "
    "not reported yet, and `pulls` lists the open pull requests that it came with.",
    "id varchar, rule varchar, priority varchar, title varchar, repo varchar, path varchar,"
    "start_line integer, end_line integer, symbol_id varchar, url varchar, found_by varchar,"
    "waiting boolean, pulls integer[], evidence json, task varchar",
)


def finding_rows(snapshot: Snapshot, notes: list[str]) -> list[tuple[object, ...]]:
    from warehouse.findings.freshness import rules_behind  # Other queries do without these.
    from warehouse.findings.queue import read_queue

    settings, whole = snapshot.workspace.settings(), Snapshot.readable(snapshot.workspace)
    if behind := [name for name in snapshot.repos if rules_behind(whole, settings, name)]:
        notes.append(
            f"findings are behind or failed for {', '.join(behind)}: run `lorehouse findings --all`"
        )
    queue = read_queue(snapshot, snapshot.repos)
    return [
        (
            *(x.id, x.rule, x.priority, x.title, x.repo, x.path, x.start_line, x.end_line),
            *(x.symbol, x.url, x.by, x.id in queue.waiting, str(queue.pulls.get(x.id, []))),
            *(msgspec.json.encode(x.evidence).decode(), x.task),
        )
        for x in sorted(queue.findings.values(), key=urgency)
    ]
