"""Commands that keep a workspace safe: backup and restore."""

from pathlib import Path
from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from lorehouse.cli.progress import watching
from warehouse.text.wording import ago, counted
from warehouse.workspace import Workspace

commands = typer.Typer()


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="A tar file; compressed if it ends with .gz.")],
    with_logins: Annotated[
        bool, typer.Option("--with-logins", help="Include Drive logins, which are secret.")
    ] = False,
    despite_damage: Annotated[
        bool,
        typer.Option("--despite-damage", help="Name damaged files, and keep them as they are."),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the workspace to one file. Syncs and `serve` can keep running."""
    from lorehouse.backups.saving import back_up

    with watching() as watch:
        made = back_up(
            Workspace.from_environment(),
            file,
            with_logins=with_logins,
            despite_damage=despite_damage,
            progress=watch("backup"),
        )
    if as_json:
        print_json(made)
        return
    print_notes([*made.notes, *(f"backed up as it is: {each}" for each in made.damage)])
    say(f"Backed up {counted(made.files, 'file')} to {made.file} ({made.size / 1e6:,.1f} MB).")


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `lorehouse backup` wrote.")],
    replace: Annotated[
        bool, typer.Option("--replace", help="Set the present workspace aside, if there is one.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Verify a backup, and make it the workspace. This reaches no source."""
    from lorehouse.backups.restoring import restore

    with watching() as watch:
        done = restore(
            Workspace.from_environment(), file, replace=replace, progress=watch("restore")
        )
    if as_json:
        print_json(done)
        return
    print_notes([*done.notes, *(f"damaged when it was backed up: {each}" for each in done.damage)])
    say(f"Restored {counted(len(done.sources), 'source')} to {done.home}.")
    say(f"The backup was made {ago(done.created_at)}. `lorehouse sync` catches up.")
    if done.set_aside:
        say(f"What was there before is in {done.set_aside}.")
