"""The steps of a task. Any may be skipped or repeated, and each reply names the next.

Where a task's id is optional, it defaults to the only one that is open.
"""

import os
import posixpath
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, get_args

from msgspec.structs import replace

from connectors.git.linked import current_branch
from connectors.git.repository import Repository
from lorehouse.memory.place import Place
from lorehouse.memory.storage import notebook_of, writing
from lorehouse.tasks.accounts import claimed, with_findings
from lorehouse.tasks.building import build_since, current_commit, outdated_since, uncommitted_edits
from lorehouse.tasks.model import Step, Task, TaskList, TaskReply
from lorehouse.tasks.records import Records
from lorehouse.tasks.trust import check_trust
from warehouse.errors import InputError
from warehouse.memory.facts import Author
from warehouse.text.redaction import redact

_MOST_CHARACTERS = 20_000
Visible = Sequence[str] | None


def start_task(
    place: Place,
    author: Author,
    request: str,
    *,
    paths: Sequence[str] = (),
    symbols: Sequence[str] = (),
    visible: Visible = None,
) -> TaskReply:
    """Records the request, and makes the trust check at once."""
    _check_visible(place, visible)
    if not (request := _prose(request)):
        raise InputError("say what the task is")
    task = Task(
        id=os.urandom(4).hex(),
        state="open",
        author=author.name,
        authority=author.authority,
        started_at=datetime.now(UTC),
        base=current_commit(place),
        branch=_branch(place),
        request=request,
        earlier_edits=uncommitted_edits(place),
    )
    notes: list[str] = []
    task = _widened(place, task, paths, symbols)
    task = replace(task, trust=check_trust(place, task, visible, notes))
    with writing(place, author, f"Start task {task.id}") as notebook:
        Records(notebook.folder).put(task)
    return _reply(task, "start", visible, notes)


def advance_task(
    place: Place,
    author: Author,
    task_id: str | None,
    step: Step,
    text: str = "",
    *,
    paths: Sequence[str] = (),
    symbols: Sequence[str] = (),
    consulted: Mapping[str, str] | None = None,
    not_applicable: Mapping[str, str] | None = None,
    remember: bool = False,
    budget: int = 2000,
    visible: Visible = None,
) -> TaskReply:
    """`text` is the findings of "research", or the decision of "decide".

    `consulted` and `not_applicable` give, by kind of evidence, what the caller looked at or why
    they need not. `remember` saves the decision as a fact, anchored to `paths` and `symbols`.
    At any step, those two also join what the task is about.
    """
    _check_visible(place, visible)
    text = _prose(text)
    _check_step(step, text, bool(consulted or not_applicable), remember)
    task = _widened(place, _open_task(place, author, task_id), paths, symbols)
    notes: list[str] = []
    changes: dict[str, Any] = {}
    found, context = None, ""
    told = [{k: _prose(x) for k, x in (each or {}).items()} for each in (consulted, not_applicable)]
    if step == "check":
        changes["trust"] = check_trust(place, task, visible, notes)
    elif step == "research":
        claimed({}, *told)  # Bad input is refused before the slow part.
        # Adding to the record of earlier research need not show the same context again.
        if not task.evidence or paths or symbols or not (text or any(told)):
            from lorehouse.tasks.research import research

            found, context = research(place, task, budget, visible, notes)
    elif step == "decide":
        changes |= {"decision": text, "decision_fact": None}
        if remember:
            sources = [*paths, *symbols] or [*task.symbols] or _files(place, task.paths)
            changes["decision_fact"] = _remember(place, author, text, sources, notes)
        notes += _gaps(task)
    else:
        changes["build"] = build_since(place, task, visible, notes)

    def advanced(stored: Task) -> Task:
        if step == "research":
            changes["findings"] = f"{stored.findings}\n\n{text}".strip()
            changes["evidence"] = with_findings(claimed(stored.evidence, *told), found)
        return replace(_widened(place, stored, paths, symbols), **changes)

    task = _update(place, author, task.id, f"Record the {step} step of task {task.id}", advanced)
    return replace(_reply(task, step, visible, notes), context=context)


def close_task(
    place: Place,
    author: Author,
    task_id: str | None,
    text: str = "",
    *,
    abandon: bool = False,
    visible: Visible = None,
) -> TaskReply:
    """`text` is the outcome, or the reason for giving up."""
    _check_visible(place, visible)
    task, notes = _open_task(place, author, task_id), list[str]()
    changes: dict[str, Any] = {
        "state": "abandoned" if abandon else "closed",
        "outcome": _prose(text),
        "closed_at": datetime.now(UTC).replace(microsecond=0),
        "closed_by": author.name,
    }
    if not abandon:
        changes["build"] = build_since(place, task, visible, notes)
        changes["outdated"] = outdated_since(place, task)
        if any(each.note == task.decision_fact for each in changes["outdated"]):
            notes.append(f"{task.decision_fact} is this task's decision, saved before the change")
        notes += _gaps(task)
    message = f"{'Abandon' if abandon else 'Close'} task {task.id}"
    task = _update(place, author, task.id, message, lambda stored: replace(stored, **changes))
    return _reply(task, "close", visible, notes)


def show_task(place: Place, task_id: str | None, *, visible: Visible = None) -> TaskReply:
    _check_visible(place, visible)
    return _reply(_find(place, None, task_id), "show", visible, [])


def list_tasks(place: Place, *, ended: bool = False, visible: Visible = None) -> TaskList:
    """The open ones, and with `ended` the closed and abandoned ones too."""
    _check_visible(place, visible)
    listing = Records(notebook_of(place).folder).all()
    tasks = [_within(x, visible) for x in listing.tasks if ended or x.state == "open"]
    return TaskList(tasks, listing.notes)


def _check_visible(place: Place, visible: Visible) -> None:
    if visible is not None and place.repo not in visible:
        raise InputError(f"there is no repository named {place.repo!r}")


def _check_step(step: str, text: str, has_claims: bool, remember: bool) -> None:
    if step not in get_args(Step):
        raise InputError(f"there is no step {step!r}: use {', '.join(get_args(Step))}")
    if step == "decide" and not text:
        raise InputError("say what was decided")
    if text and step not in ("research", "decide"):
        raise InputError(f"the {step} step takes no text")
    if has_claims and step != "research":
        raise InputError("evidence is accounted for in the research step")
    if remember and step != "decide":
        raise InputError("only a decision can be remembered")


def _find(place: Place, author: Author | None, task_id: str | None) -> Task:
    records = Records(notebook_of(place).folder)
    if task_id:
        return records.named(task_id)
    listing, branch = records.all(), _branch(place)
    tasks = [task for task in listing.tasks if task.state == "open"]
    if author:  # Nobody changes another's task without naming it.
        tasks = [x for x in tasks if Author(x.author, x.authority) == author]
    tasks = [task for task in tasks if task.branch == branch] or tasks
    if not tasks:
        problem = f"no task{' of yours' * bool(author)} is open: start one, or give an id"
        raise InputError("; ".join([problem, *listing.notes[:1]]))
    if len(tasks) > 1:
        raise InputError(f"say which task: {', '.join(task.id for task in tasks[:10])}")
    return tasks[0]


def _open_task(place: Place, author: Author, task_id: str | None) -> Task:
    return _still_open(_find(place, author, task_id))


def _still_open(task: Task) -> Task:
    if task.state != "open":
        raise InputError(f"task {task.id} is already {task.state}")
    return task


def _update(
    place: Place, author: Author, task_id: str, message: str, change: Callable[[Task], Task]
) -> Task:
    """Reads the task again, since a step's slow work is done without the lock."""
    with writing(place, author, message) as notebook:
        records = Records(notebook.folder)
        task = change(_still_open(records.named(task_id)))
        records.put(task)
    return task


def _widened(place: Place, task: Task, paths: Sequence[str], symbols: Sequence[str]) -> Task:
    inside = [_from_root(place, path) for path in paths]
    names = [name.strip() for name in symbols]
    return replace(
        task,
        paths=tuple(dict.fromkeys([*task.paths, *(path for path in inside if path != ".")])),
        symbols=tuple(dict.fromkeys([*task.symbols, *filter(None, names)])),
    )


def _from_root(place: Place, path: str) -> str:
    if place.checkout and Path(path).is_relative_to(place.checkout.root):
        path = Path(path).relative_to(place.checkout.root).as_posix()
    inside = posixpath.normpath(path)
    if inside.split("/")[0] in ("", "..") or "\0" in inside:
        raise InputError(f"{path!r} is not a path inside the repository")
    return inside


def _files(place: Place, paths: Sequence[str]) -> list[str]:
    """A folder, or a file that is yet to be written, cannot be evidence."""
    return [path for path in paths if place.checkout and (place.checkout.root / path).is_file()]


def _prose(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise InputError(f"keep each text of a task within {_MOST_CHARACTERS:,} characters")
    return redact(text.replace("\r\n", "\n").strip())[0]


def _branch(place: Place) -> str | None:
    return current_branch(Repository(place.checkout.root)) if place.checkout else None


def _remember(
    place: Place, author: Author, text: str, sources: Sequence[str], notes: list[str]
) -> str:
    from lorehouse.memory.learning import remember

    fact = remember(place, author, text, sources).fact
    if fact.status == "suggested":
        notes.append(f"fact {fact.id} is a suggestion until a person keeps it")
    return fact.id


def _gaps(task: Task) -> list[str]:
    if not task.evidence:
        return ["no research is recorded for this task"]
    kinds = [kind for kind, each in task.evidence.items() if each.standing == "not looked at"]
    return [f"not looked at: {', '.join(kinds)}"] if kinds else []


def _within(task: Task, visible: Visible) -> Task:
    """Its author may have seen more sources than this reader can."""
    if visible is None or not task.trust:
        return task
    doubts = tuple(doubt for doubt in task.trust.doubts if doubt.source in visible)
    return replace(task, trust=replace(task.trust, doubts=doubts))


def _reply(
    task: Task, step: Step | Literal["start", "close", "show"], visible: Visible, notes: list[str]
) -> TaskReply:
    standings = {kind: account.standing for kind, account in task.evidence.items()}
    return TaskReply(_within(task, visible), step, _next(task), standings, notes=notes)


def _next(task: Task) -> Step | Literal["close"] | None:
    if task.state != "open":
        return None
    if task.build:
        return "close"
    if task.decision:
        return "build"
    if task.evidence:
        return "decide"
    return "research" if task.trust else "check"
