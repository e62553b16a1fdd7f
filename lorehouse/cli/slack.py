"""Commands for setting up Slack."""

from typing import Annotated

import typer

from lorehouse.cli.output import print_json

commands = typer.Typer()
slack = typer.Typer(no_args_is_help=True, help="Set up the Slack bot, which `serve` runs.")
commands.add_typer(slack, name="slack", rich_help_panel="Service")


@slack.command()
def manifest(
    url: Annotated[
        str | None,
        typer.Option(help="The service's public https:// address, to use HTTP, not Socket Mode."),
    ] = None,
    name: Annotated[str, typer.Option(help="What the bot is called in Slack.")] = "lorehouse",
) -> None:
    """Print the JSON manifest from which Slack creates the app."""
    from lorehouse.slack.manifest import app_manifest

    print_json(app_manifest(name, url))
