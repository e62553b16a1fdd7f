"""Commands that run the service, and admit clients to it."""

from typing import TYPE_CHECKING, Annotated

import typer

from lorehouse.cli.output import AsJson, print_json, print_table, say
from lorehouse.cli.places import choose_author
from warehouse.text.wording import ago
from warehouse.workspace import Workspace

if TYPE_CHECKING:
    from lorehouse.service.serving import Started

commands = typer.Typer(rich_help_panel="Service")
token = typer.Typer(help="Admit clients to the HTTP API.", no_args_is_help=True)
commands.add_typer(token, name="token", rich_help_panel="Service")

TokenName = Annotated[str, typer.Argument(help="Who or what holds the token.")]


@commands.command()
def serve(
    host: Annotated[
        str | None, typer.Option(help="The API's address. Default: 127.0.0.1. Others need tokens.")
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65_535, help="The API's port. Default: 8470.")
    ] = None,
    ui_port: Annotated[
        int | None,
        typer.Option(min=0, max=65_535, help="Dagster's port, on loopback. Default: 8471."),
    ] = None,
) -> None:
    """Keep every source fresh, and answer over HTTP and in Slack, until stopped."""
    from lorehouse.service import serving

    serving.serve(Workspace.from_environment(), _announce, host=host, port=port, ui_port=ui_port)


def _announce(started: "Started") -> None:
    admitted = "tokens required" if started.needs_tokens else "open to this machine"
    say(f"Pages    {started.api_url}")
    say(f"API      {started.api_url}/docs ({admitted})")
    say(f"Dagster  {started.ui_url or 'with the leader'}")
    say(f"Slack    {'on' if started.slack else 'off, as its tokens are not set'}")
    say(f"Role     {'leader' if started.ui_url else 'follower, until the leader stops'}")


@token.command()
def create(
    name: TokenName,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--source", metavar="NAME", help="It sees only this. Repeatable. Default: every source."
        ),
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="It may also start syncs, record builds and save facts.")
    ] = False,
    person: Annotated[
        bool,
        typer.Option(
            "--person", help="A person holds it, so it may write and decide on facts too."
        ),
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Create a token and print it. Only its hash is stored."""
    from warehouse.memory.checking import require_person
    from warehouse.tokens import create_token

    workspace = Workspace.from_environment()
    if person:
        require_person(choose_author(None), "create a person's token")
    write = write or person
    secret = create_token(
        workspace,
        name,
        sources or None,
        "write" if write else "read",
        "person" if person else "agent",
    )
    if as_json:
        print_json({"name": name, "token": secret})
    else:
        say(secret)
        may = f"{'read and write to' if write else 'read'} {', '.join(sources or ['every source'])}"
        may += ", as a person" * person
        say(f"{name} may {may}. Keep the token now: it cannot be shown again.", err=True)


@token.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the tokens and what each may do."""
    from warehouse.tokens import list_tokens

    tokens = list_tokens(Workspace.from_environment())
    if as_json:
        print_json({"tokens": tokens})
    elif not tokens:
        say("There are no tokens. Create one with `lorehouse token create NAME`.")
    else:
        rows = [
            (x.name, x.access, ", ".join(x.sources or ["(all)"]), x.authority, ago(x.created_at))
            for x in tokens
        ]
        print_table(("name", "access", "sources", "holder", "created"), rows)


@token.command()
def revoke(name: TokenName) -> None:
    """Revoke a token. A running service refuses it from the next request."""
    from warehouse.tokens import revoke_token

    revoke_token(Workspace.from_environment(), name)
    say(f"Revoked {name}.")
