"""`add` for a Sentry project."""

from typing import Annotated

import typer

from lorehouse.cli.add_builds import Name, TokenEnv
from lorehouse.cli.output import AsJson, print_json, print_notes, say
from warehouse.workspace import Workspace

commands = typer.Typer()

Repo = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The source with its code. Default: the one of its name."),
]
ApiUrl = Annotated[
    str | None,
    typer.Option(
        "--api-url",
        "--url",
        metavar="URL",
        help="Of a self-hosted Sentry or GlitchTip. Default: sentry.io, in your region.",
    ),
]


@commands.command()
def sentry(
    project: Annotated[str, typer.Argument(help="Or its URL.", metavar="ORG/PROJECT")],
    name: Name = None,
    repo: Repo = None,
    token_env: TokenEnv = "SENTRY_AUTH_TOKEN",
    api_url: ApiUrl = None,
    as_json: AsJson = False,
) -> None:
    """Add a Sentry project's issues. Adding it again replaces its options."""
    from lorehouse.error_sources import add_sentry

    workspace = Workspace.from_environment()
    added = add_sentry(workspace, project, name=name, repo=repo, token_env=token_env, url=api_url)
    if as_json:
        print_json(added)
        return
    about = f", about {added.repo}" if added.repo else ""
    say(f"Added {added.name}{about}. Fetch it with `lorehouse sync`.")
    if not added.repo:
        print_notes(["its errors are tied to no code: add it again with --repo"])
