"""The command that starts a fix from an error."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from warehouse.errors import InputError
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.fixing.model import Fix

commands = typer.Typer(rich_help_panel="Errors")

_NO_AUTHOR = "to have the fix written too, set `agent` in [fix], or add a [model]"
_FAILURE_LINES = 20


@commands.command()
def fix(
    issue: Annotated[
        str, typer.Argument(help="A Sentry issue's URL or short id, or an event saved as JSON.")
    ],
    repo: Annotated[
        str | None, typer.Option(help="The repository, if the error does not say which.")
    ] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Only print the brief.")] = False,
    open_pr: Annotated[
        bool, typer.Option("--open-pr", help="Push the branch, and open a draft pull request.")
    ] = False,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Set aside earlier work that was not pushed.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write a brief for an error, and have an agent fix it in a worktree of its own."""
    from lorehouse.briefs import write_brief
    from lorehouse.issues import find_issue
    from warehouse.triage.brief_text import markdown

    workspace = Workspace.from_environment()
    settings = workspace.settings()
    has_author = bool(settings.fix.agent or settings.model)
    if brief and (open_pr or fresh):
        raise InputError("--brief makes no fix, so it does not go with --open-pr or --fresh")
    if open_pr and not has_author:
        raise InputError("--open-pr needs a fix: set `agent` in [fix], or add a [model]")
    found = find_issue(workspace, issue)
    written = write_brief(workspace, found, repo=repo)
    if brief or not has_author:
        if as_json:
            print_json(written)
        else:
            say(markdown(written).rstrip())
        print_notes([] if brief else [_NO_AUTHOR])
        return

    from lorehouse.fixing.model import UnpublishedError
    from lorehouse.fixing.run import fix_issue
    from lorehouse.fixing.tasks import task_of

    try:
        task = task_of(found, written)
        made = fix_issue(workspace, task, open_pr=open_pr, fresh=fresh, progress=_show_step)
    except UnpublishedError as error:
        _show(error.fix, as_json)
        raise
    _show(made, as_json)
    if made.verdict.problem:
        raise typer.Exit(1)


def _show_step(step: str, done: int = 0, total: int | None = None) -> None:
    say(step, err=True, dim=True)


def _show(made: "Fix", as_json: bool) -> None:
    from lorehouse.fixing.report import headline, pull_line, result_of

    if as_json:
        print_json(made)
        return
    print_notes([*made.notes, *made.verdict.notes])
    say(headline(made), bold=True)
    checks = made.verdict.checks
    for check in checks:
        say(f"  {result_of(check)}")
    if made.verdict.problem and checks and checks[-1].status != 0:
        for line in checks[-1].output.splitlines()[-_FAILURE_LINES:]:
            say(f"    {line}", dim=True)
    if made.files:
        say(f"\nChanged   {', '.join(made.files)}")
        say(f"Branch    {made.branch} at {made.commit[:7]}, {'not ' * (not made.pushed)}pushed")
        say(f"Worktree  {made.worktree}")
    say(f"Logs      {made.logs}")
    if pull := made.pull_request:
        say(f"\n{pull_line(pull)}: {pull.url}")
