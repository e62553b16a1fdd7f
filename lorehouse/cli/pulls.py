"""Commands for pull requests on GitHub."""

import os
from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.places import Repo, choose_place
from warehouse.errors import LorehouseError
from warehouse.text.wording import counted

_pulls = typer.Typer(no_args_is_help=True, help="Review pull requests on GitHub.")
commands = typer.Typer()
commands.add_typer(_pulls, name="pulls")


@_pulls.command()
def review(
    number: Annotated[
        int | None, typer.Argument(min=1, help="Default: the one in GitHub Actions' event.")
    ] = None,
    repo: Repo = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Print the comments, and post nothing.")
    ] = False,
    login: Annotated[
        str | None, typer.Option(metavar="NAME", help="Who an App's token posts as: NAME[bot].")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Exit with 1 if a finding is urgent enough to fail.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Review a pull request, answer the commands on it, and post the findings."""
    from lorehouse.review.github.reviewing import review_pull
    from lorehouse.review.github.workflows import add_to_job_summary, find_target, pull_of_workflow

    target = find_target(choose_place(repo), os.environ, login)
    if not (number := number or pull_of_workflow(target, os.environ)):
        print_notes(["this event is about no pull request, so there is nothing to review"])
        if as_json:
            print_json(None)
        return
    outcome = review_pull(target, number, dry_run=dry_run)
    if outcome.summary:
        add_to_job_summary(os.environ, outcome.summary)
    if as_json:
        print_json(outcome)
    elif outcome.state == "posted":
        found = counted(len(outcome.review.findings if outcome.review else []), "finding")
        new = counted(len(outcome.inline), "new inline comment")
        say(f"Reviewed #{number}: {found}, {new}. {outcome.url}")
    else:
        inline = (f"{each.path!r}, line {each.line}:\n{each.body}" for each in outcome.inline)
        say("\n\n".join(filter(None, (outcome.summary, *inline, *outcome.replies))))
    print_notes(outcome.notes)
    if outcome.state == "read-only" and not outcome.is_from_fork:
        raise LorehouseError("the token may not comment: give it `pull-requests: write`")
    if outcome.review and outcome.review.failures:
        raise LorehouseError("the review is incomplete, since a check could not run")
    threshold = target.place.workspace.settings().review.fail_on
    if check and outcome.review and outcome.review.fails(threshold):
        raise typer.Exit(1)


@_pulls.command()
def order(repo: Repo = None, as_json: AsJson = False) -> None:
    """Check open pull requests against each other, and suggest an order to merge them in."""
    from lorehouse.review.github.neighbours import merge_orders
    from lorehouse.review.github.workflows import find_target

    found = merge_orders(find_target(choose_place(repo), os.environ))
    if as_json:
        print_json(found)
        return
    for each in found.branches:
        say(f"Into {each.base}:", bold=True)
        for position, pull in enumerate(each.order, 1):
            say(f"  {position}. #{pull.number} {' '.join(pull.title.split())}")
            for reason in pull.reasons:
                say(f"     {reason}")
        for cycle in each.cycles:
            say(f"  {' and '.join(f'#{number}' for number in cycle)} wait for each other.")
    if not found.branches:
        say("No pull request is open.")
    print_notes(found.notes)
