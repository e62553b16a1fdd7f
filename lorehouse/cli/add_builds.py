"""`add` for the services that run builds."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_notes, say
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.ci_sources import Added

commands = typer.Typer()

Name = Annotated[str | None, typer.Option(help="Default: its own name, then the service's.")]
Repo = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The source with its code. Default: the one at its address."),
]
TokenEnv = Annotated[str, typer.Option(metavar="VARIABLE", help="The variable that holds a token.")]
ApiUrl = Annotated[str | None, typer.Option(metavar="URL", help="Default: the hosted service's.")]
Backfill = Annotated[
    int | None,
    typer.Option(min=1, metavar="N", help="Start with this many of the newest. Default: 200."),
]
Artifacts = Annotated[
    list[str] | None,
    typer.Option(
        "--artifact",
        metavar="GLOB",
        help="Read these artifacts. Repeatable. Default: those named like reports.",
    ),
]


@commands.command()
def buildkite(
    pipeline: Annotated[str, typer.Argument(help="Or its URL.", metavar="ORG/PIPELINE")],
    name: Name = None,
    repo: Repo = None,
    token_env: TokenEnv = "BUILDKITE_API_TOKEN",
    api_url: ApiUrl = None,
    backfill: Backfill = None,
    artifacts: Artifacts = None,
    as_json: AsJson = False,
) -> None:
    """Add a Buildkite pipeline's builds. Adding it again replaces its options."""
    from lorehouse.ci_sources import Options, add_buildkite

    options = Options(name, repo, token_env, api_url, backfill, artifacts or ())
    _show(add_buildkite(Workspace.from_environment(), pipeline, options), as_json)


@commands.command()
def github(
    repository: Annotated[str, typer.Argument(help="Or its URL.", metavar="OWNER/REPO")],
    name: Name = None,
    repo: Repo = None,
    token_env: TokenEnv = "GITHUB_TOKEN",
    api_url: ApiUrl = None,
    backfill: Backfill = None,
    artifacts: Artifacts = None,
    actions: Annotated[bool, typer.Option(help="Sync the runs of GitHub Actions.")] = True,
    pulls: Annotated[bool, typer.Option(help="Sync pull requests.")] = True,
    review: Annotated[
        bool | None, typer.Option(help="Review pull requests under `serve`. Default: as before.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a GitHub repository's runs and pull requests. Adding it again replaces its options."""
    from lorehouse.ci_sources import Options, add_github

    options = Options(name, repo, token_env, api_url, backfill, artifacts or ())
    workspace = Workspace.from_environment()
    added = add_github(workspace, repository, options, actions=actions, pulls=pulls, review=review)
    _show(added, as_json)


def _show(added: "Added", as_json: bool) -> None:
    if as_json:
        print_json(added)
        return
    about = f", about {added.repo}" if added.repo else ""
    say(f"Added {added.name}{about}. Fetch it with `lorehouse sync`.")
    if not added.repo:
        print_notes(["it is tied to no repository: add its code, then add it again with --repo"])
