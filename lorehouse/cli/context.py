"""What a task needs, a repository in brief, and a team's rules."""

from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, say
from lorehouse.cli.places import Paths, Repo, Symbols, choose_place

commands = typer.Typer(rich_help_panel="Context")


@commands.command()
def context(
    task: Annotated[str, typer.Argument(help="What is to be done, in plain words.")],
    paths: Paths = None,
    symbols: Symbols = None,
    budget: Annotated[int, typer.Option(help="The most tokens that the text may take.")] = 4000,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Gather the code, conventions, memories, documents and tests that a task needs."""
    from lorehouse.context import gather_context
    from warehouse.context.text import context_text

    place = choose_place(repo)
    found = gather_context(place, task, paths=paths or (), symbols=symbols or (), budget=budget)
    print_json(found) if as_json else say(context_text(found))


@commands.command()
def overview(repo: Repo = None, as_json: AsJson = False) -> None:
    """Summarise a repository: its modules, entry points, routes, tests and decisions."""
    from lorehouse.context import summarise_repository
    from warehouse.context.text import summary_text

    summary = summarise_repository(choose_place(repo))
    print_json(summary) if as_json else say(summary_text(summary))


@commands.command()
def rules(
    check: Annotated[
        bool, typer.Option("--check", help="Exit 1 if a rule is broken or cannot be checked.")
    ] = False,
    repo: Repo = None,
    as_json: AsJson = False,
) -> None:
    """Check the code against the team's rules in .lorehouse/rules.toml."""
    from lorehouse.rules import check_rules
    from warehouse.rules.text import rules_text

    report = check_rules(choose_place(repo))
    print_json(report) if as_json else say(rules_text(report))
    if check and report.fails:
        raise typer.Exit(1)
