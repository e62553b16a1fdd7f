"""Commands that change what the workspace holds: add, remove and sync."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli import add_builds, add_docs, add_drive, add_sentry
from lorehouse.cli.output import AsJson, complain, print_json, print_notes, say
from lorehouse.cli.progress import watching
from warehouse.errors import InputError
from warehouse.text.wording import counted
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.syncing import SyncOutcome

commands = typer.Typer()
add = typer.Typer(help="Add a source.", no_args_is_help=True)
commands.add_typer(add, name="add")
for module in (add_builds, add_drive, add_docs, add_sentry):
    add.add_typer(module.commands)


@add.command("repo")
def add_repo(
    location: Annotated[str, typer.Argument(help="A path or a git URL.", metavar="PATH_OR_URL")],
    name: Annotated[str | None, typer.Option(help="Default: the repository's own name.")] = None,
    branch: Annotated[str | None, typer.Option(help="Default: the default branch.")] = None,
    include: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Index only these. Repeatable.")
    ] = None,
    exclude: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="Leave these out. Repeatable.")
    ] = None,
    token_env: Annotated[
        str | None, typer.Option(metavar="VARIABLE", help="The variable that holds a token.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a git repository. Adding it again replaces its options."""
    from lorehouse import sources

    workspace = Workspace.from_environment()
    known = workspace.settings().sources
    added = sources.add_repo(
        workspace,
        location,
        name=name,
        branch=branch,
        include=include or (),
        exclude=exclude or (),
        token_env=token_env,
    )
    if as_json:
        print_json({"name": added})
    elif added not in known:
        say(f"Added {added}. Index it with `lorehouse sync`.")
    elif known[added] == workspace.settings().sources[added]:
        say(f"{added} is already added, with these options.")
    else:
        say(f"Replaced the options of {added}. Apply them with `lorehouse sync`.")


@commands.command()
def remove(name: Annotated[str, typer.Argument(help="The source's name.")]) -> None:
    """Remove a source and all that was stored for it."""
    from lorehouse.sources import remove_source

    remove_source(Workspace.from_environment(), name)
    say(f"Removed {name}.")


@commands.command()
def sync(
    names: Annotated[list[str] | None, typer.Argument(help="Default: every source.")] = None,
    embed: Annotated[
        bool, typer.Option("--embed", help="Then compute embeddings, to search by meaning too.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Bring sources up to date. Exits 1 if any of them fails."""
    from lorehouse import syncing

    with watching() as watch:
        outcomes = syncing.sync(Workspace.from_environment(), names or (), watch, embed=embed)
    if not outcomes:
        raise InputError("there are no sources yet: add one with `lorehouse add repo PATH_OR_URL`")
    if as_json:
        print_json({"sources": outcomes})
    for outcome in outcomes:
        if outcome.state != "failed" and not as_json:
            say(describe_outcome(outcome))
        print_notes(outcome.notes)
        if outcome.error:
            complain(f"{outcome.source}: {outcome.error}")
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


def describe_outcome(outcome: "SyncOutcome") -> str:
    if outcome.kind == "repo" and not outcome.commit:
        return f"{outcome.source}: {outcome.state}, with no commits yet"
    shown = {noun: count for noun, count in outcome.counts.items() if noun != "chunks"}
    counts = ", ".join(counted(count, noun[:-1]) for noun, count in shown.items())
    if outcome.embeddings:
        counts += f", {counted(outcome.embeddings.embedded, 'chunk')} embedded"
    if outcome.problems:
        counts += f"; {outcome.problems:,} skipped or partly parsed, see `lorehouse status`"
    at = f" at {outcome.commit[:7]}" if outcome.commit else ""
    return f"{outcome.source}: {outcome.state}{at} ({counts})"
