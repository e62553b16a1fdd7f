"""`add` for a local folder of documents."""

from typing import Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, say
from warehouse.workspace import Workspace

commands = typer.Typer()


@commands.command()
def docs(
    folder: Annotated[str, typer.Argument(help="Its subfolders are read too.", metavar="DIR")],
    name: Annotated[str | None, typer.Option(help="Default: the folder's name.")] = None,
    repo: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The source with the code it is about. Default: any."),
    ] = None,
    url: Annotated[
        str | None,
        typer.Option("--url", metavar="URL", help="Where the folder is served, for links."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a folder of PDF, Office, CSV and text files. Adding it again replaces its options."""
    from lorehouse.document_sources import add_docs

    added = add_docs(Workspace.from_environment(), folder, name=name, repo=repo, web_url=url)
    if as_json:
        print_json({"name": added, "repo": repo})
    else:
        say(f"Added {added}{f', about {repo}' if repo else ''}. Read it with `lorehouse sync`.")
