"""Commands for deciding on findings."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, print_table, say
from lorehouse.cli.places import Agent, Repo, choose_author, choose_place, from_root
from warehouse.text.wording import counted
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.findings.deciding import Decision, Recorded

commands = typer.Typer()


class Verdict(StrEnum):
    good = "good"
    wrong = "wrong"
    later = "later"


Reason = Annotated[str, typer.Option("--why", metavar="TEXT", help="The reason, for the team.")]
Under = Annotated[str, typer.Option("--path", metavar="PATH", help="A rule's file or folder.")]


@commands.command()
def decide(
    finding_id: Annotated[str, typer.Argument(metavar="FINDING", help="Its id.")],
    verdict: Annotated[Verdict, typer.Argument(help="`wrong` and `later` hide it for a while.")],
    base: Annotated[
        str | None, typer.Option(metavar="REV", help="That of the `review` which found it.")
    ] = None,
    reason: Reason = "",
    agent: Agent = None,
    as_json: AsJson = False,
) -> None:
    """Mark a finding good or wrong, or put it off. For people only."""
    from lorehouse.findings import deciding
    from lorehouse.findings.listing import UnknownFindingError, find_finding, repo_of
    from lorehouse.here import find_here

    workspace, author = Workspace.from_environment(), choose_author(agent)
    try:
        finding = find_finding(workspace, finding_id).finding
        place = choose_place(repo_of(workspace, finding))
    except UnknownFindingError:
        if not (here := find_here(workspace, Path.cwd())) or not here.source:
            raise
        from lorehouse.review.reviewing import find_reviewed

        place = choose_place(here.source)
        finding = find_reviewed(place, finding_id, base)
    _report(deciding.decide(place, finding, verdict.value, author, reason), as_json)


@commands.command()
def suppress(
    rule: Annotated[str, typer.Argument(help="Such as dead-code.")],
    path: Under = "",
    reason: Reason = "",
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Hide a rule's findings for 90 days. For people only."""
    from lorehouse.findings import deciding

    place, author = choose_place(repo), choose_author(agent)
    _report(deciding.suppress(place, rule, author, reason, path=from_root(place, path)), as_json)


@commands.command()
def undecide(
    subject: Annotated[str, typer.Argument(metavar="FINDING|RULE", help="An id, or a rule.")],
    path: Under = "",
    reason: Reason = "",
    agent: Agent = None,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Take back a decision or a suppression. For people only."""
    from lorehouse.findings import deciding

    place, author = choose_place(repo), choose_author(agent)
    _report(deciding.undo(place, subject, author, reason, path=from_root(place, path)), as_json)


@commands.command()
def decisions(
    everything: Annotated[
        bool, typer.Option("--all", help="Also those that faded, or were undone or replaced.")
    ] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """List the team's decisions on findings, newest first."""
    from lorehouse.findings.deciding import list_decisions
    from warehouse.findings.decisions import told

    found = list_decisions(choose_place(repo), everything=everything)
    if as_json:
        print_json(found)
    elif found.decisions:
        rows = [
            (
                _subject(each.decision),
                told(each.decision),
                (f"{each.fades_at:%Y-%m-%d}" if each.fades_at else "") if each.in_force else "over",
                " ".join(each.decision.reason.split())[:80],
            )
            for each in found.decisions
        ]
        print_table(("ON", "DECISION", "UNTIL", "WHY"), rows)
        for rule, steps in found.lowered.items():
            say(f"{rule} is often wrong, so its priority is {counted(steps, 'step')} lower.")
    else:
        say("No decisions are in force.")
    print_notes(found.notes)


def _subject(decision: "Decision") -> str:
    where = f" in {decision.path}" * bool(decision.path)
    return f"{decision.finding} {decision.rule}{where}".strip()


def _report(recorded: "Recorded", as_json: bool) -> None:
    from warehouse.findings.decisions import told

    until = f", until {recorded.fades_at:%Y-%m-%d}" if recorded.fades_at else ""
    text = f"{_subject(recorded.decision)}: {told(recorded.decision)}{until}."
    print_json(recorded) if as_json else say(text)
    print_notes(recorded.notes)
