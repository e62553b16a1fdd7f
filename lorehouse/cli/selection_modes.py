"""The ways of using `select`: to list, run, explain or audit."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from posixpath import normpath
from typing import TYPE_CHECKING

import typer

from lorehouse.ci import reports
from lorehouse.ci.bases import find_base
from lorehouse.ci.planning import Change, Running, files_after, plan_tests, repository_of
from lorehouse.cli import selection_text as text
from lorehouse.cli.output import print_json, print_notes, say
from lorehouse.cli.scope import choose_indexed_repo
from warehouse.errors import InputError, one_line
from warehouse.selection.budget import parse_budget
from warehouse.selection.formats import RUNNERS, Runner
from warehouse.selection.nesting import holds, path_of
from warehouse.selection.plans import Plan, Work
from warehouse.selection.shards import parse_shard
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.ci.commands import Command


@dataclass(frozen=True, slots=True)
class Asked:
    repo: str | None
    base: str | None
    head: str | None
    coverage: bool
    style: str
    json: bool
    shard: str | None
    budget: str | None
    summary: Path | None
    ignored: Sequence[str]

    @property
    def as_json(self) -> bool:
        return self.json or self.style == "json"

    @property
    def is_cut(self) -> bool:
        return self.shard is not None or self.budget is not None


def check_usage(
    asked: Asked,
    command: Sequence[str] | None,
    *,
    run: bool,
    explain: str | None,
    audit: bool,
    check: bool,
) -> None:
    if run != bool(command):
        raise InputError("--run and a command go together, as in `select --run -- pytest`")
    if run + (explain is not None) + audit > 1:
        raise InputError("give only one of --run, --explain and --audit")
    if run and (asked.as_json or asked.style == "markdown"):
        raise InputError("with --run, the output is the command's: use --summary for a report")
    if check and not audit:
        raise InputError("--check goes with --audit")
    if audit and (asked.base or asked.head or asked.is_cut or asked.style not in ("text", "json")):
        raise InputError("--audit takes no --base, --head, --shard, --budget or runner's --format")


def show_tests(asked: Asked) -> None:
    runner = RUNNERS.get(asked.style)
    try:
        _, work = _plan(asked, *_find_change(asked), runner, will_run=runner is not None)
    except Exception:
        if runner and runner.everything and not asked.as_json:  # `$(...)` hides our exit status.
            say("\n".join(runner.everything))
        raise
    if asked.as_json:
        print_json(work)
    elif asked.style == "markdown":
        say(reports.as_markdown(work), nl=False)
    elif runner:
        say("".join(f"{word}\n" for word in work.arguments or ()), nl=False)
        text.print_headline(work)
    else:
        text.print_tests(work)
    print_notes(work.notes)


def run_tests(asked: Asked, words: Sequence[str]) -> int:
    from lorehouse.ci.commands import read_command, run

    command = read_command(words, RUNNERS.get(asked.style))
    if asked.is_cut and not command.takes_tests:
        raise InputError(
            "--shard and --budget need a command that takes a list of tests: "
            "name its runner with --format, and leave out its own choice of tests"
        )
    narrows = command.runner is not None and command.takes_tests
    try:
        _, work = _plan(asked, *_find_change(asked), command.runner, command, will_run=narrows)
    except InputError:
        raise
    except Exception as error:  # Whatever went wrong, the tests still have to run.
        print_notes([f"every test runs, as selecting failed: {one_line(error)}"])
        return run(words)
    text.print_headline(work)
    print_notes(work.notes)
    if work.is_empty:
        return 0
    if work.all:
        return run(words)
    if not command.runner or not command.takes_tests:
        why = "it chooses its own tests" if command.runner else "no --format names its runner"
        print_notes([f"the command runs as written, as {why}"])
        return run(words)
    status = run(command.given(work.arguments or ()))
    if status == command.runner.no_tests_status:
        print_notes([f"{command.runner.name} found nothing to run among the affected tests"])
        return 0
    return status


def show_explanation(asked: Asked, test: str) -> None:
    workspace, change = _find_change(asked)
    plan, work = _plan(asked, workspace, change, RUNNERS.get(asked.style))
    files = files_after(workspace, change, work).paths
    spellings = [_from_root(change, test), test]
    known = [x for x in spellings if any(holds(path_of(x), path) for path in files)]
    # A test may also be given by its name alone.
    named = [each.id for each in plan.whole.tests if f"::{test}[" in f"{each.id}["]
    found = reports.explain(plan, work, [*known, *named, test][0], exists=bool(known))
    if asked.as_json:
        print_json(found)
    else:
        text.print_explanation(found)
    print_notes(work.notes)


def show_audit(asked: Asked, builds: int, check: bool) -> None:
    from lorehouse.ci.auditing import audit

    found = audit(*_find_repo(asked), builds)
    if asked.as_json:
        print_json(found)
    else:
        text.print_audit(found)
    if check and found.missed:
        raise typer.Exit(1)


def _plan(
    asked: Asked,
    workspace: Workspace,
    change: Change,
    runner: Runner | None,
    command: "Command | None" = None,
    *,
    will_run: bool = False,
) -> tuple[Plan, Work]:
    number, shards = (1, 1) if asked.shard is None else parse_shard(asked.shard)
    budget = None if asked.budget is None else parse_budget(asked.budget)
    without = [
        _from_root(change, x) for x in (*asked.ignored, *(command.ignored if command else ()))
    ]
    running = Running(
        runner, _from_root(change, "."), (), without, shards, budget, will_run=will_run
    )
    if command:
        running = replace(
            running,
            within=[_from_root(change, path) for path in command.paths],
            has_usual_settings=command.has_usual_settings,
        )
    plan = plan_tests(workspace, change, running)
    work = plan.jobs[number - 1]
    if asked.summary:
        with asked.summary.open("a", encoding="utf-8") as file:
            file.write(reports.as_markdown(work))
    return plan, work


def _find_change(asked: Asked) -> tuple[Workspace, Change]:
    workspace, change = _find_repo(asked)
    if asked.base:
        return workspace, replace(change, base=asked.base, head=asked.head)
    base = find_base(repository_of(workspace, change), os.environ)
    return workspace, replace(change, base=base.revision, why_no_base=base.reason, head=asked.head)


def _find_repo(asked: Asked) -> tuple[Workspace, Change]:
    workspace, repo, checkout = choose_indexed_repo(asked.repo)
    return workspace, Change(repo, checkout=checkout, coverage=asked.coverage)


def _from_root(change: Change, test_id: str) -> str:
    """`test_id` is as typed in the current folder."""
    path, joint, names = test_id.partition("::")
    if change.checkout:
        path = os.path.relpath(Path.cwd() / path, change.checkout.root)
    return f"{normpath(path)}{joint}{names}"
