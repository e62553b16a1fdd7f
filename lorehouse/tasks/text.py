"""Tasks as compact text, for a terminal or an agent."""

from collections.abc import Iterator, Sequence

from lorehouse.tasks.model import Account, Build, Task, TaskList, TaskReply, Trust
from warehouse.text.wording import short_line

_MOST_LISTED = 12
_NEXT = {
    "check": "see whether the index and memory for this code are fresh",
    "research": "gather the evidence, and account for each kind",
    "decide": "say what you will do, and why",
    "build": "make the change, then list what it touched and the tests to run",
    "close": "once the tests pass, to list the notes that the change outdated",
}


def task_text(reply: TaskReply) -> str:
    """Only what the step added, or everything for `show`."""
    task = reply.task
    lines = [f"task {task.id} ({task.state}): {abridged(task.request)}"]
    if reply.step == "show":
        lines.append(f"started by {task.author} on {task.started_at:%Y-%m-%d} at {task.base[:7]}")
        lines += [f"request: {task.request}"] * (abridged(task.request) != task.request)
        lines += _listed("about", [*task.paths, *task.symbols])
    if task.trust and reply.step in ("start", "check", "show"):
        lines += _trust(task.trust)
    if task.evidence and reply.step in ("research", "show"):
        lines += ["", reply.context.rstrip(), ""] if reply.context else []
        lines += ["evidence:", *(f"  {kind}: {_account(x)}" for kind, x in task.evidence.items())]
        lines += [f"findings: {task.findings}"] if task.findings else []
    if task.decision and reply.step in ("decide", "show"):
        saved = f" (fact {task.decision_fact})" if task.decision_fact else ""
        lines.append(f"decision: {task.decision}{saved}")
    if task.build and reply.step in ("build", "close", "show"):
        lines += _build(task.build)
    if task.state != "open":
        lines += _ending(task)
    if reply.next:
        lines.append(f"next: {reply.next} - {_NEXT[reply.next]}")
    return "\n".join(lines)


def tasks_text(listing: TaskList, *, ended: bool = False) -> str:
    lines = (f"{x.id}  {x.state:9}  {x.author}  {abridged(x.request)}" for x in listing.tasks)
    return "\n".join(lines) or ("no tasks" if ended else "no open tasks")


def abridged(text: str, length: int = 80) -> str:
    return short_line(text, length)


def _trust(trust: Trust) -> Iterator[str]:
    yield "trust:" if trust.doubts else "trust: nothing is behind, failing, stale or disputed"
    for doubt in trust.doubts[:_MOST_LISTED]:
        yield f"  {doubt.source}: {doubt.problem}: {doubt.remedy}"
    if (more := len(trust.doubts) - _MOST_LISTED) > 0:
        yield f"  and {more} more"


def _account(account: Account) -> str:
    parts = [] if account.found is None else [f"consulted, {account.found or 'nothing'} found"]
    parts += [f"claimed: {account.claim}"] if account.claim else []
    parts += [f"not applicable: {account.excuse}"] if account.excuse else []
    return "; ".join(parts) or account.standing


def _build(build: Build) -> Iterator[str]:
    if not (build.changed or build.removed or build.other_files):
        yield "changed: nothing, comments and formatting apart"
    yield from _listed("changed", build.changed)
    yield from _listed("removed", build.removed)
    yield from _listed("other files", build.other_files)
    if build.all_tests:
        yield f"tests: all, as {build.all_tests}"
    else:
        yield from _listed("tests", build.tests, build.more_tests) or ["tests: none are affected"]


def _ending(task: Task) -> Iterator[str]:
    if task.outcome:
        yield f"outcome: {task.outcome}"
    if task.state == "closed":
        yield "outdated notes:" if task.outdated else "outdated notes: none"
    for each in task.outdated:
        yield f"  {each.note} ({each.state}): {each.text} [{each.reason}]"
    if task.outdated:
        yield "next: `lorehouse memory confirm` those that still hold, and edit or reject the rest"


def _listed(label: str, items: Sequence[str], unlisted: int = 0) -> list[str]:
    more = unlisted + len(items[_MOST_LISTED:])
    rest = f" and {more} more" if more else ""
    return [f"{label}: {', '.join(items[:_MOST_LISTED])}{rest}"] if items else []
