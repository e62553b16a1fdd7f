"""The command that lists findings, or shows one."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lorehouse.cli.output import PRIORITY_COLOURS, AsJson, complain, print_json, print_notes, say
from lorehouse.cli.progress import watching
from lorehouse.cli.scope import Everywhere, Repos, Scope, choose_scope
from warehouse.errors import InputError
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.findings.deciding import Decided

_MOST_EVIDENCE_SHOWN = 4

commands = typer.Typer()


@commands.command()
def findings(
    finding: Annotated[
        str | None, typer.Argument(metavar="[ID]", help="Show this one, with its task.")
    ] = None,
    rules: Annotated[
        list[str] | None,
        typer.Option("--rule", metavar="RULE", help="Such as dead-code. Repeatable."),
    ] = None,
    priority: Annotated[
        Literal["high", "medium", "low"], typer.Option(help="The lowest to list.")
    ] = "low",
    paths: Annotated[
        list[str] | None,
        typer.Option("--path", metavar="PATH", help="In this file or folder. Repeatable."),
    ] = None,
    now: Annotated[
        bool, typer.Option("--now", help="List dead code without waiting for a later build.")
    ] = False,
    dismissed: Annotated[
        bool, typer.Option("--dismissed", help="List those that the team has dismissed too.")
    ] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, help="The most to show. Default: 50, or all as JSON.")
    ] = None,
    check: Annotated[bool, typer.Option("--check", help="Exit 1 if any is listed.")] = False,
    repos: Repos = None,
    everywhere: Everywhere = False,
    as_json: AsJson = False,
) -> None:
    """List dead code, duplicates, stale documents and broken rules, the most urgent first."""
    from lorehouse.findings.listing import find_finding, list_findings
    from lorehouse.findings.text import remarks_on, summary_of

    if finding is not None:
        if rules or paths or priority != "low":
            raise InputError("give an id or filters, not both")
        decided = find_finding(Workspace.from_environment(), finding)
        if as_json:
            print_json(decided)
        else:
            _print_finding(decided, [decided.note], None)
            say(f"\n{decided.finding.task.rstrip()}")
        raise typer.Exit(int(check and not decided.is_hidden))
    scope = choose_scope(repos, everywhere)
    with watching() as watch:
        found = list_findings(
            scope.workspace,
            repos=scope.sources,
            now=now,
            rules=rules or (),
            priority=priority,
            paths=[_from_root(scope, each) for each in paths or ()],
            dismissed=dismissed,
            limit=limit or (None if as_json else 50),
            watch=watch,
        )
    if as_json:
        print_json(found)
    else:
        for each in found.findings:
            _print_finding(each, remarks_on(each, found), _MOST_EVIDENCE_SHOWN)
        days = scope.workspace.settings().findings.dead_after_days
        hint = " (--now lists them)" * bool(found.waiting and not now)
        say(summary_of(found, days, now=now, dismissed=dismissed) + hint, err=True, dim=True)
    print_notes([*scope.notes, *found.notes])
    for failure in found.failures:
        complain(f"{failure.rule} failed for {failure.repo}: {failure.error}")
    standing = found.total - found.dismissed * dismissed
    raise typer.Exit(int(bool(found.failures or (check and standing))))


def _from_root(scope: Scope, path: str) -> str:
    from lorehouse.cli.places import from_root
    from lorehouse.memory.place import Place

    if not scope.checkout or not scope.sources:
        return Path(path).as_posix()
    return from_root(Place(scope.workspace, scope.sources[0], scope.checkout), path)


def _print_finding(decided: "Decided", remarks: list[str], most: int | None) -> None:
    from warehouse.findings.tasks import place_of

    finding = decided.finding
    say(f"{finding.id}  ", dim=True, nl=False)
    say(f"{finding.priority:<6}  {finding.rule}  ", fg=PRIORITY_COLOURS[finding.priority], nl=False)
    say(_one_line(finding.title), bold=True)
    say(_one_line("; ".join(filter(None, (f"    {place_of(finding)}", *remarks)))))
    for each in finding.evidence[:most]:
        is_elsewhere = each.path and not f"{place_of(finding)}-".startswith(f"{place_of(each)}-")
        place = f"{place_of(each)}: " if is_elsewhere else ""
        say(_one_line(f"    {place}{each.says}"), dim=True)
    if most and len(finding.evidence) > most:
        say(f"    and {len(finding.evidence) - most:,} more", dim=True)
    if not most and finding.url:
        say(f"    {finding.url}", dim=True)


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())
