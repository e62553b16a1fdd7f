"""`add` for a Drive folder."""

from pathlib import Path
from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from warehouse.workspace import Workspace

commands = typer.Typer()


@commands.command()
def drive(
    folder: Annotated[
        str, typer.Argument(help="Or its id. A shared drive counts too.", metavar="FOLDER_URL")
    ],
    name: Annotated[str | None, typer.Option(help="Default: the folder's, then `-drive`.")] = None,
    repo: Annotated[
        str | None, typer.Option(metavar="NAME", help="The source with the code it is about.")
    ] = None,
    key_env: Annotated[
        str | None,
        typer.Option(
            metavar="VARIABLE",
            help="The variable that holds a service account's key, or its file's path. "
            "Default: GOOGLE_APPLICATION_CREDENTIALS.",
        ),
    ] = None,
    login: Annotated[
        Path | None,
        typer.Option(
            metavar="CLIENT_JSON", help="Log in as yourself instead, through this OAuth client."
        ),
    ] = None,
    login_port: Annotated[
        int,
        typer.Option(
            min=0, max=65535, metavar="PORT", help="Where the browser returns. 0 is any free port."
        ),
    ] = 0,
    api_url: Annotated[str | None, typer.Option(metavar="URL", help="Default: Google's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add the documents below a Google Drive folder. Adding it again replaces its options."""
    from lorehouse.drive_sources import Options, add_drive

    options = Options(name, repo, key_env, login, login_port, api_url)
    added = add_drive(Workspace.from_environment(), folder, options)
    if as_json:
        print_json(added)
        return
    say(f"Added {added.name}. Fetch it with `lorehouse sync`.")
    print_notes(["whoever may ask this source can read all of it, whatever Drive shows them"])
