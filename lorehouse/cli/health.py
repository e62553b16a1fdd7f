"""Commands that report on the workspace: status and doctor."""

from itertools import groupby
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, say
from lorehouse.cli.progress import watching
from warehouse.text.wording import ago, counted
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.doctor import Repair
    from warehouse.status import SourceStatus

commands = typer.Typer()


@commands.command()
def status(
    names: Annotated[list[str] | None, typer.Argument(help="Default: every source.")] = None,
    brief: Annotated[bool, typer.Option("--brief", help="Count left-out files only.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show each source's commit, age, counts, embeddings, last error and left-out files."""
    from warehouse.status import status

    report = status(Workspace.from_environment(), names or ())
    if as_json:
        print_json(report)
        return
    if not report.sources:
        say(f"No sources in {report.home} yet. Add one with `lorehouse add repo PATH_OR_URL`.")
    for source in report.sources:
        _print_source(source)
        _print_problems(source, brief)


@commands.command()
def doctor(
    repair: Annotated[
        bool, typer.Option("--repair", help="Rebuild what is damaged or behind, then check.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Check the installation, the settings and all stored data. Exits 1 on any problem."""
    from lorehouse import doctor

    workspace = Workspace.from_environment()
    repairs = []
    if repair:
        with watching() as watch:
            repairs = doctor.repair(
                workspace, watch, lambda x: None if as_json else _print_repair(x)
            )
    checks = doctor.diagnose(workspace)
    healthy = all(check.ok for check in checks)
    if as_json:
        print_json({"ok": healthy, "checks": checks, "repairs": repairs})
    else:
        for check in checks:
            say("ok    " if check.ok else "FAIL  ", fg="green" if check.ok else "red", nl=False)
            say(f"{check.name}: {check.detail}")
    raise typer.Exit(0 if healthy else 1)


def _print_repair(repair: "Repair") -> None:
    say("fixed " if repair.done else "FAIL  ", fg="yellow" if repair.done else "red", nl=False)
    say(f"{repair.name}: {repair.detail}")


def _print_source(source: "SourceStatus") -> None:
    say(f"{source.name}: {source.state}", bold=True)
    say(f"  {source.location}" if source.kind == "repo" else f"  {source.kind} {source.location}")
    if source.synced_at:
        at = f"{source.branch or 'HEAD'} at {source.commit[:7]}" if source.commit else "no commits"
        made = f", committed {ago(source.committed_at)}" if source.committed_at else ""
        version = f"{at}{made}, indexed" if source.kind == "repo" else "last changed"
        say(f"  {version} {ago(source.synced_at)}")
        say("  " + ", ".join(counted(count, noun[:-1]) for noun, count in source.counts.items()))
    if source.embeddings:
        colour = "yellow" if source.embeddings.error else None
        say(f"  embeddings: {source.embeddings.describe()}", fg=colour)
    if source.findings == "failed":
        say("  findings: failed, and `lorehouse findings` says why", fg="yellow")
    elif source.findings:
        say(f"  findings: {source.findings}")
    if source.last_error:
        when = f" ({ago(source.last_error_at)})" if source.last_error_at else ""
        say(f"  last error{when}: {source.last_error}", fg="red")


def _print_problems(source: "SourceStatus", brief: bool) -> None:
    ordered = sorted((each.outcome, each.reason, each.path) for each in source.problems)
    for (outcome, reason), group in groupby(ordered, key=lambda row: row[:2]):
        paths = [path for _, _, path in group]
        say(f"  {outcome}, {reason}: {counted(len(paths), 'file')}", fg="yellow")
        for path in () if brief else paths:
            say(f"    {path if path.isprintable() else repr(path)}")
